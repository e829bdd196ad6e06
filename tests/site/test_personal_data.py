"""The download of all that the site holds about oneself."""

import io
import json
import zipfile

from allauth.socialaccount.models import SocialAccount

from speechboard.accounts.models import User
from speechboard.challenges.audit import audit
from speechboard.teams.answers import change_answers
from speechboard.teams.inquiries import answer, ask
from speechboard.teams.management import leave, rename
from speechboard.teams.models import Download
from speechboard.teams.registration import join_team, membership_of
from tests.site import cast
from tests.site.cast import change, file, person, scored


def download(client):
    with zipfile.ZipFile(io.BytesIO(client.post("/accounts/data/").getvalue())) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    return json.loads(files["data.json"]), "".join(files.values())


def test_it_has_ones_own_data_and_nobody_elses(challenge, phase, owner, organizer, visit):
    for kind in ("text", "file"):
        cast.ask(challenge, kind, "member", kind)
    member, mate = membership_of(owner, challenge), person("mate")
    join_team(mate, member.team, answers={"text": "their phone", "file": file("their passport", "b.pdf")})
    change_answers(member, {"text": "我的电话", "file": file("own passport", "a.pdf")})
    change(phase, feedback="none")
    scored(owner, phase, "ABCA", system_name="Own system")
    scored(mate, phase, "ABCC", system_name="Their system")
    answer(ask(member, "Own question"), "Its answer")
    rename(member, "Renamed")
    Download.objects.create(challenge=challenge, user=owner, name="train.zip")
    SocialAccount.objects.create(user=owner, provider="issuer", uid="own-sub")
    audit(organizer, challenge, f"Compared {owner.email} with {mate.email}.")
    audit(organizer, challenge, f"Wrote to co-{owner.email}.")

    record, everything = download(visit(owner))
    own = (
        "我的电话",
        "own passport",
        "Own system",
        "Own question",
        "Its answer",
        "Renamed their",
        "train.zip",
        "own-sub",
    )
    assert [text for text in own if text not in everything] == []
    others = (
        "their phone",
        "their passport",
        "Their system",
        "mate@",
        "organizer@",
        "0.75",
        owner.password,
        owner.tokens.first().digest,
    )
    assert [text for text in others if text in everything] == []
    assert len(record["other_audit_entries_with_your_address"]) == 1

    leave(member)
    record, everything = download(visit(owner))
    assert record["memberships"][0]["left_at"] and "Own question" in everything and "Its answer" not in everything


def test_taking_a_former_organizers_address_gives_none_of_their_entries(challenge, organizer, stranger, visit):
    audit(organizer, challenge, "Listed the private groups s1 and s2.")
    address = organizer.email
    change(organizer, email="moved@example.org")
    change(stranger, email=address)
    assert "private groups" in download(visit(organizer))[1]
    assert "private groups" not in download(visit(stranger))[1]


def test_no_table_names_a_person_unbeknown_to_the_download():
    """A table that is new here needs a place in `personal_data.py`."""
    relations = (each for each in User._meta.get_fields(include_hidden=True) if each.one_to_many or each.one_to_one)
    assert {each.related_model.__name__ for each in relations} - {"User_groups", "User_user_permissions"} == {
        *("EmailAddress", "SocialAccount", "ApiToken", "Challenge_organizers", "Challenge_reviewers", "Membership"),
        *(
            "Acceptance",
            "Answer",
            "Submission",
            "Inquiry",
            "PartialUpload",
            "Download",
            "DataFile",
            "AuditEntry",
            "LogEntry",
        ),
    }
