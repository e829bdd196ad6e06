"""Groups on the site: the split, the ids of hidden phases, and what is said beside an interval."""

import random

import pytest

from speechboard.challenges.bundles.exporting import export_bundle
from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.models import Phase
from speechboard.challenges.setups import add_setup, replace_reference
from speechboard.core.errors import NotAllowed
from speechboard.submissions.evaluations.rescoring import switch
from speechboard.submissions.uploads.submitting import submit
from tests.site.cast import change, drain, file, make_phase, scored, zipped


def speech(speakers, takes=3):
    ids = [(f"u{speaker}x{take}", speaker) for speaker in speakers for take in range(takes)]
    return {"text": "".join(f"{item} a b\n" for item, _ in ids), "utt2spk": "".join(f"{i} s{s}\n" for i, s in ids)}


def heard(speakers, wrong):
    return file("".join(f"u{s}x{take} a {'bx'[s % wrong == 0]}\n" for s in speakers for take in range(3)), "h.txt")


def split_phase(challenge, speakers, share=0.5, **fields):
    setup = {"private_share": share, "split_seed": "seed"}
    return make_phase(challenge, "asr", zipped(speech(speakers)), feedback="scores", setup=setup, **fields)


def key(is_opaque):
    chance, lines = random.Random(0), []
    for speaker in range(24):
        for take in range(8):
            other = speaker if take < 4 else (speaker + take) % 24
            test = f"{chance.getrandbits(32):x}.wav" if is_opaque else f"id{other:02}/{take}.wav"
            lines.append(f"{int(take < 4)} id{speaker:02}/a.wav {test}\n")
    return file("".join(lines), "key.txt")


def guesses(seed):
    chance, lines = random.Random(seed), key(is_opaque=True).read().decode().splitlines()
    return file("".join(f"{int(line[0]) + chance.gauss(0, seed)}{line[1:]}\n" for line in lines), "scores.txt")


def admin_page(visit, organizer, phase):
    return visit(organizer).get(f"/admin/challenges/phase/{phase.pk}/change/").text


def test_a_split_keeps_speakers_whole_and_its_page_gives_both_counts(challenge, organizer, visit):
    phase = split_phase(challenge, range(20), share=0.3)
    assert {group[0] for group in phase.active_setup.private_groups} == {"s"}
    assert "14 public and 6 private groups, one for each speaker" in admin_page(visit, organizer, phase)


@pytest.mark.parametrize(
    ("speakers", "share", "mention"),
    [
        (12, 0.1, "11 of the groups public and 1 private"),
        (12, 0.7, "4 of the groups public and 8"),
        (9, 0.5, "Add data"),
    ],
)
def test_a_drawn_side_of_under_five_groups_is_refused(challenge, organizer, visit, speakers, share, mention):
    phase = split_phase(challenge, range(speakers), share)
    assert phase.active_setup is None
    assert mention in admin_page(visit, organizer, phase)


def test_no_group_changes_sides_in_a_correction_nor_through_its_bundle(challenge, organizer, owner, tmp_path):
    phase = split_phase(challenge, range(20))
    scored(owner, phase, heard(range(20), 2))
    before = set(phase.active_setup.private_groups)
    dropped = sorted(before)[:4]
    correction = replace_reference(phase, zipped(speech(n for n in range(22) if f"s{n}" not in dropped)))
    drain()
    switch(organizer, correction)
    assert correction.keeps_sides and correction.findings == []
    assert set(correction.private_groups) - {"s20", "s21"} == before - set(dropped)

    challenge.refresh_from_db()
    with (tmp_path / "bundle.zip").open("wb") as target:
        export_bundle(challenge, target)
    import_bundle(tmp_path / "bundle.zip")
    assert phase.setups.count() == 2
    type(challenge).objects.update(slug="other")
    copy = import_bundle(tmp_path / "bundle.zip")
    drain()
    assert Phase.objects.of([copy]).get().active_setup.private_groups == correction.private_groups


