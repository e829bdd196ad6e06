"""Every route, as every kind of viewer, at every feedback level, before and after the reveal.

Routes come from the URL resolver, so a new one is walked by itself. It fails this test if it has a parameter
that `World.values` does not know, or if no viewer gets past its 404 with those values.
"""

import io
import itertools
import json
import re
import zipfile
from copy import deepcopy

import numpy as np
import pytest
import soundfile
from django.contrib import admin
from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone
from django.utils.regex_helper import normalize

from speechboard.challenges.images import put_image
from speechboard.challenges.models.task import UPLOADS
from speechboard.challenges.setups import add_setup, discard_setup
from speechboard.challenges.terms import set_terms
from speechboard.core.storage import store_bytes
from speechboard.legal.models import LegalPage
from speechboard.results.ratings.packs import make_pack
from speechboard.results.visibility import access
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.uploads.declarations import redeclare
from speechboard.submissions.uploads.resumable import begin
from speechboard.teams.answers import change_answers
from speechboard.teams.descriptions import hand_in
from speechboard.teams.downloads import log_download
from speechboard.teams.inquiries import answer, ask
from speechboard.teams.models import Acceptance
from speechboard.teams.registration import membership_of
from speechboard.web.admin.dashboard import EXPORTS
from speechboard_scoring import Finding
from tests.site.cast import change, data_file, drain, edit, file, make_challenge, make_phase, member, person, scored
from tests.site.rating_cast import import_table

REFERENCE_TEXT, OWNERS_TEXT, DATA_LINK = "plantedreference", "ownersownwords", "planteddatalink"
AUDIO, PICTURE = "fLaC", "JFIF"
PAPER = "plantedpaper"
LISTENER, RATING = "plantedlistener", "731.59"
SESSIONS = [f"s{number:02d}" for number in range(24)]
QUERY = "?view=organizer&sort=der&first={0}&second={1}"

# These answer only to a secret that the walk does not have, or are Django's own "not found".
ALWAYS_404 = {"accounts/claim/%(key)s/", "admin/%(url)s", "api/v1/"}
# Only a stance board has these. test_analyses.py asks for them at each level of feedback.
ALWAYS_404 |= {f"phases/%(phase_id)s/analysis/{end}" for end in ("", "%(name)s.%(extension)s", "%(name)s/picture")}
# This site has no provider. test_oidc.py asks for them with one.
ALWAYS_404 |= {f"accounts/oidc/{end}" for end in ("", "login/", "callback/", "signup/")}


def transcript(word, wrong_words=lambda index: 0):
    def line(index, session):
        wrong = wrong_words(index)
        return f"{session} 1 A 0 50 " + " ".join([word] * wrong + ["same"] * (37 + index - wrong)) + "\n"

    return "".join(itertools.starmap(line, enumerate(SESSIONS)))


def speech_file(pitch, **fields):
    clip, content = io.BytesIO(), io.BytesIO()
    soundfile.write(clip, np.sin(np.arange(pitch * 40) * pitch / 2500) / 2, 16000, format="WAV")
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("rows.jsonl", json.dumps({"id": "u1"} | fields))
        archive.writestr("u1.wav", clip.getvalue())
    return file(content.getvalue(), "speech.zip")


def planted(asked_of):
    return {f"{asked_of}-text": OWNERS_TEXT, f"{asked_of}-file": file(OWNERS_TEXT, "signed.txt")}


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        regex = prefix + pattern.pattern.regex.pattern.lstrip("^")
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, regex)
        else:
            yield normalize(regex)[0]


