"""Translations in bundles and templates."""

import re
import zipfile

import pytest
import yaml
from django.utils.translation import override

from speechboard.challenges.bundles.exporting import export_bundle
from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.bundles.reading import BundleError
from speechboard.challenges.bundles.templates import write_template
from speechboard.challenges.changes import NeedsConsent
from speechboard.challenges.models import Challenge
from speechboard.challenges.terms import set_terms
from speechboard.config.resources import RESOURCES
from speechboard.teams.models import Mail
from tests.site.cast import data_file, file
from tests.site.translated import TRANSLATABLE, ZH


@pytest.fixture
def bring(tmp_path, organizer):
    """Imports a manifest for the challenge `cup`. Each Markdown file holds its own name."""

    def imported(consent="", **keys):
        manifest = yaml.safe_dump({"slug": "cup", "title": "Cup"} | keys, allow_unicode=True)
        (tmp_path / "challenge.yaml").write_text(manifest, encoding="utf-8")
        for name in re.findall(r"\w+\.md", manifest):
            (tmp_path / name).write_text(name, encoding="utf-8")
        changes = []
        import_bundle(tmp_path, organizer, consent, changes.extend)
        return list(map(str, changes))

    return imported


def all_texts():
    return [
        (name, [text.strip() for text in row.in_every_language(name)])
        for model in TRANSLATABLE
        for row in model.objects.order_by("id")
        for name in model.TRANSLATED
        if getattr(row, name)
    ]


def test_the_demo_has_every_text_in_both_languages_and_an_export_keeps_them(tmp_path):
    challenge = import_bundle(RESOURCES / "fixtures/smartglasses")
    set_terms(challenge, "Be fair.", {ZH: "公平参赛。"})
    before = all_texts()
    assert {len(texts) for _, texts in before} == {2}
    with (tmp_path / "bundle.zip").open("wb") as target:
        export_bundle(challenge, target)
    assert "terms.zh-hans.md" in zipfile.ZipFile(tmp_path / "bundle.zip").namelist()
    changes = []
    import_bundle(tmp_path / "bundle.zip", tell=changes.extend)
    assert changes == []
    challenge.delete()
    import_bundle(tmp_path / "bundle.zip")
    assert all_texts() == before


def test_the_smartglasses_template_translates_all_but_the_title_that_is_given(tmp_path):
    write_template("smartglasses", tmp_path, "cup", "Cup")
    import_bundle(tmp_path)
    assert [texts for _, texts in all_texts() if len(texts) < 2] == [["Cup"]]


@pytest.mark.parametrize(
    ("keys", "left"),
    [
        ({}, {"title": "杯赛", "summary": "简介"}),
        ({"translations": {ZH: {"title": "联赛"}}}, {"title": "联赛", "summary": "简介"}),
        ({"translations": {ZH: {"title": None}}}, {"summary": "简介"}),
        ({"translations": {ZH: None}}, None),
        ({"translations": None}, None),
    ],
)
def test_a_translation_stays_unless_a_bundle_states_it(bring, keys, left):
    bring(summary="Talk.", translations={ZH: {"title": "杯赛", "summary": "简介"}})
    bring(**keys)
    assert Challenge.objects.get().translations.get(ZH) == left


@pytest.mark.parametrize(
    ("translations", "problem"),
    [
        ({"zh": {"title": "杯"}}, 'translations.zh: the site has no language "zh"; write one of: en, zh-hans.'),
        ({ZH: {"slug": "bei"}}, "translations.zh-hans.slug: there is no such key."),
        ({ZH: {"title": "长" * 121}}, "translations.zh-hans.title: Ensure this value has at most 120"),
        ({ZH: {"terms": "zh.md"}}, "translations.zh-hans.terms: The original is empty."),
        ({ZH: {"terms": "zh.txt"}}, 'translations.zh-hans.terms: the bundle holds no "zh.txt".'),
    ],
)
def test_a_faulty_translation_in_a_bundle_is_named(bring, translations, problem):
    with pytest.raises(BundleError, match=re.escape(problem)):
        bring(translations=translations)
    assert not Challenge.objects.exists()


def test_a_bundle_follows_the_rule_for_terms_and_tells_of_a_translation_left_behind(bring):
    bring(terms="one.md")
    assert bring(translations={ZH: {"terms": "zh.md"}}) == ["Terms: its text in zh-hans is added."]
    assert bring(terms="two.md") == [
        "Terms: a new version, for everyone to accept.",
        "Terms: its text in zh-hans stays as it was, and may be out of date.",
    ]


def test_imported_announcements_are_matched_by_title_and_mailed_to_nobody(bring, challenge, owner, settings):
    settings.SENDS_MAIL = True
    bring(announcements=[{"title": "News", "body": "One"}, {"title": "News", "body": "Two"}])
    bring(announcements=[{"title": "News", "body": "One", "translations": {ZH: {"body": "一"}}}])
    assert [each.in_every_language("body") for each in challenge.announcements.all()] == [["Two"], ["One", "一"]]
    assert not Mail.objects.exists()


@pytest.mark.parametrize(
    "public", [{"file": "secret.md"}, {"file": "about.md", "translations": {ZH: {"file": "secret.md"}}}]
)
@pytest.mark.parametrize("slug", ["about", "new"])
def test_making_the_translation_of_a_page_for_teams_public_needs_consent(bring, public, slug):
    private = {"file": "data.md", "teams_only": True, "translations": {ZH: {"file": "secret.md"}}}
    bring(pages=[{"slug": "about", "title": "About", "file": "about.md"}, {"slug": "data", "title": "Data", **private}])
    with pytest.raises(NeedsConsent, match="makes the text of a page for teams public"):
        bring(pages=[{"slug": slug, "title": "About", **public}])


def test_consent_holds_in_any_language(bring, challenge):
    tracks = [{"slug": slug, "title": slug * 99, "translations": {ZH: {"title": "赛道"}}} for slug in "ab"]
    bring(tracks=tracks)
    data_file(challenge, file("ids", "ids.txt"), audience="track", track=challenge.tracks.first())
    moved = [{"name": "ids.txt", "track": "b"}]
    with override(ZH), pytest.raises(NeedsConsent) as question:
        bring(files=moved)
    bring(consent=question.value.consent, files=moved)
    assert challenge.data_files.get().track.slug == "b"
