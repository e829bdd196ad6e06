"""Pairs of submissions from different teams that have the same bytes, the same answers or the same errors."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Count, F

from speechboard.challenges.models import Challenge
from speechboard.core.jobs import Status
from speechboard.submissions.evaluations.copies import comparable
from speechboard.submissions.models import FingerprintJob, Resemblance, Submission
from speechboard_scoring.statistics.copies import Verdict

_ANYONES = (Verdict.EXAMPLE, Verdict.BASELINE, Verdict.BLANK)
_SENT = ("pk", "team", "phase", "sha256")
_COUNTS = ("equal_errors", "earlier_errors", "later_errors", "is_sample", "usual_share")


class Sent(NamedTuple):
    """The dashboard counts thousands of pairs, which would be slow with a model for each submission."""

    pk: int
    team: int
    phase: int
    sha256: str


class Counts(NamedTuple):
    equal: int
    of_earlier: int
    of_later: int
    is_sample: bool
    usual_share: float | None


@dataclass
class Pair:
    earlier: Sent
    later: Sent
    verdict: str
    counts: Counts | None = None  # Files that were not both scored have none.
    others: list["Pair"] = field(default_factory=list)  # These are of the same two teams in the same phase.

    @property
    def is_same_file(self) -> bool:
        return self.earlier.sha256 == self.later.sha256

    @property
    def is_lead(self) -> bool:
        return self.verdict in (Verdict.SAME, Verdict.NEAR) or (self.verdict == Verdict.CHANCE and self.is_same_file)

    @property
    def strength(self) -> tuple[bool, bool, float]:
        share = self.counts.equal / max(self.counts.of_earlier, self.counts.of_later, 1) if self.counts else 1
        return self.is_same_file, self.verdict == Verdict.SAME, share


class Coverage(NamedTuple):
    compared: int
    waiting: int
    failed: int


def alike_pairs(challenge: Challenge) -> list[Pair]:
    """Returns the strongest first. For any two teams in a phase, one pair stands for all of its kind."""
    by_later = {pair.later.pk: pair for pair in _alike_answers(challenge)}
    for pair in _identical_files(challenge):
        known = by_later.get(pair.later.pk)
        if known is None or not (known.is_same_file or known.verdict in _ANYONES):
            by_later[pair.later.pk] = pair
    kept: dict[object, Pair] = {}
    for pair in sorted(by_later.values(), key=lambda pair: (pair.strength, -pair.later.pk), reverse=True):
        key = pair.later.phase, frozenset([pair.earlier.team, pair.later.team]), pair.is_lead or pair.verdict
        if kept.setdefault(key, pair) is not pair:
            kept[key].others.append(pair)
    return list(kept.values())


def coverage(challenge: Challenge) -> Coverage:
    scored = comparable().filter(submission__team__challenge=challenge)
    compared = scored.filter(fingerprint__compared_among__isnull=False).count()
    failed = scored.filter(fingerprint__status=Status.FAILED).count()
    return Coverage(compared, scored.count() - compared - failed, failed)


def _alike_answers(challenge: Challenge) -> Iterator[Pair]:
    found = Resemblance.objects.filter(
        later__submission__team__challenge=challenge, later__setup=F("later__submission__phase__active_setup")
    )
    sides = [f"{side}__submission__{name}" for side in ("earlier", "later") for name in _SENT]
    for verdict, *cells in found.values_list("verdict", *sides, *_COUNTS):
        yield Pair(Sent(*cells[:4]), Sent(*cells[4:8]), verdict, Counts(*cells[8:]))


def _identical_files(challenge: Challenge) -> Iterator[Pair]:
    """These need no score, so they cover rejected files too. Each team's first upload of a file stands for all."""
    sent = Submission.objects.filter(team__challenge=challenge, check_only=False, size__gt=0)
    shared = sent.order_by().values("sha256").annotate(teams=Count("team", distinct=True)).filter(teams__gt=1)
    alike = sent.filter(sha256__in=shared.values("sha256"))
    known = dict.fromkeys(alike.filter(team__is_baseline=True).values_list("sha256", flat=True), Verdict.BASELINE)
    examples = FingerprintJob.objects.filter(evaluation=None, setup__phase__task__track__challenge=challenge)
    known |= dict.fromkeys(examples.values_list("example_sha256", flat=True), Verdict.EXAMPLE)
    senders: dict[str, dict[int, Sent]] = {}
    for each in map(Sent._make, alike.filter(team__is_baseline=False).order_by("received_at").values_list(*_SENT)):
        senders.setdefault(each.sha256, {}).setdefault(each.team, each)
    for sha256, by_team in senders.items():
        first, *others = by_team.values()
        yield from (Pair(first, later, known.get(sha256, Verdict.SAME)) for later in others)
