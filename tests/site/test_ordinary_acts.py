"""Several people do ordinary things in a seeded random order, and the contest's promises hold after each.

All acts go through pages, the API and the admin, from tabs that may have been open for a long time.
"""

import json
import random
from base64 import b64encode
from datetime import timedelta

import pytest
import yaml
from django.db.models import Q, Sum
from django.test import Client
from django.utils import timezone

from speechboard.accounts.tokens import create_token
from speechboard.challenges.models import Phase
from speechboard.challenges.screening import open_concerns
from speechboard.challenges.searching import references_for
from speechboard.challenges.setups import replace_reference
from speechboard.core.jobs import Status
from speechboard.core.queues import QUEUES
from speechboard.core.storage import sha256_of
from speechboard.results.reports.notifications import announce_reveals
from speechboard.submissions.contest.reveal import extended_teams
from speechboard.submissions.models import Evaluation
from speechboard.teams.models import Mail, SystemDescription
from speechboard.teams.registration import team_of
from speechboard.workers.runner import run_next
from tests.site.admin_form import AdminForm
from tests.site.cast import answers, change, claim, data_file, describe, drain, file, make_phase, member, person, zipped

QUOTA, STEPS = 3, 80
KEY, PRIVATE = "ABCDABCDA", ["q5", "q6", "q7", "q8", "q9"]


def reference(key):
    return answers(key).read().decode()


def signed_in(user):
    client = Client(headers={"Authorization": f"Bearer {create_token(user, 'test')}"})
    client.force_login(user)
    return client


