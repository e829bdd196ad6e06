import pytest

from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.bundles.templates import templates
from speechboard.challenges.models import Challenge, Phase
from speechboard.cli.main import main
from speechboard.core.storage import read_bytes
from tests.site.cast import drain, file, person, scored

URL = "/admin/challenges/challenge/templates/"


@pytest.mark.parametrize("name", templates())
def test_a_template_is_a_draft_whose_phases_take_their_examples(name, tmp_path, organizer):
    assert main(["init", "--template", name, str(tmp_path / "My Cup")]) == 0
    challenge = import_bundle(tmp_path / "My Cup", organizer)
    drain()
    assert (challenge.slug, challenge.is_draft) == ("my-cup", True)
    phases = list(Phase.objects.of([challenge]))
    assert {phase.slug for phase in phases} == {"dev", "test"}
    assert [phase.active_setup.findings for phase in phases] == [[]] * len(phases)
    setup = phases[-1].active_setup
    example = file(read_bytes(setup.example_key), setup.example_name)
    assert scored(organizer, phases[-1], example).evaluation.status == "scored"
    if name != "starter":
        assert challenge.pages.get(slug="rules").body.count("## ") == 2


def test_the_admin_makes_a_draft_from_a_template_once(visit, organizer):
    admin, values = visit(organizer), {"template": "chime", "title": '餐桌: "talk" 🎤', "slug": "2030"}
    assert all(each.title in admin.get(URL).text for each in templates().values())
    assert admin.post(URL, values).status_code == 302
    challenge = Challenge.objects.get()
    assert (challenge.title, challenge.is_organized_by(organizer)) == (values["title"], True)

    assert "already exists" in admin.post(URL, values | {"template": "steb"}).text
    assert challenge.tracks.count() == 2


def test_an_organizer_who_may_not_create_challenges_gets_no_template(visit, challenge):
    helper = person("helper")
    challenge.organizers.add(helper)
    assert visit(helper).post(URL, {"template": "chime", "title": "Mine", "slug": "mine"}).status_code == 403
    assert URL not in visit(helper).get("/admin/").text
