from collections.abc import Iterable, Mapping

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from speechboard.core.jobs import FAULTY, Job, Status
from speechboard.core.languages import TranslatedMessage, restored
from speechboard_scoring.messages import Message, from_wording, sentences
from speechboard_scoring.options import Options, UsageError
from speechboard_scoring.statistics.groups import what_is_drawn
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.task import AnyTask
from speechboard_scoring.tasks.program import ProgramTask
from speechboard_scoring.tasks.program.program import Program


class Setup(Job):
    """A setup is all that can move a score. A worker checks it and fills in the rest; after that it never changes."""

    class UpgradeOutcome(models.TextChoices):
        STUCK = "stuck"
        READY = "ready"  # It waits for an organizer, as the board is revealed.
        SWITCHED = "switched"

    phase = models.ForeignKey("Phase", models.CASCADE, related_name="setups")
    version = models.PositiveIntegerField(editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    reference_key = models.CharField(max_length=100, editable=False)
    reference_name = models.CharField(max_length=255, editable=False)
    reference_sha256 = models.CharField("reference SHA-256", max_length=64, editable=False)
    # A scoring program comes with an example of its organizer's, where any other task makes one.
    program_key = models.CharField(max_length=100, default="", editable=False)
    program_name = models.CharField(max_length=255, default="", editable=False)
    program_sha256 = models.CharField(max_length=64, default="", editable=False)
    example_sha256 = models.CharField(max_length=64, default="", editable=False)
    options = models.JSONField(default=dict, blank=True)  # These are as the organizer gave them.
    private_share = models.FloatField(null=True, blank=True)
    split_seed = models.CharField(max_length=64, editable=False)
    private_groups = models.JSONField(default=list, editable=False)
    # Its groups kept the sides that they had in the setup before, so the share and the seed alone give another split.
    keeps_sides = models.BooleanField(default=False, editable=False)

    task_version = models.PositiveIntegerField(null=True, editable=False)
    resolved_options = models.JSONField(default=dict, editable=False)  # These include the defaults of that day.
    # By option, these name the very models that score. A setup of an earlier release has None until its next job.
    pins = models.JSONField(null=True, editable=False)
    seconds_an_item = models.FloatField(null=True, editable=False)  # Its models took this long in their trial.
    metric_descriptions = models.JSONField(default=list, editable=False)
    signature = models.TextField(editable=False)
    signature_parts = models.JSONField(default=dict, editable=False)
    rankable = models.JSONField(default=list, editable=False)
    board_slices = models.JSONField(default=list, editable=False)  # Boards show these beside the task's own.
    # The digest is the same in whatever format the reference comes.
    answers_digest = models.CharField(max_length=64, default="", editable=False)
    item_count = models.PositiveIntegerField(null=True, editable=False)
    # It holds the groups' `noun`, `counts` by subset, and `slices`. The sweeper adds it to older setups.
    grouping = models.JSONField(null=True, editable=False)
    giveaway = models.JSONField(default=str, editable=False)  # This words how the ids tell the answers, if they do.
    # An earlier release let its hidden phase go live, whatever its ids tell. An update must not stop a contest.
    was_live = models.BooleanField(default=False, editable=False)
    inputs_key = models.CharField(max_length=100, editable=False)
    # These are the columns that the statistics of all its evaluations share. A setup of release 0.2.0 has none.
    items_key = models.CharField(max_length=100, default="", editable=False)
    details_key = models.CharField(max_length=100, editable=False)
    example_key = models.CharField(max_length=100, editable=False)
    example_name = models.CharField(max_length=255, editable=False)
    program_facts = models.JSONField(null=True, editable=False)  # These include the versions of its packages.
    test_set_key = models.CharField(max_length=100, default="", editable=False)  # It holds the example's items.
    example_metrics = models.JSONField(default=dict, editable=False)

    # These fields say where the setup stands in its phase. They move no score, and do change.
    # A setup is pending until it is switched to, passed over or discarded.
    is_pending = models.BooleanField(default=True, editable=False)
    is_discarded = models.BooleanField(default=False, editable=False)
    upgrade_of = models.ForeignKey("self", models.CASCADE, null=True, editable=False, related_name="upgrades")
    upgrade_outcome = models.CharField(max_length=10, choices=UpgradeOutcome, default="", editable=False)
    upgrade_notice = models.TextField(default="", editable=False)  # The organizers were told this of the outcome.
    upgrade_wording = models.JSONField(default=str, editable=False)

    class Meta:
        ordering = ["phase_id", "-version"]
        unique_together = [("phase", "version")]
        verbose_name = _("setup")
        verbose_name_plural = _("setups")

    def __str__(self) -> str:
        return TranslatedMessage(Message("Setup {version} of {phase}", version=self.version, phase=self.phase))

    @property
    def program(self) -> Program | None:
        """Returns None for a built-in task, and until a worker has read the program."""
        return Program.model_validate(self.program_facts) if self.program_facts else None

    @property
    def scorer(self) -> AnyTask:
        return ProgramTask(self.program) if self.program_facts else self.phase.task.scorer

    @property
    def program_hashes(self) -> tuple[str, str]:
        return self.program_sha256, self.example_sha256

    @property
    def awaits_approval(self) -> bool:
        return self.status == Status.QUEUED and self.due_at is None

    @property
    def is_being_checked(self) -> bool:
        return not (self.is_finished or self.awaits_approval)

    @property
    def has_items(self) -> bool:
        return self.program is None or bool(self.program.item_fields)

    @property
    def metrics(self) -> list[Metric]:
        """Returns the metrics as the check described them, the ranking metric first. They compute nothing."""
        task = self.phase.task
        return task.ranking_first(map(Metric.from_description, self.metric_descriptions)) or task.metrics()

    @property
    def slice_titles(self) -> Mapping[str, str]:
        scorer = self.phase.task.scorer
        try:
            return scorer.titles_of_slices(self.parse_options())
        except UsageError:
            return scorer.slice_titles

    @property
    def file_help(self) -> str:
        scorer = self.scorer
        try:
            return scorer.file_help_under(self.parse_options())
        except UsageError:
            return scorer.file_help

    @property
    def state(self) -> str:
        """Returns its status, in words that fit a setup."""
        if self.is_discarded:
            return gettext("Discarded")
        if self.awaits_approval:
            return gettext("Waiting for approval")
        trial: dict[str, str] = {
            Status.QUEUED: gettext("Waiting for a model worker") if self.queue == "gpu" else self.get_status_display(),
            Status.SCORING: gettext("Trying its program") if self.program_key else gettext("Trying its models"),
        }
        return trial.get(self.status, self.get_status_display())

    @property
    def upgrade_message(self) -> str:
        return restored(self.upgrade_notice, self.upgrade_wording)

    @property
    def is_stuck(self) -> bool:
        """This upgrade goes no further until an organizer mends its setup, or retries what failed under it."""
        return self.upgrade_outcome == self.UpgradeOutcome.STUCK

    @property
    def is_faulty(self) -> bool:
        return self.status in FAULTY

    @property
    def can_be_discarded(self) -> bool:
        """An upgrade cannot, since nothing else could score the phase's uploads."""
        return self.is_pending and self.upgrade_of_id is None

    @property
    def has_split(self) -> bool:
        return bool(self.private_share or self.private_groups)

    @property
    def final_subset(self) -> str:
        return "private" if self.private_groups else "all"

    @property
    def is_hidden(self) -> bool:
        """Teams are not to see all of its reference."""
        return self.phase.hides_reference(self)

    @property
    def is_held(self) -> bool:
        """Its ids tell answers that the phase hides, so teams get no example and can send nothing."""
        return bool(self.giveaway) and not self.was_live and self.is_hidden

    @property
    def giveaway_notice(self) -> str:
        """Organizers are told this if the ids tell answers that the phase hides."""
        if not (self.giveaway and self.is_hidden):
            return ""
        if self.was_live:
            cost = Message(
                "A team can score without listening, since the ids of this hidden test set tell its answers. "
                "The phase goes on, as it was live before this was checked."
            )
        else:
            cost = Message("The ids of this test set tell its answers, so a hidden phase takes no uploads with it.")
        return sentences(cost, from_wording(self.giveaway))

    @property
    def group_noun(self) -> str:
        return from_wording(self.grouping["noun"]) if self.grouping else ""

    @property
    def group_counts(self) -> dict[str, int]:
        """The keys are the subsets."""
        return self.grouping["counts"] if self.grouping else {}

    @property
    def what_is_drawn(self) -> dict[str, str]:
        """Returns the sentence that goes with every interval, by subset."""
        return {subset: what_is_drawn(count, self.group_noun) for subset, count in self.group_counts.items()}

    @property
    def what_is_drawn_in_slices(self) -> dict[str, dict[str, str]]:
        """Returns the same by subset, and then by the key of a slice."""
        return {
            subset: {key: what_is_drawn(count, self.group_noun) for key, count in counts.items()}
            for subset, counts in (self.grouping["slices"] if self.grouping else {}).items()
        }

    @property
    def stated_split(self) -> dict[str, object]:
        """Returns what a bundle must say to get the same split on another site."""
        if self.private_share and not self.keeps_sides:
            return {"private_share": self.private_share, "private_groups": [], "split_seed": self.split_seed}
        return {"private_share": None, "private_groups": self.private_groups}

    @property
    def listed_groups(self) -> list[str]:
        """Returns the private groups, if an organizer named them and they were not drawn."""
        return [] if self.private_share else self.private_groups

    def siblings(self) -> "models.QuerySet[Setup]":
        """Returns the phase's other setups that teams may have sent files for."""
        others = self.phase.setups.filter(status=Status.CHECKED, is_discarded=False).exclude(pk=self.pk)
        return others.filter(models.Q(version__lt=self.version) | models.Q(is_pending=False))

    def parse_options(self) -> Options:
        """Raises UsageError if the installed scorer has no such options."""
        scorer = self.phase.task.scorer
        if self.status == Status.CHECKED and self.task_version is not None:
            return scorer.restore_options(self.resolved_options, self.options, self.task_version)
        return scorer.parse_options(self.options)

    def signature_with(self, pins: Mapping[str, str]) -> str:
        return self.scorer.signature(self.parse_options().model_copy(update=pins))

    @property
    def stated_options(self) -> dict[str, object]:
        """Returns what gives the same options today: those that were stated, and any whose default has changed."""
        try:
            options = self.parse_options()
        except UsageError:
            return self.options
        stated = options.model_fields_set | set(self.options)
        return {name: value for name, value in options.model_dump(mode="json").items() if name in stated}

    def has_rules(self, options: Mapping[str, object], private_share: float | None, groups: Iterable[str]) -> bool:
        """Returns whether these options and this split are its own. Stating a default changes nothing."""
        try:
            has_options = (
                self.parse_options().model_dump() == self.phase.task.scorer.parse_options(options).model_dump()
            )
        except UsageError:
            has_options = self.stated_options == options
        stated = self.stated_split
        spellings = (self.private_share, self.listed_groups), (stated["private_share"], stated["private_groups"])
        return has_options and (private_share, sorted(groups)) in spellings

    def matches(
        self,
        sha256: str,
        options: Mapping[str, object],
        private_share: float | None,
        groups: Iterable[str],
        seed: str,
        program_hashes: tuple[str, str],
    ) -> bool:
        """Returns whether a new setup made of these would equal this one. An empty seed keeps the phase's."""
        has_seed = seed in ("", self.split_seed) or not private_share
        has_files = (self.reference_sha256, self.program_hashes) == (sha256, program_hashes)
        return has_files and has_seed and self.has_rules(options, private_share, groups)

    @property
    def is_current(self) -> bool:
        """The installed scorer gives the scores that the one that checked this setup gave."""
        try:
            scorer, options = self.scorer, self.parse_options()
        except UsageError:
            return False
        # A part that only one of them has is an option that was added or renamed, which moves no score.
        parts = signature_texts(scorer, options)
        has_same_parts = all(parts.get(name, text) == text for name, text in self.signature_parts.items())
        keys = {metric.key for metric in scorer.metrics(options)}
        has_its_metrics = all(description["key"] in keys for description in self.metric_descriptions)
        return self.task_version == scorer.version and has_same_parts and has_its_metrics

    @property
    def is_ahead(self) -> bool:
        """It needs a task, or a version of one, that this machine does not have yet."""
        try:
            return self.phase.task.scorer.version < (self.task_version or 0)
        except UsageError:
            return True

    @property
    def is_outdated(self) -> bool:
        """Its scorer has been replaced, so nothing more can be scored under it."""
        return self.status == Status.CHECKED and not self.is_current and not self.is_ahead


class Approval(models.Model):
    """An administrator has let the program with this hash run. The audit log says who, and when."""

    sha256 = models.CharField(max_length=64, unique=True)

    def __str__(self) -> str:
        return self.sha256


def signature_texts(scorer: AnyTask, options: Options) -> dict[str, str]:
    return {name: f"{value}" for name, value in scorer.signed(options).items()}
