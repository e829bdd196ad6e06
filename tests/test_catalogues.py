"""The catalogues hold what the source says, in every language."""

import gettext
import io
import shutil
import subprocess
import sys

import pytest
from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po

from tests import catalogues

EACH = [
    pytest.param(domain, locale, id=f"{domain.name}-{locale}")
    for domain in catalogues.DOMAINS
    for locale in catalogues.locales()
]


@pytest.mark.parametrize(("domain", "locale"), EACH)
def test_catalogue_is_current_complete_and_compiled(domain, locale):
    current, file = catalogues.updated(domain, locale), domain.file(locale)
    assert len(current) > 500
    assert list(catalogues.faults(current)) == []
    is_current = file.read_bytes() == catalogues.as_po(current)
    is_compiled = file.with_suffix(".mo").read_bytes() == catalogues.as_mo(current)
    assert is_current and is_compiled, "Run `make translations`."


@pytest.mark.parametrize(
    ("source", "translation", "fault"),
    [
        ("{count:,} of {total}", "{total} 中的 {count}", None),
        ("{count} of {total}", "{count}", "differ"),
        ("{count} lines", "{cuont} 行", "differ"),
        ("{count} lines", "{count} 行 {", "differ"),
        ("{team} won", "{team} {team.name}", "differ"),
        ("%(team)s won", "%(team) 获胜", "differ"),
        ("%(share)s of it", "%(share)s 的 5%", "differ"),
        ('See <a href="%(url)s">this</a>', "见<a href=“%(url)s”>此处</a>", "differ"),
        ("Rank", "", "Not translated"),
        (("one team", "{count} teams"), ("{count} 支队伍",), None),
        (("one team", "{count} teams"), ("队伍",), "differ"),
    ],
)
def test_faulty_entries_are_found(source, translation, fault):
    (catalogue := Catalog("zh_Hans")).add(source, translation)
    found = list(catalogues.faults(catalogue))
    assert [fault in each for each in found] == [True] * bool(fault)


def test_a_reworded_message_keeps_the_translation_of_its_stored_form(tmp_path, monkeypatch):
    monkeypatch.setattr(catalogues, "ROOT", tmp_path)
    domain = catalogues.Domain("stored", tmp_path, {"Message"}, ("**/*.py",), is_stored=True)
    (tmp_path / "site/cli").mkdir(parents=True)
    (tmp_path / "reader.py").write_text('Message("No id.")')
    (tmp_path / "site/cli/command.py").write_text('Message("Done.")')
    first = catalogues.updated(domain, "zh_Hans")
    first["No id."].string, first["Done."].string = "没有 id。", "完成。"
    catalogues.write(domain, first)

    (tmp_path / "reader.py").write_text('Message("The row has no id.")')
    (tmp_path / "site/cli/command.py").unlink()
    for _ in range(2):
        catalogues.write(domain, catalogues.updated(domain, "zh_Hans"))
    compiled = gettext.translation("stored", tmp_path, ["zh_Hans"])
    assert (compiled.gettext("No id."), compiled.gettext("Done.")) == ("没有 id。", "Done.")


def test_entry_that_waits_for_review_is_not_translated():
    assert list(catalogues.faults(read_po(io.BytesIO(b'msgid ""\nmsgstr ""\n\n#, fuzzy\nmsgid "A"\nmsgstr "B"\n'))))


@pytest.mark.slow
def test_a_third_language_needs_only_catalogues(tmp_path):
    for folder in ("platform", "scoring", "templates"):
        shutil.copytree(catalogues.ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(catalogues.ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "tests").mkdir()
    script = shutil.copy(catalogues.__file__, tmp_path / "tests")
    assert "Not translated" in subprocess.run([sys.executable, script, "de"], capture_output=True, text=True).stderr
    site = tmp_path / "platform/speechboard/locale/de/LC_MESSAGES/django.po"
    site.write_text(site.read_text().replace('msgid "Sign up"\nmsgstr ""', 'msgid "Sign up"\nmsgstr "Mitmachen"'))
    subprocess.run([sys.executable, script], capture_output=True)

    visit = (
        "import django, tests.settings; django.setup(); from django.test import Client;"
        "from django.core.management import call_command; call_command('migrate', 'legal', verbosity=0);"
        "print(Client(SERVER_NAME='localhost').get('/nowhere', headers={'Accept-Language': 'de-AT'}).text)"
    )
    shutil.copy(catalogues.ROOT / "tests/settings.py", tmp_path / "tests")
    variables = {"DJANGO_SETTINGS_MODULE": "tests.settings", "PYTHONPATH": "platform:scoring", "PYTHONUTF8": "1"}
    page = subprocess.check_output([sys.executable, "-c", visit], cwd=tmp_path, env=variables).decode()
    assert all(text in page for text in ('<html lang="de">', "Mitmachen", "简体中文", "English"))