class World:
    def __init__(self, challenge, organizer, level):
        self.challenge, self.organizer = challenge, organizer
        self.owner, self.rival = member("owner", challenge), member("rival", challenge)
        self.outsider = person("outsider", is_staff=True)
        make_challenge("elsewhere", self.outsider)
        challenge.reviewers.add(self.outsider)  # A reviewer is to see no more than an outsider, but for the PDFs.
        split = {} if level == "full" else {"private_groups": SESSIONS[::2]}
        reference = file(transcript(REFERENCE_TEXT, lambda index: 1), "ref.stm")
        self.phase = make_phase(
            challenge, "tsa-asr", reference, feedback=level, setup=split, is_benchmark=True, daily_quota=9
        )
        self.spare = self.send(self.owner, OWNERS_TEXT, lambda index: 14 + index % 7 + 9 * (index % 2))
        self.counted = self.send(self.owner, OWNERS_TEXT, lambda index: 3 + index % 5 + 4 * (index % 2))
        self.rivals = self.send(self.rival, "other", lambda index: 8 + index % 3 + 5 * (index % 2))
        # A scoring program would leave these, and they are guarded whatever the task.
        said = Finding("warning", REFERENCE_TEXT).to_stored()
        detailed = store_bytes("detailed-results", REFERENCE_TEXT.encode())
        change(
            self.counted.evaluation, program_findings=[said], program_log=REFERENCE_TEXT, detailed_results_key=detailed
        )
        add_setup(self.phase, None, {"collar": 1}, **split)
        drain()

        speech = challenge.tracks.get().tasks.create(slug="speech", title="Speech", kind="s2st", ranking_metric="bleu")
        self.speech = speech.phases.create(slug="dev", title="Dev", feedback=level)
        add_setup(self.speech, speech_file(220, text="源", translation={"en": REFERENCE_TEXT}, wav_path="u1.wav"), {})
        drain()
        self.speech.refresh_from_db()
        self.spoken = scored(self.owner, self.speech, speech_file(330, hyp_text=OWNERS_TEXT, hyp_wav_path="u1.wav"))

        change(self.speech, closes_at=timezone.now())
        self.pack = make_pack(access(organizer, self.speech), 1, "seed", has_references=True)
        self.ratings = import_table(
            organizer, self.speech, f"clip,listener,mos\n{self.pack.clips[0].name},{LISTENER},{RATING}"
        )

        challenge.pages.create(slug="front", title="Front", body="Welcome")
        challenge.pages.create(slug="data", title="Data", body=f"{DATA_LINK} ![](map.svg)", teams_only=True)
        challenge.announcements.create(title="News", body="News")
        challenge.audit_entries.create(actor="someone", action="Something")
        self.phase.task.published_results.create(system="Paper", metrics={"tcpwer": 0.5}, source="A paper")
        set_terms(challenge, "Terms")
        for user in (self.owner, self.rival):
            Acceptance.objects.create(user=user, terms=challenge.current_terms)
        self.membership = membership_of(self.owner, challenge)
        hand_in(self.membership, file(f"%PDF-1.4 {PAPER}", "paper.pdf"), [self.phase.task])
        for asked_of, kind in itertools.product(("team", "member", "submission"), ("text", "file")):
            challenge.questions.create(slug=f"{asked_of}-{kind}", title="Tell", asked_of=asked_of, kind=kind)
        change_answers(self.membership, planted("team") | planted("member"))
        redeclare(self.owner, self.counted, planted("submission"))
        put_image(challenge, file(DATA_LINK, "map.svg"))
        self.data = data_file(challenge, file(DATA_LINK, "train.txt"), audience="teams")
        data_file(challenge, file(transcript(REFERENCE_TEXT, lambda index: 1), "slip.stm"), audience="everyone")
        log_download(self.owner, self.data)
        answer(ask(self.membership, OWNERS_TEXT, self.counted.pk), OWNERS_TEXT)
        challenge.faq.create(question="Where is the data?", answer=DATA_LINK, teams_only=True)
        for kind in LegalPage.Kind:
            LegalPage.objects.create(kind=kind, body="Text")
        self.partial = begin(self.owner, self.phase, 10, OWNERS_TEXT, False, {})

    def send(self, user, word, wrong_words):
        return scored(user, self.phase, file(transcript(word, wrong_words), "hyp.stm"), description=word)

    def values(self, route):
        known = {
            "slug": [self.challenge.slug],
            "viewer": ["team", "visitor"],
            "page_slug": ["data"],
            "challenge_id": [self.challenge.pk],
            "phase_id": [self.phase.pk, self.speech.pk],
            "pack_id": [self.pack.pk],
            "import_id": [self.ratings.pk],
            "version": [self.phase.setups.first().version],
            "role": UPLOADS,
            "team_id": [self.membership.team_id],
            "membership_id": [self.membership.pk],
            "invitation": [self.membership.team.invitation],
            "submission_id": [self.spare.pk, self.counted.pk, self.spoken.pk],
            "token_id": self.owner.tokens.values_list("pk", flat=True)[:1],
            "name": [*EXPORTS] if route.startswith("admin/") else ["map.svg", "train.txt", "slip.stm"],
            "task_id": [self.phase.task_id],
            "answer_id": self.membership.team.answers.exclude(file_key="").values_list("pk", flat=True),
            "question": ["submission-file"],
            "file_id": [self.data.pk],
            "app_label": ["challenges", "teams", "submissions"],
            "upload_id": [self.partial.pk],
            "item": [0],
            "extension": ["csv", "json", "md", "tex", "svg"],
            "table": ["overall", f"tsa-asr-dev-{self.phase.pk}"],
            "chart": ["ranking", "progress"],
            "key": ["guess"],
            "uidb36": ["1"],
            "url": ["nothing"],
        }
        for model in admin.site._registry:
            if route.startswith(f"admin/{model._meta.app_label}/{model._meta.model_name}/"):
                known["object_id"] = model.objects.order_by("pk").values_list("pk", flat=True)[:1]
        return known

    def urls(self):
        for route, parameters in routes():
            known = self.values(route)
            assert known.keys() >= set(parameters), f"Teach the leak test the parameters of {route}"
            for values in itertools.product(*(known[name] for name in parameters)):
                yield route, "/" + route % dict(zip(parameters, values, strict=True))

    def scores(self, submissions, subsets):
        """As pages show them and as JSON and CSV do, with the ends of their intervals."""
        spellings = set()
        for submission, subset in itertools.product(submissions, subsets):
            evaluation = submission.evaluation
            if subset in evaluation.metrics:
                for value in (evaluation.metrics[subset]["tcpwer"], *evaluation.intervals[subset]["tcpwer"]):
                    spellings |= {f"{100 * value:.2f}", repr(value)[:9]}
        return spellings

    def secrets_from(self, viewer, level, revealed):
        own = {self.owner: [self.spare, self.counted], self.rival: [self.rivals]}.get(viewer, [])
        everyone = [self.spare, self.counted, self.rivals]
        shown = "all" if level == "full" else "private" if revealed else "public" if level == "scores" else None
        secrets = self.scores(everyone, {"all", "public", "private"} - {shown} - ({"public"} if revealed else set()))
        if viewer != self.owner:
            secrets |= {OWNERS_TEXT} | (self.scores([self.spare], ["private"]) if revealed else set())
        if viewer != self.owner or level != "full":
            secrets |= {AUDIO, PICTURE}
        secrets |= {LISTENER, self.pack.secret, self.pack.clips[0].name, *([] if revealed else [RATING])}
        if viewer not in (self.owner, self.outsider):
            secrets.add(PAPER)
        if not own:
            secrets.add(DATA_LINK)
        if not own or level != "full":
            secrets.add(REFERENCE_TEXT)
        return secrets


