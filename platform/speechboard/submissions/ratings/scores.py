"""From a phase's imports to each submission's score on each scale. Nothing of this is stored, so an undo is whole."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from cachetools import LRUCache, cached
from django.db.models import QuerySet

from speechboard.challenges.models import Phase, Setup
from speechboard.core.jobs import Status
from speechboard.submissions.evaluations import statistics
from speechboard.submissions.models import PackedClip, RatingImport
from speechboard.submissions.ratings.tables import Rating
from speechboard_scoring.messages import Message, counted, sentences
from speechboard_scoring.statistics.groups import groups_text, what_is_drawn
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ratings import NOBODY, Scale, mean_opinions
from speechboard_scoring.statistics.resampling import Draws, Interval, interval

# By scale, this has the number that each listener gave to each clip.
InForce = dict[str, dict[tuple[str, str], float]]


@dataclass(frozen=True)
class Rated:
    """The results of one scale. Values, draws and intervals are by submission."""

    metric: Metric
    values: dict[int, float]
    draws: dict[int, Draws]
    intervals: dict[int, Interval]
    clips: pd.Series  # It has each rated clip's mean, by submission and item.
    group_count: int
    what_is_drawn: str


def applied_imports(phase: Phase) -> QuerySet[RatingImport]:
    return phase.rating_imports.filter(state=RatingImport.State.APPLIED)


def in_force(tables: Iterable[Mapping[str, Sequence[Rating]]]) -> InForce:
    """A later table replaces what an earlier one said of the same clip and listener, as tools export all so far."""
    found: InForce = {}
    for table in tables:
        for key, ratings in table.items():
            found.setdefault(key, {}).update(((clip, listener), value) for clip, listener, value in ratings)
    return found


def packed_clips(phase: Phase) -> dict[str, PackedClip]:
    return {clip.name: clip for pack in phase.rating_packs.all() for clip in pack.clips}


def current_ratings(phase: Phase, setup: Setup) -> dict[str, Rated]:
    """They are hidden scores until the reveal, so only `Access` may ask. The result is shared."""
    if not phase.task.scales:
        return {}
    imports = tuple(applied_imports(phase).values_list("pk", "applied_at"))
    version = imports, phase.rating_packs.count(), repr(phase.task.scales)
    has_scores = bool(imports) and setup.evaluations.filter(status=Status.SCORED).exists()
    return _kept(phase, setup, version) if has_scores else {}


@cached(LRUCache(32), key=lambda phase, setup, version: (setup.pk, setup.created_at, version), lock=threading.Lock())
def _kept(phase: Phase, setup: Setup, version: tuple) -> dict[str, Rated]:
    imports = phase.rating_imports.filter(pk__in=[pk for pk, _ in version[0]])
    return rated_scales(phase, setup, in_force(each.ratings for each in imports), phase.task.rating_scales)


def rated_scales(phase: Phase, setup: Setup, ratings: InForce, scales: Iterable[Scale]) -> dict[str, Rated]:
    """Only the items that decide the ranking count, should a correction have changed them since the pack."""
    evaluation = setup.evaluations.filter(status=Status.SCORED).first()
    if evaluation is None:
        return {}
    rows = statistics.rows_of(evaluation, setup.final_subset)
    clips = pd.DataFrame(packed_clips(phase).values(), columns=["name", "system", "item", "is_answered"])
    clips = clips.merge(rows[["item", "group"]], on="item")
    found = {scale.key: _rated(scale, ratings.get(scale.key, {}), clips, setup.group_noun) for scale in scales}
    return {key: each for key, each in found.items() if each}


def _rated(scale: Scale, given: Mapping[tuple[str, str], float], clips: pd.DataFrame, noun: str) -> Rated | None:
    table = pd.DataFrame([(*key, value) for key, value in given.items()], columns=["name", "listener", "value"])
    table = table.merge(clips, on="name")
    if table.empty:
        return None
    # Leaving out a hard item must not pay.
    unanswered = clips[~clips["is_answered"] & clips["item"].isin(table["item"])]
    # A submission of which nobody has rated a clip yet has no score, unless it has no clip to rate.
    waiting = set(clips["system"][clips["is_answered"] & clips["item"].isin(table["item"])]) - set(table["system"])
    unanswered = unanswered[~unanswered["system"].isin(waiting)]
    opinions = mean_opinions(pd.concat([table, unanswered.assign(listener=NOBODY, value=scale.worst(table["value"]))]))
    groups, listeners = table["group"].nunique(), len(set(table["listener"]) - {NOBODY})
    drawn = what_is_drawn(groups, noun)
    if listeners:
        people = counted("{count} listener", "{count} listeners", listeners)
        drawn = Message(
            "Intervals are from resampling both {listeners} and {groups}.",
            listeners=people,
            groups=groups_text(groups, noun),
        )
    basis = Message(
        "The whole test has {count:,} ratings of {items:,} items.", count=len(table), items=table["item"].nunique()
    )
    return Rated(
        replace(scale.metric, description=sentences(scale.metric.description, basis)),
        opinions.values,
        opinions.draws,
        {submission: ends for submission, each in opinions.draws.items() if (ends := interval(each))},
        table.groupby(["system", "item"])["value"].mean(),
        groups,
        drawn,
    )
