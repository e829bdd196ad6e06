"""The task form's tables for a ranking rule and for scales. Each is one field, whose value is JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from pydantic import TypeAdapter, ValidationError

from speechboard_scoring.messages import translated
from speechboard_scoring.options import explain_faults
from speechboard_scoring.statistics.categories import MAX_CATEGORIES, RankingRule
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ratings import Scale

MAX_ROWS = 50


class _RowsWidget(forms.Widget):
    """Each save offers empty rows again, so the page needs no script."""

    template = ""

    def context(self, value: Any) -> dict[str, Any]:
        raise NotImplementedError

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        context = self.context(json.loads(value or "null")) | {"name": name, "id": (attrs or {}).get("id", name)}
        return mark_safe(render_to_string(self.template, context))

    def id_for_label(self, id_: str) -> str:
        return ""

    def value_omitted_from_data(self, data: Mapping[str, Any], files: Any, name: str) -> bool:
        return f"{name}-shown" not in data


def _filled_rows(data: Any, prefix: str, fields: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields each row's prefix, and those of its fields that are not empty."""
    for row in (f"{prefix}-{number}" for number in range(MAX_ROWS)):
        yield row, {field: text for field in fields if (text := data.get(f"{row}-{field}", "").strip())}


class RuleWidget(_RowsWidget):
    template = "admin/_rule.html"
    metrics: Sequence[Metric] = ()

    def context(self, value: Any) -> dict[str, Any]:
        rule = value or {}
        categories, thresholds = rule.get("categories", []), rule.get("thresholds", [])
        # A metric that the task has lost, or does not know yet, stays until an organizer takes it out.
        named = [*(key for each in categories for key in each.get("metrics", [])), rule.get("tie_break")]
        labels = {metric.key: translated(metric.label) for metric in self.metrics}
        rankable = {metric.key: labels[metric.key] for metric in self.metrics if metric.can_rank}
        blank_count = min(max(2, 4 - len(categories)), MAX_CATEGORIES - len(categories))
        return {
            "rule": rule,
            "categories": [*categories, *[{}] * blank_count],
            "thresholds": [*thresholds, {}],
            "rankable": rankable | {key: key for key in named if key and key not in rankable},
            "labels": labels | {key: key for each in thresholds if (key := each.get("metric")) and key not in labels},
        }

    def value_from_datadict(self, data: Any, files: Any, name: str) -> str | None:
        if self.value_omitted_from_data(data, files, name):
            return None
        categories = [
            fields | {"metrics": data.getlist(f"{row}-metrics")}
            for row, fields in _filled_rows(data, f"{name}-category", ("title", "weight"))
            if "title" in fields or data.getlist(f"{row}-metrics")
        ]
        limits = _filled_rows(data, f"{name}-threshold", ("metric", "at_least", "at_most"))
        rule = {
            "categories": categories,
            "ties": data.get(f"{name}-ties", "1224"),
            "tie_break": data.get(f"{name}-tie_break", ""),
            "baselines": f"{name}-baselines" in data,
            "thresholds": [fields for _row, fields in limits if fields],
        }
        return json.dumps(rule)


class ScalesWidget(_RowsWidget):
    template = "admin/_scales.html"

    def context(self, value: Any) -> dict[str, Any]:
        return {"scales": [*(value or []), {}, {}]}

    def value_from_datadict(self, data: Any, files: Any, name: str) -> str | None:
        if self.value_omitted_from_data(data, files, name):
            return None
        rows = _filled_rows(data, name, ("key", "title", "lowest", "highest", "better"))
        return json.dumps([fields for _row, fields in rows if fields.keys() - {"better"}])


class _CheckedField(forms.JSONField):
    def stored(self, value: Any) -> Any:
        raise NotImplementedError

    def to_python(self, value: Any) -> Any:
        parsed = super().to_python(value)
        try:
            return None if parsed is None else self.stored(parsed)
        except ValidationError as error:
            raise forms.ValidationError(self.explain(error)) from None

    def explain(self, error: ValidationError) -> str:
        return translated(explain_faults(error))

    def has_changed(self, initial: Any, data: Any) -> bool:
        try:
            return (
                not self.disabled
                and data is not None
                and (self.to_python(data) or None) != (self.to_python(initial) or None)
            )
        except forms.ValidationError:
            return True


class RuleField(_CheckedField):
    widget = RuleWidget

    def stored(self, value: Any) -> Any:
        return RankingRule.model_validate(value).stored()

    def explain(self, error: ValidationError) -> str:
        fields = {problem["loc"][-1] for problem in error.errors() if problem["loc"]}
        if fields & {"title", "metrics"}:
            return _("Each category needs a title and at least one metric. To remove one, clear both.")
        if "metric" in fields:
            return _("Choose the metric of each threshold. To remove one, clear its limits too.")
        return super().explain(error)


class ScalesField(_CheckedField):
    widget = ScalesWidget

    def stored(self, value: Any) -> Any:
        return [scale.stored() for scale in TypeAdapter(list[Scale]).validate_python(value)]

    def explain(self, error: ValidationError) -> str:
        if any(problem["loc"][-1] in ("key", "title") for problem in error.errors()):
            return _(
                "Each scale needs a title, and a key of letters, digits and underscores. To remove one, clear its row."
            )
        return super().explain(error)
