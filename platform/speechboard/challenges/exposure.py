"""How much of its reference a phase shows, by itself and beside other phases that have the same one."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, permutations

from django.core.exceptions import ValidationError
from django.db.models import Max, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.accounts.models import User
from speechboard.challenges.changes import Change, gives_more
from speechboard.challenges.models import Challenge, Feedback, Phase, Setup
from speechboard.challenges.placeholders import is_synthetic
from speechboard.core.languages import as_written
from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.groups import AUTO

_SHARED = gettext_lazy("The two phases have one reference, so what one of them hides can be seen in the other.")


@dataclass(frozen=True)
class Exposure:
    """A phase with a reference and a split: those that it has, or those that a change would give it."""

    phase: Phase
    sha256: str  # It is empty without a reference.
    split: tuple[object, ...]  # It is empty without a split.
    digest: str = ""  # The answers have this digest, once a worker has read them.
    drawn: tuple[object, ...] = ()  # An export may state a drawn split as this list.

    @classmethod
    def of(cls, phase: Phase, setup: Setup | None = None) -> "Exposure":
        setup = setup or phase.base_setup
        if setup is None:
            return cls(phase, "", ())
        split = setup.private_share, setup.listed_groups, setup.split_seed
        stated = cls.wanted(phase, setup.reference_sha256, setup.stated_options, *split)
        return replace(stated, drawn=(*stated.split[:1], *setup.private_groups))

    @classmethod
    def wanted(
        cls,
        phase: Phase,
        sha256: str,
        options: Mapping[str, object],
        share: float | None,
        groups: Iterable[str],
        seed: str = "",
    ) -> "Exposure":
        sides = (share, seed or usual_seed(phase, sha256)) if share else tuple(sorted(groups))
        read = Setup.objects.filter(phase=phase.pk or 0, reference_sha256=sha256).exclude(answers_digest="")
        digest = read.values_list("answers_digest", flat=True).first() or ""
        return cls(phase, sha256, (options.get("group_by", AUTO), *sides) if sides else (), digest)

    @property
    def place(self) -> str:
        return Message("Phase {path}", path=self.phase.path)

    @property
    def is_real(self) -> bool:
        return bool(self.sha256) and not is_synthetic(self.sha256)

    @property
    def as_synthetic(self) -> Change:
        why = gettext_lazy("It takes no team's upload until it has a reference of your own.")
        return Change(self.place, Message("its reference is the template's"), why)

    @property
    def invites_probing(self) -> bool:
        phase = self.phase
        has_quota = phase.daily_quota is not None or phase.total_quota is not None
        return phase.feedback == Feedback.SCORES and not (self.split or has_quota or phase.is_past_reveal)

    def uncovers(self, other: "Exposure") -> bool:
        """Returns whether it shows more of one reference than the other phase does."""
        phase, hiding = self.phase, other.phase
        if hiding.has_released_items or (hiding.feedback == Feedback.FULL and not other.split):
            return False
        has_its_split = bool(self.split) and (self.split in (other.split, other.drawn) or self.drawn == other.split)
        shows_private = bool(other.split) and not has_its_split and phase.feedback != Feedback.NONE
        releases_more = phase.items_released and not hiding.items_released
        reveals_early = phase.reveal_at is not None and _is_open_after(hiding, phase.reveal_at)
        return gives_more(hiding.feedback, phase.feedback) or shows_private or releases_more or reveals_early


def usual_seed(phase: Phase, sha256: str) -> str:
    """Returns the seed that a new setup should use, or nothing in a challenge that has none yet.

    With a new seed, groups whose scores teams have seen would move into the private subset. With a seed for each
    phase, one track's public subset would show what is private in another that has the same test set.
    """
    own = phase.base_setup if phase.pk else None
    others = Setup.objects.filter(phase__task__track__challenge=phase.challenge)
    source = own or others.filter(reference_sha256=sha256).first() or others.first()
    return source.split_seed if source else ""


def exposing_changes(user: User | None, before: Sequence[Exposure], after: Sequence[Exposure]) -> list[Change]:
    """Returns what a change of some phases would show that is hidden before it."""
    # Only the user's own challenges are searched, or the answer would tell what is in the others.
    own = Challenge.objects.organized_by(user) if user else Challenge.objects.all()
    hashes = {sha256 for each in after for sha256 in _references(each)}
    sharing = _with_reference(Phase.objects.of(own), hashes).exclude(pk__in=[each.phase.pk or 0 for each in after])
    others = [Exposure.of(phase) for phase in sharing]
    known = dict(_risks([*before, *others]))
    found = [change for key, change in dict(_risks([*after, *others])).items() if key not in known]
    was = {each.phase.pk: each for each in before}
    return [*(change for each in after for change in _setup_changes(was.get(each.phase.pk), each)), *found]


def check_feedback(was: str, after: Exposure) -> None:
    """More feedback comes at once and a new setup later, so in between it would show the old reference or split."""
    phase = after.phase
    if phase.active_setup is None or phase.challenge.is_draft or not gives_more(was, phase.feedback):
        return
    active = Exposure.of(phase, phase.active_setup)
    if active.is_real and (after.sha256, after.split) != (active.sha256, active.split):
        problem = _("Give more feedback once the new reference or split is active. Until then it would show the old.")
        raise ValidationError({"feedback": problem})


def open_phases_sharing(phase: Phase) -> list[Phase]:
    """Returns the challenge's other phases that hide this reference, and to which some team can still submit."""
    return [other for other in _sharing(phase) if other.awaits_reveal and _is_open_after(other, timezone.now())]


