import uuid
from datetime import datetime

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, pgettext
from django.utils.translation import gettext_lazy as _

from speechboard.challenges.models.challenge import Challenge
from speechboard.challenges.models.setup import Setup
from speechboard.challenges.models.task import TrackTask
from speechboard.challenges.placeholders import is_synthetic
from speechboard.core.languages import Translatable
from speechboard_scoring.messages import joined, translated
from speechboard_scoring.statistics.categories import MEAN_RANK
from speechboard_scoring.statistics.metrics import Metric


class Feedback(models.TextChoices):
    FULL = "full", _("Full: all metrics, and the reference itself (for development data)")
    SCORES = "scores", _("Scores: metrics of the public subset only")
    NONE = "none", _("None: only that a submission was valid and was scored")


class PhaseQuerySet(models.QuerySet["Phase"]):
    def of(self, challenges: "models.QuerySet[Challenge] | list[Challenge]") -> "PhaseQuerySet":
        return self.filter(task__track__challenge__in=challenges).select_related(
            "task__track__challenge", "active_setup"
        )


class Phase(Translatable):
    class Counting(models.TextChoices):
        BEST = "best", _("The best visible score, or the latest where nothing is visible")
        LATEST = "latest", _("The latest")

    task = models.ForeignKey(TrackTask, models.CASCADE, verbose_name=_("task"), related_name="phases")
    title = models.CharField(_("title"), max_length=120)
    slug = models.SlugField(_("slug"))
    opens_at = models.DateTimeField(
        _("opens at"), null=True, blank=True, help_text=_("Empty: as soon as it has a reference.")
    )
    closes_at = models.DateTimeField(_("closes at"), null=True, blank=True, help_text=_("Empty: no deadline."))
    daily_quota = models.PositiveIntegerField(
        _("daily quota"), null=True, blank=True, help_text=_("For each team. Empty: no limit.")
    )
    total_quota = models.PositiveIntegerField(
        _("total quota"), null=True, blank=True, help_text=_("For each team. Empty: no limit.")
    )
    feedback = models.CharField(_("feedback"), max_length=10, choices=Feedback, default=Feedback.NONE)
    counting = models.CharField(_("submission that counts"), max_length=10, choices=Counting, default=Counting.BEST)
    reveal_at = models.DateTimeField(
        _("reveal at"),
        null=True,
        blank=True,
        help_text=_("It closes the phase for good. Final scores appear once the waiting uploads are scored."),
    )
    items_released = models.BooleanField(
        _("release items"), default=False, help_text=_("After the reveal, teams see their errors beside the reference.")
    )
    takes_late = models.BooleanField(
        _("late submissions"), default=False, help_text=_("After the reveal, keep taking uploads, and show them apart.")
    )
    is_benchmark = models.BooleanField(
        _("permanent benchmark"),
        default=False,
        help_text=_(
            "After the reveal, keep taking uploads, and rank them in a view beside the final results. "
            "It needs a daily quota. New teams can come only while registration is open."
        ),
    )
    participants_only = models.BooleanField(
        _("board for participants only"),
        default=False,
        help_text=_("Only approved teams and organizers see its board, also after the reveal."),
    )
    waits_for_ratings = models.BooleanField(
        _("wait for ratings"),
        default=False,
        help_text=_("The reveal closes the phase, but shows nothing until you say that all ratings are imported."),
    )
    # An organizer has said that all ratings are in, when the submissions that can count had this digest.
    rated_entries = models.CharField(max_length=64, default="", editable=False)
    overall_weight = models.FloatField(
        _("weight in the overall ranking"),
        default=0,
        validators=[MinValueValidator(0)],
        help_text=_("0 leaves it out."),
    )
    # This is later than `reveal_at` if uploads were still waiting then.
    revealed_at = models.DateTimeField(null=True, editable=False)
    # This is later than `revealed_at` if teams could still hand in a required system description then.
    final_at = models.DateTimeField(null=True, editable=False)
    reveal_announced = models.BooleanField(default=False, editable=False)
    revision = models.UUIDField(default=uuid.uuid4, editable=False)
    active_setup = models.OneToOneField(Setup, models.SET_NULL, null=True, editable=False, related_name="+")

    objects = PhaseQuerySet.as_manager()

    # They decide which submission of a team counts, so they cannot change once the reveal has begun.
    FIXED_BY_REVEAL = ("opens_at", "closes_at", "reveal_at", "feedback", "counting")

    TRANSLATED = ("title",)

    class Meta:
        ordering = ["task__track_id", "task_id", "id"]
        unique_together = [("task", "slug")]
        verbose_name = _("phase")
        verbose_name_plural = _("phases")

    def __str__(self) -> str:
        return f"{self.task} / {self.local.title}"

    def get_absolute_url(self) -> str:
        return reverse("board", args=[self.pk])

    @property
    def challenge(self) -> Challenge:
        return self.task.challenge

    @property
    def path(self) -> str:
        return f"{self.task.path}/{self.slug}"

    @property
    def file_stem(self) -> str:
        return self.path.replace("/", "-")

    @property
    def metrics(self) -> list[Metric]:
        """The ranking metric comes first."""
        return self.active_setup.metrics if self.active_setup else self.task.metrics()

    @property
    def ranking_key(self) -> str:
        return self.task.ranking_key or self.metrics[0].key

    @property
    def final_metric(self) -> Metric:
        """Returns what the final ranking is by. Under a rule, it need not be a metric of a single submission."""
        rule, metrics = self.task.rule, [*self.metrics, *(scale.metric for scale in self.task.rating_scales)]
        named = (metric for metric in metrics if metric.key in rule.ranking_keys)
        return MEAN_RANK if rule.has_several_metrics else next(named, metrics[0])

    @property
    def rule_warning(self) -> str:
        """Organizers are warned if the board would be revealed without a metric that the rule names."""
        rule, setup = self.task.rule, self.active_setup
        if setup is None or self.is_revealed:
            return ""
        scales = [scale.key for scale in self.task.rating_scales if scale.key in rule.keys]
        computed = {*setup.rankable, *(metric.key for metric in setup.metrics if not metric.can_rank)}
        if lacking := [key for key in rule.keys if key not in {*computed, *scales}]:
            problem = gettext(
                "The ranking rule names metrics that this phase does not compute, so they are left out: "
                "{metrics}. Its options may lack their models."
            )
            return problem.format(metrics=translated(joined(lacking)))
        if scales and self.awaits_reveal and not self.waits_for_ratings:
            return gettext(
                "The ranking rule names ratings, but the reveal does not wait for them. Tick “Wait for ratings”."
            )
        return ""

    @property
    def base_setup(self) -> Setup | None:
        """Changes build on this setup, so that none of them undoes a correction that is on its way."""
        return self.waiting_correction or self.active_setup or self.setups.filter(is_discarded=False).first()

    @property
    def waiting_correction(self) -> Setup | None:
        """Returns the organizers' newest setup that is neither switched to nor discarded, even if it was rejected."""
        return self.setups.filter(is_pending=True, upgrade_of=None).first() if self.active_setup_id else None

    @property
    def pending_upgrade(self) -> Setup | None:
        """Returns the copy of the active setup that was made for a corrected scorer."""
        return self.setups.filter(is_pending=True, upgrade_of__isnull=False).first()

    @property
    def deadline(self) -> datetime | None:
        return self.extended_deadline(None)

    def extended_deadline(self, extension: datetime | None) -> datetime | None:
        """No extension reaches past the reveal: nothing counts that was sent with the final scores in view."""
        closes_at = max(self.closes_at, extension) if self.closes_at and extension else self.closes_at
        return min(filter(None, [closes_at, self.reveal_at]), default=None)

    @property
    def has_real_reference(self) -> bool:
        return self.active_setup is not None and not is_synthetic(self.active_setup.reference_sha256)

    @property
    def is_ready(self) -> bool:
        """Teams can upload once it is ready. Organizers may also try a template's reference, or one whose ids tell."""
        return self.active_setup is not None and self.has_real_reference and not self.active_setup.is_held

    @property
    def opens_later(self) -> bool:
        return self.opens_at is not None and timezone.now() < self.opens_at

    @property
    def takes_uploads(self) -> bool:
        return self.state == "open" or (self.is_late(timezone.now()) and self.is_ready)

    def locked(self) -> "Phase":
        """Returns a fresh copy, which nobody else can change until the transaction ends."""
        return Phase.objects.select_for_update(no_key=True, of=["self"]).get(pk=self.pk)

    def is_late(self, moment: datetime) -> bool:
        return self.goes_on_after_reveal and self.reveal_at is not None and self.reveal_at < moment

    @property
    def goes_on_after_reveal(self) -> bool:
        return self.takes_late or self.is_benchmark

    @property
    def has_benchmark(self) -> bool:
        """A benchmark's scores are the final ones, so it appears with them."""
        return self.is_benchmark and self.is_revealed

    @property
    def warning(self) -> str:
        """Organizers are warned if teams see more than a hidden test set should show."""
        setup = self.active_setup or self.base_setup
        if setup is None or self.is_past_reveal:
            return ""
        if notice := setup.giveaway_notice:
            return translated(notice)
        if self.feedback == Feedback.SCORES and not setup.has_split:
            return gettext(
                "Teams see scores of the whole test set, so they can probe it for answers. "
                "Give this phase a private subset, or show no scores."
            )
        if self.feedback == Feedback.FULL and setup.has_split:
            return gettext(
                "Feedback is full, so teams see the reference of the public subset, and with it which groups are "
                "private. For a hidden test set, choose the feedback “scores”."
            )
        return ""

    @property
    def awaits_reveal(self) -> bool:
        has_split = bool(self.active_setup and self.active_setup.private_groups)
        return not self.is_revealed and (self.feedback != Feedback.FULL or has_split)

    @property
    def is_past_reveal(self) -> bool:
        """The phase is closed for good, though its results may still wait."""
        return self.reveal_at is not None and self.reveal_at <= timezone.now()

    @property
    def is_revealed(self) -> bool:
        return self.revealed_at is not None

    @property
    def is_final(self) -> bool:
        """Only an organizer's decision can still move its ranking. Whatever says "final" to anyone asks this."""
        return self.final_at is not None

    @property
    def has_released_items(self) -> bool:
        """`items_released` takes effect only with the reveal."""
        return self.is_revealed and self.items_released

    def hides_reference(self, setup: Setup) -> bool:
        """Returns whether teams would see less than all of that setup's reference."""
        return not self.has_released_items and (self.feedback != Feedback.FULL or setup.has_split)

    def shows_program_output(self, setup: Setup) -> bool:
        """What a program says has seen all of the reference, which may since have been replaced by one to be shown."""
        active = self.active_setup
        if active is None or active.reference_sha256 != setup.reference_sha256:
            return False
        return self.feedback == Feedback.FULL and not (active.has_split or setup.has_split)

    @property
    def shares_example(self) -> bool:
        """A program's example is its organizer's own. It often holds the answers of the reference that it came with."""
        setup = self.active_setup
        if setup is None or not setup.program_key:
            return setup is not None
        if not self.shows_program_output(setup):
            return False
        came_with = self.setups.filter(example_key=setup.example_key).values_list("reference_sha256", flat=True).last()
        is_same_file = models.Q(example_sha256=setup.example_sha256) | models.Q(reference_sha256=setup.example_sha256)
        elsewhere = Setup.objects.filter(is_same_file).exclude(phase=self)
        return came_with == setup.reference_sha256 and not any(other.is_hidden for other in elsewhere)

    @property
    def results_wait(self) -> bool:
        return self.is_past_reveal and not self.is_revealed

    @property
    def state(self) -> str:
        if self.deadline and self.deadline < timezone.now():
            return "closed"
        return "upcoming" if not self.is_ready or self.opens_later else "open"

    @property
    def shown_state(self) -> str:
        return {
            "upcoming": pgettext("state of a phase", "upcoming"),
            "open": pgettext("state of a phase", "open"),
            "closed": pgettext("state of a phase", "closed"),
        }[self.state]

    def clean(self) -> None:
        if self.opens_at and self.closes_at and self.closes_at <= self.opens_at:
            raise ValidationError({"closes_at": gettext("A phase must close after it opens.")})
        if self.reveal_at and self.closes_at and self.reveal_at < self.closes_at:
            raise ValidationError({"reveal_at": gettext("Reveal the scores at the deadline or after it.")})
        if self.reveal_at and self.opens_at and self.reveal_at <= self.opens_at:
            raise ValidationError({"reveal_at": gettext("Reveal the scores after the phase has opened.")})
        if self.is_benchmark and self.daily_quota is None:
            problem = gettext("A permanent benchmark needs a daily quota, since its scores are those of the test set.")
            raise ValidationError({"daily_quota": problem})
        if self.waits_for_ratings and hasattr(self, "task") and not self.task.scorer.can_be_rated:
            raise ValidationError({"waits_for_ratings": gettext("This kind of task takes no ratings.")})
        if stored := Phase.objects.filter(pk=self.pk).first():
            self._check_change_from(stored)

    def _check_change_from(self, stored: "Phase") -> None:
        changed = [name for name in self.FIXED_BY_REVEAL if getattr(self, name) != getattr(stored, name)]
        if stored.is_past_reveal and changed:
            raise ValidationError(dict.fromkeys(changed, gettext("A reveal is final, so this can no longer change.")))
        if self.reveal_at and "reveal_at" in changed:
            cut = self.allowances.filter(closes_at__gt=self.reveal_at).order_by("-closes_at").first()
            if cut and cut.closes_at:
                problem = gettext('The team "{team}" may submit until {time}. Reveal later, or shorten its extension.')
                time = self.challenge.time_text(cut.closes_at)
                raise ValidationError({"reveal_at": problem.format(team=cut.team, time=time)})
