from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import models

from speechboard.challenges.models.challenge import Challenge, Track
from speechboard_scoring.metrics import Metric
from speechboard_scoring.task import AnyTask, get_task, task_names


def kind_choices() -> list[tuple[str, str]]:
    return [(name, f"{name}: {get_task(name).title}") for name in task_names()]


class Task(models.Model):
    track = models.ForeignKey(Track, models.CASCADE, related_name="tasks")
    title = models.CharField(max_length=120)
    slug = models.SlugField()
    kind = models.CharField(max_length=40, choices=kind_choices)
    ranking_metric = models.CharField(max_length=40, blank=True, help_text="Leave empty for the kind's usual one.")
    # The kind's usual one when the first reference was checked, so that no later release changes who wins.
    usual_metric = models.CharField(max_length=40, default="", editable=False)

    class Meta:
        ordering = ["track_id", "id"]
        unique_together = [("track", "slug")]

    def __str__(self) -> str:
        return f"{self.track} / {self.title}"

    @property
    def challenge(self) -> Challenge:
        return self.track.challenge

    @property
    def scorer(self) -> AnyTask:
        return get_task(self.kind)

    @property
    def ranking_key(self) -> str:
        return self.ranking_metric or self.usual_metric or self.scorer.ranking_metric

    def metrics(self) -> list[Metric]:
        """Those of the default options. A setup has its own."""
        return self.ranking_first(self.scorer.metrics(self.scorer.parse_options({})))

    def ranking_first(self, metrics: Iterable[Metric]) -> list[Metric]:
        return sorted(metrics, key=lambda metric: metric.key != self.ranking_key)

    def clean(self) -> None:
        if self.kind not in task_names():
            return
        phases = self.phases.exclude(setups=None).select_related("active_setup") if self.pk else []
        if phases and not Task.objects.filter(pk=self.pk, kind=self.kind).exists():
            raise ValidationError({"kind": "This task has references of its present kind. Add a new task instead."})
        usable = [set(phase.active_setup.rankable) for phase in phases if phase.active_setup]
        choices = set.intersection(*usable) if usable else {m.key for m in self.metrics() if m.can_rank}
        if self.ranking_key not in choices:
            problem = f'This task cannot rank by "{self.ranking_key}". Choose from: {", ".join(sorted(choices))}.'
            raise ValidationError({"ranking_metric": problem})


class PublishedResult(models.Model):
    """A figure from a paper. It was not scored here, so it is never ranked."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="published_results")
    system = models.CharField(max_length=120)
    metrics = models.JSONField(
        default=dict, blank=True, help_text='Rates are fractions, as in {"tcpwer": 0.1624, "der": 0.1002}.'
    )
    slices = models.JSONField(
        default=dict,
        blank=True,
        help_text='For a task whose board has a heat map: the metrics of each column, as in {"S0": {"auroc": 0.81}}.',
    )
    source = models.CharField(max_length=200, help_text="The paper or repository, and the test set that it used.")
    url = models.URLField(blank=True)

    class Meta:
        ordering = ["id"]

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
            raise ValidationError({"slices": 'Write an object of objects, as in {"S0": {"auroc": 0.81}}.'})
        if self.slices and not self.task.scorer.board_slice:
            raise ValidationError({"slices": "This task's board is not broken down. Give the figures as metrics."})
        for values in self.slices.values():
            self._check_values("slices", values)
        if not self.metrics and not any(self.slices.values()):
            raise ValidationError({"metrics": "Give at least one figure."})

    def _check_values(self, field: str, values: object) -> None:
        known = {metric.key: metric for metric in self.task.metrics()}
        if not isinstance(values, dict):
            raise ValidationError({field: f"Write an object from metric to number. Metrics: {', '.join(known)}."})
        for key, value in values.items():
            if key not in known:
                raise ValidationError({field: f'There is no metric "{key}". Metrics: {", ".join(known)}.'})
            if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e9:
                raise ValidationError({field: f'"{key}" must be a number.'})
            if known[key].percent and value > 5:
                raise ValidationError({field: f'"{key}" is a fraction: write {value / 100:g} for {value:g}%.'})