def test_other_groups_make_another_split_and_say_so(challenge, owner):
    phase = split_phase(challenge, range(20))
    add_setup(phase, None, {"group_by": "item"}, 0.5)
    drain()
    phase.refresh_from_db()
    scored(owner, phase, heard(range(20), 2))
    regrouped = add_setup(phase, None, {}, 0.5)
    drain()
    regrouped.refresh_from_db()
    assert [finding["code"] for finding in regrouped.findings] == ["moved-items"]


def test_whatever_shows_an_interval_says_what_was_drawn(challenge, owner, rival, visit):
    phase = split_phase(challenge, range(30), share=0.4)
    sent = scored(owner, phase, heard(range(30), 2))
    scored(rival, phase, heard(range(30), 1000))
    board, client = phase.get_absolute_url(), visit(owner)
    pages = [board, f"{board}compare/", sent.get_absolute_url()]
    for url in pages + [f"{board}leaderboard.{suffix}" for suffix in ("csv", "json", "md", "tex")]:
        assert b"resampling 18 groups, one for each speaker." in client.get(url, follow=True).getvalue(), url
    assert client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()["groups"] == {"by": "speaker", "count": 18}


def test_a_comparison_of_a_slice_counts_its_own_groups_and_shows_the_floor(challenge, owner, rival, client):
    rooms = "id,room\n" + "".join(f"s{n},{'hall' if n < 12 else 'cafe'}\n" for n in range(30))
    phase = make_phase(challenge, "asr", zipped(speech(range(30)) | {"attributes.csv": rooms}), feedback="full")
    scored(owner, phase, heard(range(30), 1))
    scored(rival, phase, heard(range(30), 1000))
    page = client.get(f"{phase.get_absolute_url()}compare/", {"slice": "room: hall"}, follow=True).text
    assert "resampling 12 groups" in page and "≤ 0.001" in page


def test_min_dcf_has_no_interval_rank_range_or_p_value(challenge, owner, rival, client):
    phase = make_phase(challenge, "verification", key(is_opaque=True), feedback="scores")
    scored(owner, phase, guesses(1))
    scored(rival, phase, guesses(2))
    rows = client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()["items"]
    assert [(row["interval"], row["rank_range"]) for row in rows] == [(None, None)] * 2
    board, comparison = (client.get(phase.get_absolute_url() + end, follow=True) for end in ("", "compare/"))
    assert [each.test is None for each in comparison.context["contrasts"]] == [True, False, False, False]
    assert all("minDCF has no interval" in page.text and "Too few" not in page.text for page in (board, comparison))


@pytest.mark.parametrize(
    "rules", [{"feedback": "none"}, {"feedback": "scores"}, {"feedback": "full", "setup": {"private_share": 0.5}}]
)
def test_a_hidden_phase_whose_ids_tell_the_labels_does_not_go_live(challenge, organizer, visit, rules):
    phase = make_phase(challenge, "verification", key(is_opaque=False), **rules)
    assert phase.active_setup is None
    assert "speechboard verification blind" in phase.setups.get().findings[0]["message"]
    replace_reference(phase, key(is_opaque=True))
    drain()
    phase.refresh_from_db()
    assert phase.takes_uploads


def test_a_phase_that_is_hidden_later_waits_for_other_ids(challenge, organizer, owner, visit):
    phase = make_phase(challenge, "verification", key(is_opaque=False), feedback="full")
    example = f"/api/v1/phases/{phase.pk}/example"
    assert phase.takes_uploads and visit(owner).get(example).status_code == 200
    change(phase, feedback="none")
    assert not phase.takes_uploads and visit(owner).get(example).status_code != 200
    with pytest.raises(NotAllowed, match="replaced its reference"):
        submit(owner, phase, guesses(1))
    assert "tell its answers" in admin_page(visit, organizer, phase)

    replace_reference(phase, key(is_opaque=True))
    drain()
    phase.refresh_from_db()
    assert scored(owner, phase, guesses(1)).evaluation.status == "scored"