def fetch(client, url):
    """All that a response gives away, with its headers. A route that takes only POST gets one, which is undone."""
    response = client.get(url, headers={"Tus-Resumable": "1.0.0"})
    if response.get("Location", "").startswith(f"{url.partition('?')[0]}?"):  # The page fills in its own query.
        response = client.get(response["Location"])
    if response.status_code in (303, 405) or url == reverse("own_data"):
        cookies = deepcopy(client.cookies)
        with transaction.atomic():
            response = client.post(url, follow=True)
            transaction.set_rollback(True)
        client.cookies = cookies
    assert response.status_code < 500, url
    assert response.get("X-Frame-Options") == "DENY" or "/embed" in url, url
    # The client is source code, which spells "fLaC" and many numbers. test_client_wheel.py limits what it holds.
    content = b"" if url == reverse("client_wheel") else response.getvalue()
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    # Coordinates in drawings can match a score by chance. Their labels stay.
    text = re.sub(r'\b(d|points|transform|[xy][12]?|c[xy]|width|height)="[^"]*"', "", content.decode(errors="ignore"))
    text = re.sub(r"\d\d:\d\d:\d\d\.\d+", "", text)  # and so can the seconds of a time
    text = re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", text)  # A random token can spell "fLaC".
    return response.status_code, f"{response.headers}\n{text}"


