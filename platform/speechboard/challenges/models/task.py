from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from speechboard.challenges.models.challenge import Challenge, Track
from speechboard.core.languages import Translatable
from speechboard_scoring.messages import joined, translated
from speechboard_scoring.options import UsageError
from speechboard_scoring.statistics.categories import MEAN_RANK, Category, RankingRule
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ratings import Scale
from speechboard_scoring.task import AnyTask, get_task, task_names
from speechboard_scoring.tasks.program import ProgramTask

# An organizer gives a setup these files. Its fields, its form and a bundle's keys are named after them.
UPLOADS = ("reference", "program", "example")
_OTHER_COLUMNS = ("rank", "team", "system", "role", "subset", "slice", "phase", "submission", "status", "signature")


def kind_choices() -> list[tuple[str, str]]:
    return [(name, f"{name}: {translated(get_task(name).title)}") for name in task_names()]


class TrackTask(Translatable):
    """A task as one track offers it: one of the library's kinds, with a title and a ranking metric."""

    track = models.ForeignKey(Track, models.CASCADE, verbose_name=_("track"), related_name="tasks")
    title = models.CharField(_("title"), max_length=120)
    slug = models.SlugField(_("slug"))
    kind = models.CharField(_("kind"), max_length=40, choices=kind_choices)
    ranking_metric = models.CharField(
        _("ranking metric"), max_length=40, blank=True, help_text=_("Leave empty for the kind's usual one.")
    )
    ranking = models.JSONField(_("ranking by several metrics"), default=dict, blank=True)  # It is a `RankingRule`.
    scales = models.JSONField(_("scales of ratings"), default=list, blank=True)  # Each is a `Scale`.
    description_due_at = models.DateTimeField(
        _("system descriptions are due"),
        null=True,
        blank=True,
        help_text=_(
            "Teams can hand one in if this is set, or if the challenge requires one. Ranks stay provisional while a "
            "required one is not yet due. Empty: one that comes after the reveal counts once you accept it."
        ),
    )
    # The kind ranked by this when the first reference was checked. A later release must not change who wins.
    usual_metric = models.CharField(max_length=40, default="", editable=False)

    TRANSLATED = ("title",)

    # An import gives the options of the phases that it is about to add, as these can bring metrics of their own.
    coming_options: Sequence[Mapping[str, object]] = ()

    class Meta:
        db_table = "challenges_task"
        ordering = ["track_id", "id"]
        unique_together = [("track", "slug")]
        verbose_name = _("task")
        verbose_name_plural = _("tasks")

    def __str__(self) -> str:
        return f"{self.track} / {self.local.title}"

    @property
    def challenge(self) -> Challenge:
        return self.track.challenge

    @property
    def path(self) -> str:
        return f"{self.track.slug}/{self.slug}"

    @property
    def title_in_track(self) -> str:
        return f"{self.track.local.title} / {self.local.title}"

    @property
    def scorer(self) -> AnyTask:
        return get_task(self.kind)

    @property
    def takes_program(self) -> bool:
        return self.kind == ProgramTask.name

    @property
    def uploads(self) -> tuple[str, ...]:
        return UPLOADS if self.takes_program else UPLOADS[:1]

    @property
    def stated_key(self) -> str:
        """A scale is no metric of a setup, so the usual one stands in for it wherever there are no ratings."""
        return self.usual_metric if self._ranks_by_scale else self.ranking_metric or self.usual_metric

    @property
    def _ranks_by_scale(self) -> bool:
        return any(scale["key"] == self.ranking_metric for scale in self.scales)

    @property
    def rating_scales(self) -> list[Scale]:
        return list(map(Scale.model_validate, self.scales))

    @property
    def rule(self) -> RankingRule:
        rule = RankingRule.model_validate(self.ranking)
        if self._ranks_by_scale and not rule.categories:
            alone = Category(title=self.ranking_metric, metrics=[self.ranking_metric])
            return rule.model_copy(update={"categories": [alone]})
        return rule

    @property
    def ranking_key(self) -> str:
        """It is empty where each setup's program says which metric ranks. `Phase.ranking_key` never is."""
        return self.stated_key or self.scorer.ranking_metric

    @property
    def takes_descriptions(self) -> bool:
        return self.challenge.requires_description or self.description_due_at is not None

    def metrics(self) -> list[Metric]:
        """Returns the metrics under the default options. A setup has its own."""
        if declared := self._metrics_of_programs():
            return declared
        return self.ranking_first(self.scorer.metrics(self.scorer.parse_options({})))

    def possible_metrics(self) -> list[Metric]:
        """Returns the metrics that any of its phases has or may get, apart from the scales."""
        phases = self.phases.exclude(active_setup=None).select_related("active_setup") if self.pk else []
        found = [*self.metrics(), *(metric for phase in phases for metric in phase.metrics)]
        for options in self.coming_options:
            with suppress(UsageError):  # The import reports that under the phase.
                found += self.scorer.metrics(self.scorer.parse_options(options))
        return list({metric.key: metric for metric in found}.values())

    def _metrics_of_programs(self) -> list[Metric]:
        phases = self.phases.exclude(active_setup=None) if self.pk and self.takes_program else []
        return list({metric.key: metric for phase in phases for metric in phase.metrics}.values())

    @property
    def knows_its_metrics(self) -> bool:
        """A program's are known once it has been tried. A template's program is yet to be replaced."""
        if not self.takes_program:
            return True
        return bool(self.pk) and any(phase.has_real_reference for phase in self.phases.all())

    def ranking_first(self, metrics: Iterable[Metric]) -> list[Metric]:
        listed = list(metrics)
        ranking = self.ranking_key or next((metric.key for metric in listed if metric.can_rank), "")
        return sorted(listed, key=lambda metric: metric.key != ranking)

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        """Django would only say that a kind which is not installed is not a valid choice."""
        if self.kind and "kind" not in (exclude or ()):
            try:
                get_task(self.kind)
            except UsageError as error:
                raise ValidationError({"kind": translated(error)}) from None
        super().clean_fields(exclude)
        if self.kind in task_names():
            for name, find_problem in {"scales": self._problem_of_scales, "ranking": self._problem_of_rule}.items():
                if name not in (exclude or ()) and getattr(self, name) and (problem := find_problem()):
                    raise ValidationError({name: translated(problem)})

    def _problem_of_scales(self) -> str:
        if not self.scorer.can_be_rated:
            return gettext("This kind of task takes no ratings.")
        taken = self.taken_keys()
        for scale in self.rating_scales:
            if scale.key in taken or scale.key.startswith("rank_"):
                return gettext('The key "{key}" is taken. Give the scale another one.').format(key=scale.key)
            taken.add(scale.key)
        return ""

    def taken_keys(self) -> set[str]:
        """A scale cannot have these keys, which name other columns of a board's or a challenge's tables."""
        return {*(metric.key for metric in self.possible_metrics()), MEAN_RANK.key, *_OTHER_COLUMNS}

    def _problem_of_rule(self) -> str:
        metrics = [*self.possible_metrics(), *(scale.metric for scale in self.rating_scales)]
        return self.rule.problem(metrics) if self.knows_its_metrics else ""

    def clean(self) -> None:
        if self.kind not in task_names():
            return
        phases = self.phases.exclude(setups=None).select_related("active_setup") if self.pk else []
        if phases and not TrackTask.objects.filter(pk=self.pk, kind=self.kind).exists():
            raise ValidationError(
                {"kind": gettext("This task has references of its present kind. Add a new task instead.")}
            )
        setups = [phase.active_setup for phase in phases if phase.active_setup]
        usable = [{metric.key for metric in each.metrics if metric.can_rank} & set(each.rankable) for each in setups]
        choices = set.intersection(*usable) if usable else {m.key for m in self.possible_metrics() if m.can_rank}
        is_checked = self.knows_its_metrics and not self._ranks_by_scale
        if self.ranking_key and is_checked and self.ranking_key not in choices:
            problem = gettext('This task cannot rank by "{metric}". Choose from: {choices}.')
            listed = translated(joined(sorted(choices)))
            raise ValidationError({"ranking_metric": problem.format(metric=self.ranking_key, choices=listed)})