def extension_changes(place: str, phase: Phase, until: datetime) -> list[Change]:
    """Returns what must be agreed to before one team gets more time in this phase."""
    return [
        Change(place, Message('it lasts beyond the reveal of "{phase}"', phase=as_written(other)), _SHARED)
        for other in _sharing(phase)
        if phase.awaits_reveal and other.reveal_at and other.reveal_at < until
    ]


def _sharing(phase: Phase) -> QuerySet[Phase]:
    return _with_reference(Phase.objects.of([phase.challenge]), _references(Exposure.of(phase))).exclude(pk=phase.pk)


def _is_open_after(phase: Phase, moment: datetime) -> bool:
    """An extension counts, so one team that can still submit is enough."""
    latest = phase.allowances.aggregate(time=Max("closes_at"))["time"] if phase.pk else None
    deadline = phase.extended_deadline(latest)
    return deadline is None or moment < deadline


def is_unasked_copy(setup: Setup) -> bool:
    """Returns whether a checked setup has another phase's answers in a different file, which no form could know."""
    own, copies = Exposure.of(setup.phase, setup), Setup.objects.filter(answers_digest=setup.answers_digest)
    if not own.digest or copies.filter(phase=setup.phase, is_pending=False, is_discarded=False).exists():
        return False
    others = Phase.objects.of([setup.phase.challenge]).filter(pk__in=copies.values("phase"))
    unasked = (each for each in map(Exposure.of, others) if each.digest == own.digest and each.sha256 != own.sha256)
    return own.is_real and any(own.uncovers(other) or other.uncovers(own) for other in unasked)


def _with_reference(phases: QuerySet[Phase], hashes: Collection[str]) -> QuerySet[Phase]:
    setups = Setup.objects.filter(Q(reference_sha256__in=hashes) | Q(answers_digest__in=hashes), is_discarded=False)
    return phases.filter(pk__in=setups.values("phase"))


def _references(exposure: Exposure) -> set[str]:
    """Returns the hashes of its files and answers. Earlier ones count, as a corrected reference is nearly the same."""
    earlier = Setup.objects.filter(phase=exposure.phase.pk or 0, is_discarded=False)
    return {exposure.sha256, *chain(*earlier.values_list("reference_sha256", "answers_digest"))} - {""}


def _risks(exposures: Sequence[Exposure]) -> Iterator[tuple[tuple[object, ...], Change]]:
    # Teams are scored on the active setup until a switch, and a correction may be rejected or never switched to.
    active = [Exposure.of(each.phase, each.phase.active_setup) for each in exposures if each.phase.active_setup]
    real = [(each, _references(each)) for each in [*exposures, *active] if each.is_real]
    for each, _hashes in real:
        if each.invites_probing:
            text = Message("it shows scores of the whole test set, and has no quota")
            why = gettext_lazy("A team can work out the answers by trying. A private share or a quota prevents that.")
            yield (each.phase.pk,), Change(each.place, text, why)
    for (showing, _hashes), (hiding, hidden) in permutations(real, 2):
        is_shared = showing.phase != hiding.phase and hidden & {showing.sha256, showing.digest}
        if is_shared and showing.uncovers(hiding):
            text = Message('it shows more of the reference of "{phase}"', phase=as_written(hiding.phase))
            key = showing.phase.pk, hiding.phase.pk, showing.phase.feedback
            yield key, Change(showing.place, text, _SHARED)


def _setup_changes(before: Exposure | None, after: Exposure) -> Iterator[Change]:
    if before and before.is_real and is_synthetic(after.sha256):
        yield after.as_synthetic
    if before is None or before.split == after.split:
        return
    if after.split:
        text = Message("a new setup has another private subset")
    else:
        text = Message("a new setup has no private subset")
    why = gettext_lazy("Scores that are private now become visible.") if before.split and before.is_real else ""
    yield Change(after.place, text, why)