class Contest:
    def __init__(self, challenge, organizer, seed):
        self.random, self.challenge = random.Random(seed), challenge
        self.level = self.random.choice(["none", "scores"])
        self.phase = make_phase(
            challenge,
            reference=answers(KEY),
            setup={"private_groups": PRIVATE},
            feedback=self.level,
            total_quota=QUOTA,
            takes_late=True,
        )
        change(challenge, requires_description=seed % 2 == 0)
        change(self.phase.task, description_due_at=timezone.now() + timedelta(days=1) if seed % 4 == 0 else None)
        self.organizers = [organizer, person("colleague")]
        challenge.organizers.set(self.organizers)
        self.admin, self.visitor, self.stranger = signed_in(organizer), Client(), signed_in(person("stranger"))
        people = [member(name, challenge) for name in ("heron", "lark", "wren")]
        self.teams = {team_of(user, challenge): signed_in(user) for user in people}
        self.tabs = [AdminForm(self.organizers[1], row) for row in (self.phase, challenge, *self.teams)]
        self.set_up_tab = AdminForm(self.organizers[1], None, f"/admin/challenges/challenge/{challenge.pk}/set-up/")
        self.reveal_at = self.final_ranking = None
        self.disqualified = set()
        self.is_decision = False  # the last act was an organizer's, and may move a final ranking

    def any_team(self):
        return self.random.choice(list(self.teams.items()))

    def any_submission(self):
        team, client = self.any_team()
        sent = list(team.submissions.all()[:3])
        return (self.random.choice(sent).pk if sent else 0), client

    def press(self, action):
        self.admin.post(f"/admin/challenges/challenge/{self.challenge.pk}/dashboard/", {"action": action})

    # Teams

    def upload(self):
        content = file("junk") if self.random.random() < 0.15 else answers(self.random.choices("ABCD", k=len(KEY)))
        self.any_team()[1].post(f"/api/v1/phases/{self.phase.pk}/submissions", {"file": content})

    def upload_in_one_resumable_request(self):
        content = answers(self.random.choices("ABCD", k=len(KEY))).read()
        fields = {"phase": self.phase.pk, "filename": "answers.csv"}
        metadata = ",".join(f"{key} {b64encode(str(value).encode()).decode()}" for key, value in fields.items())
        headers = {"Tus-Resumable": "1.0.0", "Upload-Length": f"{len(content)}", "Upload-Metadata": metadata}
        sent = self.any_team()[1].post("/api/v1/uploads", content, "application/offset+octet-stream", headers=headers)
        assert sent.status_code in (201, 403, 429)

    def open_a_report_after_the_organizer(self):
        pk, client = self.any_submission()
        self.admin.get(f"/submissions/{pk}/report/")
        page = client.get(f"/submissions/{pk}/report/")
        assert page.status_code == 404 or page.templates[0].name == "reports/parts/none.html"

    def cancel(self):
        pk, client = self.any_submission()
        client.post(f"/submissions/{pk}/cancel")

    def choose(self):
        pk, client = self.any_submission()
        client.post(
            f"/submissions/{pk}/choose", {"role": self.random.choice(["primary", "primary", "contrastive", ""])}
        )

    def rename(self):
        pk, client = self.any_submission()
        client.post(f"/submissions/{pk}/describe", {"system_name": f"System {self.random.random()}"})
        client.post("/challenges/cup/team/manage", {"action": "rename", "name": f"Team {self.random.random()}"})

    def leave_and_return(self):
        team, client = self.any_team()
        team.refresh_from_db()
        if team.is_approved and team.submissions.exists():
            client.post("/challenges/cup/team/manage", {"action": "leave"})
            self.stranger.post(team.invitation_path)
            assert not team.members.exists()
            team.refresh_from_db()
            client.post(team.invitation_path)

    def describe(self):
        pdf = f"%PDF-1.7 {self.random.random()}"
        describe(self.any_team()[1], pdf)

    def take_back_a_description(self):
        team, client = self.any_team()
        for each in team.descriptions.all():
            client.post("/challenges/cup/team/manage", {"action": f"take-back {each.task_id}", "sha256": each.sha256})

    def ask_to_withdraw_or_stay(self):
        team, client = self.any_team()
        if team.is_in_revealed_results:  # an earlier withdrawal would only end this team's story
            client.post("/challenges/cup/team/manage", {"action": self.random.choice(["withdraw", "withdraw", "stay"])})

    # The machines

    def work(self):
        for _ in range(self.random.randint(1, 4)):
            any(run_next(queue) for queue in QUEUES)

    def break_down(self):
        if job := claim("check") or claim("score"):
            job.move(Status.FAILED, reason="The disk broke.")

    def reach_the_deadline(self):
        Phase.objects.filter(closes_at=None).update(closes_at=timezone.now())

    def reach_the_reveal(self):
        Phase.objects.filter(reveal_at=None).update(closes_at=timezone.now(), reveal_at=timezone.now())

    def reach_the_due_date(self):
        if self.phase.task.description_due_at:
            change(self.phase.task, description_due_at=timezone.now())

    # Organizers

    def show_more_without_a_yes(self):
        fields = self.random.choice(
            [{"feedback": "full"}, {"items_released": True}, {"private_groups": ""}, {"option_group_by": "item"}]
        )
        assert AdminForm(self.organizers[0], self.phase).save(**fields).status_code == 200

    def change_the_rules_without_a_yes(self):
        if self.phase.is_past_reveal:
            tab = AdminForm(self.organizers[0], self.challenge)
            assert tab.save(requires_description=not self.challenge.requires_description).status_code == 200

    def set_a_threshold(self):
        tab, self.is_decision = AdminForm(self.organizers[0], self.phase.task), self.random.random() < 0.5
        limit = {
            "ranking-threshold-0-metric": "accuracy",
            "ranking-threshold-0-at_least": f"{self.random.random():.2f}",
        }
        (tab.save_and_agree if self.is_decision and self.phase.is_past_reveal else tab.save)(**limit)

    def reuse_the_reference_without_a_yes(self):
        tab = AdminForm(self.organizers[0], None, f"/admin/challenges/phase/add/?task={self.phase.task_id}")
        assert tab.save(title="Open", slug="open", feedback="full", reference=answers(KEY)).status_code == 200

    def release_a_copy_of_the_reference(self):
        rows = [{"id": f"q{number}", "answer": letter} for number, letter in enumerate(KEY, 1)]
        content = json.dumps(rows, indent=self.random.choice([None, 2])).encode(self.random.choice(["utf-8", "utf-16"]))
        data = data_file(self.challenge, file(content, "key.json"))
        AdminForm(self.organizers[0], data).save_and_agree(audience=self.random.choice(["teams", "everyone"]))

    def confirm_what_is_asked(self):
        for data in self.challenge.data_files.all():
            for concern in open_concerns(data, references_for(data)):
                self.admin.post(
                    f"/admin/challenges/datafile/{data.pk}/confirm", {"concern": f"{data.sha256} {concern.id}"}
                )

    def edit_an_option(self):
        meant = self.phase.setups.filter(Q(is_pending=True) | Q(pk=self.phase.active_setup_id)).first()
        self.tabs[0].save(option_average=self.random.choice(["pooled", "groups"]))
        self.tabs[0] = AdminForm(self.organizers[1], self.phase)
        assert self.phase.locked().base_setup.reference_sha256 == meant.reference_sha256

    def answer_a_withdrawal(self):
        self.press(f"{self.random.choice(['withdraw', 'keep'])} {self.any_team()[0].pk}")
        self.is_decision = True

    def review_a_description(self):
        if descriptions := list(SystemDescription.objects.all()):
            tab = AdminForm(self.organizers[0], self.random.choice(descriptions))
            tab.save_and_agree(state=self.random.choice(["accepted", "returned"]), note="Read.")
            self.is_decision = True

    def save_an_old_tab(self):
        tab = self.random.choice(self.tabs)
        tab.save(**{"title" if "title" in tab.values else "affiliation": f"Edit {self.random.random()}"})

    def save_the_old_set_up_page(self):
        self.set_up_tab.save(**{"challenge-title": f"Edit {self.random.random()}"})

    def keep_it_open_as_a_benchmark(self):
        AdminForm(self.organizers[0], self.phase).save_and_agree(
            is_benchmark=not self.phase.is_benchmark, daily_quota=9
        )

    def clear_the_reveal(self):
        AdminForm(self.organizers[0], self.phase).save(reveal_at=None)

    def import_the_bundle(self):
        phase = {"slug": "dev", "title": "Dev", "reference": "key.csv"}
        phase |= self.random.choice([{}, {"feedback": "full"}, {"private_share": None}, {"reveal_at": None}])
        tasks = [{"slug": "slu", "title": "Task", "kind": "slu", "phases": [phase]}]
        manifest = {"slug": "cup", "title": "Cup", "tracks": [{"slug": "one", "title": "One", "tasks": tasks}]}
        bundle = zipped({"challenge.yaml": yaml.safe_dump(manifest), "key.csv": reference(KEY)})
        self.admin.post("/admin/challenges/challenge/import/", {"bundle": bundle})

    def correct_the_reference(self):
        replace_reference(self.phase.locked(), answers(self.random.choice([KEY[:-1], "DCBADCBAD"])))

    def discard(self):
        version = (self.phase.setups.filter(is_pending=True).first() or self.phase.setups.first()).version
        self.admin.post(f"/admin/challenges/phase/{self.phase.pk}/setups/{version}/decide", {"discard": ""})

    def switch(self):
        version = self.random.choice(self.phase.setups.all()).version
        for button in ("rescore", "switch"):
            self.admin.post(f"/admin/challenges/phase/{self.phase.pk}/setups/{version}/", {button: ""})
        self.is_decision = True

    def grant(self):
        self.any_team()[0].allowances.update_or_create(
            phase=self.phase, defaults={"extra_submissions": 1, "closes_at": timezone.now() + timedelta(hours=1)}
        )

    def disqualify(self):
        team = self.any_team()[0]
        if not self.disqualified:
            AdminForm(self.organizers[0], team).save_and_agree(status="disqualified", reason="Copied.")
            self.disqualified.add(team.pk)
            self.is_decision = True

    def void_or_restore(self):
        team = self.any_team()[0]
        sent = [f"submission {each.pk}" for each in team.submissions.all()[:2]]
        choice = {"what": self.random.choice([*sent, f"task {self.phase.task_id}"]), "reason": "Copied."}
        void = team.voids.first()
        self.admin.post(f"/admin/teams/team/{team.pk}/voids/", {"undo": void.pk} if void else choice)
        if self.phase.locked().is_revealed:
            drain()  # what is restored may still be waiting
        self.is_decision = True

    def move_the_zone(self):
        AdminForm(self.organizers[0], self.challenge).save(time_zone=self.random.choice(["AoE", "Asia/Tokyo"]))

    def retry_all(self):
        self.press("retry all")

    def retry_one(self):
        if failure := Evaluation.objects.filter(status=Status.FAILED).last():
            self.press(f"retry {failure.pk}")
            if self.phase.locked().is_revealed:
                drain()  # the decision takes effect once the file is scored
            self.is_decision = True

    def reveal(self, is_old_tab=None):
        is_old_tab = self.random.random() < 0.5 if is_old_tab is None else is_old_tab
        extended = [] if is_old_tab else [team.pk for team in extended_teams(self.phase)]
        self.press(" ".join(map(str, ["reveal", self.phase.pk, *extended])))

    def discard_every_correction(self):
        for _setup in self.phase.setups.filter(is_pending=True):
            self.discard()

    def publish_without_waiting(self):
        self.press(f"publish {self.phase.pk}")

    ALWAYS = {
        upload: 7, work: 7, choose: 3, cancel: 2, break_down: 2, save_an_old_tab: 3, rename: 1, leave_and_return: 1,
        clear_the_reveal: 1, import_the_bundle: 1, correct_the_reference: 1, discard: 1, switch: 1, grant: 1,
        retry_all: 1, retry_one: 1, move_the_zone: 1, describe: 2, edit_an_option: 1, show_more_without_a_yes: 1,
        reuse_the_reference_without_a_yes: 1, release_a_copy_of_the_reference: 1, confirm_what_is_asked: 1,
        upload_in_one_resumable_request: 3, open_a_report_after_the_organizer: 1, save_the_old_set_up_page: 1,
        keep_it_open_as_a_benchmark: 1, take_back_a_description: 1,
    }  # fmt: skip
    LATER = {
        reveal: 5, reach_the_deadline: 1, reach_the_reveal: 1, publish_without_waiting: 2, disqualify: 1,
        void_or_restore: 2, discard_every_correction: 3, reach_the_due_date: 1, ask_to_withdraw_or_stay: 3,
        answer_a_withdrawal: 1, review_a_description: 1, change_the_rules_without_a_yes: 1, set_a_threshold: 2,
    }  # fmt: skip

    def step(self, number):
        weights = self.ALWAYS | (self.LATER if number > STEPS // 3 else {})
        (act,) = self.random.choices(list(weights), weights.values())
        self.do(act)

    def do(self, act):
        print(act.__name__)  # the story, if a promise breaks
        self.is_decision, logged = False, self.decisions().count()
        was_revealed = self.phase.is_revealed
        act(self)
        announce_reveals()
        board = self.visitor.get(f"/api/v1/phases/{self.phase.pk}/leaderboard").json()
        self.phase.refresh_from_db()
        if self.phase.is_revealed and not was_revealed:
            assert not self.phase.setups.filter(is_pending=True).exists()
        self.check_reveal(board)
        self.check_quota()
        self.check_secrets(board)
        self.check_ranking(board, may_move=self.is_decision and self.decisions().count() > logged)

    def decisions(self):
        return self.challenge.audit_entries.filter(actor__in=[each.email for each in self.organizers])

    def check_reveal(self, board):
        self.reveal_at = self.reveal_at or self.phase.reveal_at
        assert self.phase.reveal_at == self.reveal_at
        assert board["final"] or self.final_ranking is None
        assert board["final"] or not Mail.objects.filter(subject__contains="final results are out").exists()
        assert ("<strong>Final results" in self.visitor.get(self.phase.get_absolute_url()).text) == board["final"]
        if self.reveal_at:
            assert not self.phase.submissions.filter(received_at__gt=self.reveal_at, is_late=False).exists()

    def check_quota(self):
        for team in self.teams:
            granted = team.allowances.aggregate(extra=Sum("extra_submissions", default=0))["extra"]
            scored = team.submissions.filter(is_late=False, evaluations__status=Status.SCORED).distinct()
            assert scored.count() <= QUOTA + granted

    def check_secrets(self, board):
        assert (self.phase.feedback, self.phase.active_setup.private_groups) == (self.level, PRIVATE)
        subset = "private" if self.phase.is_revealed else "public" if self.level == "scores" else None
        assert (board["subset"], board["reference_sha256"]) == (subset, None)
        pk, client = self.any_submission()
        if self.phase.active_setup.reference_sha256 == sha256_of(answers(KEY)):
            assert client.get("/api/v1/challenges/cup/files/key.json").status_code in (403, 404)
        if pk:
            metrics = self.phase.submissions.get(pk=pk).evaluation.metrics.get(subset)
            assert client.get(f"/api/v1/submissions/{pk}").json()["metrics"] == metrics
            assert self.stranger.get(f"/api/v1/submissions/{pk}").status_code == 404

    def check_ranking(self, board, may_move):
        ids = dict(self.challenge.teams.values_list("name", "pk"))
        ranking = [(row["rank"], ids[row["team"]], row["received_at"], row["metrics"]) for row in board["items"]]
        assert self.disqualified.isdisjoint(team for _, team, *_ in ranking)
        if board["final"]:
            assert ranking == self.final_ranking or self.final_ranking is None or may_move
            self.final_ranking = ranking


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_promises_hold_after_every_act(challenge, organizer, settings, seed):
    settings.SENDS_MAIL = True
    contest = Contest(challenge, organizer, seed)
    for number in range(STEPS):
        contest.step(number)
    contest.do(Contest.discard_every_correction)
    contest.do(lambda it: it.reveal(is_old_tab=False))
    contest.do(Contest.reach_the_due_date)
    contest.do(Contest.publish_without_waiting)
    contest.do(lambda it: drain())
    assert contest.final_ranking is not None
    assert Evaluation.objects.filter(status=Status.SCORED).exists()