class PublishedResult(models.Model):
    """A figure from a paper. It was not scored here, so it is never ranked."""

    task = models.ForeignKey(TrackTask, models.CASCADE, related_name="published_results")
    system = models.CharField(_("system"), max_length=120)
    metrics = models.JSONField(
        _("metrics"),
        default=dict,
        blank=True,
        help_text=_('Rates are fractions, as in {"tcpwer": 0.1624, "der": 0.1002}.'),
    )
    slices = models.JSONField(
        _("slices"),
        default=dict,
        blank=True,
        help_text=_(
            'For a task whose board has a heat map: the metrics of each column, as in {"S0": {"auroc": 0.81}}.'
        ),
    )
    source = models.CharField(
        pgettext_lazy("paper", "source"),
        max_length=200,
        help_text=_("The paper or repository, and the test set that it used."),
    )
    url = models.URLField(_("url"), blank=True)

    class Meta:
        ordering = ["id"]
        verbose_name = _("published result")
        verbose_name_plural = _("published results")

    def __str__(self) -> str:
        return self.system

    def clean(self) -> None:
        if not hasattr(self, "task") or self.task.kind not in task_names():
            return
        # An empty box of the admin gives None.
        self.metrics = {} if self.metrics is None else self.metrics
        self.slices = {} if self.slices is None else self.slices
        self._check_values("metrics", self.metrics)
        if not isinstance(self.slices, dict):
            raise ValidationError({"slices": gettext('Write an object of objects, as in {"S0": {"auroc": 0.81}}.')})
        if not self.task.scorer.board_slice and not all(": " in key for key in self.slices):
            problem = gettext(
                'This task\'s board is not broken down, except by attributes, as in "scenario: home". '
                "Give other figures as metrics."
            )
            raise ValidationError({"slices": problem})
        for values in self.slices.values():
            self._check_values("slices", values)
        if not self.metrics and not any(self.slices.values()):
            raise ValidationError({"metrics": gettext("Give at least one figure.")})

    def _check_values(self, field: str, values: object) -> None:
        known = {metric.key: metric for metric in self.task.metrics()}
        listed = translated(joined(known))
        if not isinstance(values, dict):
            problem = gettext("Write an object from metric to number. Metrics: {metrics}.")
            raise ValidationError({field: problem.format(metrics=listed)})
        for key, value in values.items():
            if key not in known and self.task.knows_its_metrics:
                problem = gettext('There is no metric "{key}". Metrics: {metrics}.')
                raise ValidationError({field: problem.format(key=key, metrics=listed)})
            if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e9:
                raise ValidationError({field: gettext('"{key}" must be a number.').format(key=key)})
            if key in known and known[key].percent and value > 5:
                problem = gettext('"{key}" is a fraction: write {fraction} for {percentage}.')
                figures = {"fraction": f"{value / 100:g}", "percentage": f"{value:g}%"}
                raise ValidationError({field: problem.format(key=key, **figures)})