def walk(world, urls, client):
    query = QUERY.format(world.spare.pk, world.rivals.pk)
    for route, url in urls:
        yield route, url, *fetch(client, url)
        if re.match("phases|challenges|api/v1/phases", route):
            yield route, url + query, *fetch(client, url + query)
        if re.match(rf"(/api/v1)?/phases/{world.phase.pk}/", url):
            yield route, f"{url}{query}&board=benchmark", *fetch(client, f"{url}{query}&board=benchmark")


@pytest.mark.slow
@pytest.mark.parametrize("level", ["scores", "full", "none"])
def test_no_route_gives_away_a_reference_or_a_hidden_score(challenge, organizer, visit, level):
    world = World(challenge, organizer, level)
    clients = {viewer: visit(viewer) for viewer in (None, world.rival, world.owner, world.outsider)}
    for revealed in (False, True):
        if revealed:
            discard_setup(organizer, world.phase.waiting_correction)
            for phase in (world.phase, world.speech):
                reveal_now(organizer, phase)
            add_setup(world.phase, None, {"collar": 2}, private_groups=world.phase.active_setup.listed_groups)
            drain()
        # The organizer looks first, so that a cache that ignored the viewer would be caught.
        visit(organizer).get(f"{world.phase.get_absolute_url()}?view=organizer")
        # The admin turns these viewers away before it looks at a phase, so one level is enough for it.
        urls = [each for each in world.urls() if level == "scores" or not each[1].startswith("/admin/")]
        for viewer, client in clients.items():
            secrets = world.secrets_from(viewer, level, revealed)
            seen = walk(world, urls, client)
            leaks = {(url, secret) for _, url, _, text in seen for secret in secrets if secret in text}
            assert not leaks, f"to {viewer or 'a visitor'}, revealed={revealed}"

    if level == "scores":
        edit(world.phase, participants_only=True)
        secrets = world.scores([world.counted, world.rivals], ["private"]) | {"Team rival"}
        seen = walk(world, [(route, url) for route, url in urls if not url.startswith("/admin/")], clients[None])
        assert not {(url, secret) for _, url, _, text in seen for secret in secrets if secret in text}


@pytest.mark.slow
def test_walk_reaches_every_route_and_finds_the_secrets_where_they_are_allowed(challenge, organizer, visit):
    world = World(challenge, organizer, "scores")
    change(organizer, is_superuser=True)
    clients = visit(organizer), visit(world.owner)
    seen = [step for client in clients for step in walk(world, world.urls(), client)]
    discard_setup(organizer, world.phase.waiting_correction)
    reveal_now(organizer, world.phase)
    seen += walk(world, [each for each in world.urls() if each[1].endswith(".bib")], clients[0])
    assert {route for route, _ in routes()} - {route for route, _, status, _ in seen if status != 404} <= ALWAYS_404
    everything = "".join(text for *_, text in seen)
    private = world.counted.evaluation.metrics["private"]["tcpwer"]
    assert LISTENER not in everything and world.pack.secret not in everything
    of_ratings = RATING, world.pack.clips[0].name
    for secret in (
        REFERENCE_TEXT,
        OWNERS_TEXT,
        PAPER,
        DATA_LINK,
        AUDIO,
        PICTURE,
        *of_ratings,
        f"{100 * private:.2f}",
        repr(private)[:9],
    ):
        assert secret in world.secrets_from(None, "scores", revealed=False)
        assert secret in everything
