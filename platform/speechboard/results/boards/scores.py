"""What a setup's scored evaluations hold.

They never change, so a process keeps what it has read, and a new score costs one new row.
"""

import threading
from collections.abc import Collection
from contextlib import suppress

import numpy as np
from cachetools import LRUCache
from django.db.models import QuerySet, Value
from django.db.models.fields.json import KeyTransform
from numpy.typing import NDArray

from speechboard.challenges.models import Setup
from speechboard.core.jobs import Status
from speechboard.submissions.models import Evaluation
from speechboard.teams.models import Team

RECENT = 900  # New scores are looked for among so many of the newest rows, before all are read again.

_SHOWN = ("submission", "setup", "status", "metrics", "slices", "intervals", "draws_key")


# The time is in seconds, and a value that is missing is NaN.
SCORE = np.dtype(
    [("received", float), ("submission", int), ("evaluation", int), ("team", int), ("is_late", bool), ("value", float)]
)
Scores = NDArray[np.void]

_Key = tuple[object, ...]
_scores: LRUCache[_Key, Scores] = LRUCache(1_000_000, getsizeof=lambda scores: len(scores) + 1)
_shown: LRUCache[_Key, dict[int, Evaluation]] = LRUCache(12_000, getsizeof=lambda rows: len(rows) + 1)
_lock = threading.Lock()


def scores_of(setup: Setup | None, metric_key: str, subset: str | None, team: Team | None = None) -> Scores:
    """Returns scores in the order of receipt, all 0 without a subset. The array is shared, and must not be changed."""
    if setup is None:
        return np.empty(0, SCORE)
    scored = Evaluation.objects.filter(setup=setup, status=Status.SCORED).order_by()
    if team:
        return _in_order(_read(scored.filter(submission__team=team), metric_key, subset))
    key = setup.pk, setup.created_at, metric_key, subset
    with _lock:
        scores = _scores.get(key, np.empty(0, SCORE))
    if (count := scored.count()) == len(scores):
        return scores
    recent = np.array(scored.order_by("-pk").values_list("pk", flat=True)[:RECENT])
    new = recent[~np.isin(recent, scores["evaluation"])].tolist()
    if len(scores) + len(new) == count:
        scores = _in_order(np.concatenate([scores, _read(Evaluation.objects.filter(pk__in=new), metric_key, subset)]))
    else:
        scores = _in_order(_read(scored, metric_key, subset))
    with _lock, suppress(ValueError):  # An entry that is larger than the whole cache is not kept.
        _scores[key] = scores
    return scores


def shown_evaluations(setup: Setup, ids: Collection[int], is_benchmark: bool) -> dict[int, Evaluation]:
    """Returns them by id, with the fields that a board shows. They are shared, and must not be changed."""
    key = setup.pk, setup.created_at, is_benchmark
    with _lock:
        known = _shown.get(key, {})
    new = Evaluation.objects.only(*_SHOWN).in_bulk([pk for pk in ids if pk not in known])
    for evaluation in new.values():
        evaluation.setup = setup  # A setup lists the whole private subset, so it is not fetched with each row.
    evaluations = {pk: known.get(pk) or new[pk] for pk in ids}
    with _lock, suppress(ValueError):
        _shown[key] = evaluations
    return evaluations


def _read(evaluations: QuerySet[Evaluation], metric_key: str, subset: str | None) -> Scores:
    value = KeyTransform(metric_key, KeyTransform(subset, "metrics")) if subset else Value(0)
    fields = ("submission__received_at", "submission_id", "pk", "submission__team_id", "submission__is_late")
    return np.array([(moment.timestamp(), *rest) for moment, *rest in evaluations.values_list(*fields, value)], SCORE)


def _in_order(scores: Scores) -> Scores:
    return scores.take(np.lexsort([scores["submission"], scores["received"]]))
