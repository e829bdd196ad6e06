"""Finds the earlier submission that a later one resembles, and judges whether honest systems could be so alike.

Good systems agree where they are right, so only equal errors are evidence. Hard items make honest systems share many
errors too, and how many depends on the task. So each pair is held against the other teams of the same test set.
"""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from speechboard_scoring.statistics.fingerprints import MAX_ERRORS, Fingerprint
from speechboard_scoring.statistics.metrics import Floats
from speechboard_scoring.statistics.slicing import Places

# A pair has two shares of equal errors. Changing a few answers at random adds errors, which lowers only one of them.
MIN_SHARES = np.array([0.5, 0.8])
# Each must also cover this much of the way to 100% from the share that the other teams lead one to expect.
MIN_LEADS = np.array([0.1, 0.75])
EXPECTED_QUANTILE = 0.75
MIN_EXPECTED_SHARE = 0.25  # With a handful of errors, the other teams' share is often 0 by chance.
ASSUMED_SHARE = 0.5  # It counts as one more team, so that the first two teams have something to be held against.
MAX_CHANCE_PAIRS = 0.2  # So many honest pairs of a phase may be expected to share as many errors.
# For the same answers the bound is on teams, and loose: a team that has all these errors seldom has no other.
MAX_CHANCE_TEAMS = 3
ALWAYS_ENOUGH_ERRORS = 30
KNOWN_CLOSENESS = 0.9  # A submission as close as this to the baseline or the example is taken for it.
MIN_COMMON_CHANGES = 5  # That holds unless the pair departs from it in the same way, in so many errors.
RING_CLOSENESS = 0.95  # A third team as close as this may have the same file, and does not show what is usual.


class Verdict(StrEnum):
    SAME = "same"
    NEAR = "near"
    # The others explain why two submissions are alike.
    EXAMPLE = "example"
    BASELINE = "baseline"
    BLANK = "blank"
    CHANCE = "chance"


class Entry(NamedTuple):
    fingerprint: Fingerprint
    team: int
    known_as: Verdict | None = None  # It is set for the example and the baselines, which belong to no team.


class Match(NamedTuple):
    earlier: int  # This is its place among the entries.
    verdict: Verdict
    equal_errors: int
    earlier_errors: int
    later_errors: int
    is_sample: bool
    usual_share: float | None  # This is the median share that other teams have of the earlier one's errors.


class _Overlap(NamedTuple):
    """How one entry compares with each of all. The counts are within the sample that both have kept."""

    is_same: np.ndarray
    equal: Places
    own_errors: Places
    their_errors: Places

    @property
    def own_share(self) -> Floats:
        return self.equal / np.maximum(self.own_errors, 1)

    @property
    def shares(self) -> Floats:
        """Returns the lower and the higher share of each pair."""
        return np.sort(np.column_stack([self.own_share, self.equal / np.maximum(self.their_errors, 1)]))

    @property
    def closeness(self) -> Floats:
        return np.where(self.is_same, 2, 2 * self.equal / np.maximum(self.own_errors + self.their_errors, 1))

    @property
    def is_alike(self) -> np.ndarray:
        return self.is_same | (self.shares >= MIN_SHARES).all(axis=1)


class Field:
    """All entries of one test set, in the order in which they were sent."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        prints = [entry.fingerprint for entry in entries]
        self._teams = np.array([entry.team for entry in entries])
        self._is_known = np.array([entry.known_as is not None for entry in entries])
        self._digests = np.unique([each.digest for each in prints], return_inverse=True)[1]
        is_anyones = np.isin(self._digests, self._digests[self._is_known]) | [each.is_blank for each in prints]
        self._is_own_work = ~is_anyones
        self._is_sample = np.array([len(each.errors) == MAX_ERRORS for each in prints])
        self._limits = np.array(
            [each.errors[-1] if len(each.errors) == MAX_ERRORS else 2**64 - 1 for each in prints], np.uint64
        )
        # All errors are sorted by their hashes, so the entries that share one lie side by side.
        errors = np.concatenate([each.errors for each in prints])
        order = errors.argsort()
        self._errors = errors[order]
        self._counts = np.array([len(each.errors) for each in prints])
        self._owners = np.repeat(np.arange(len(prints), dtype=np.int32), self._counts)[order]
        self.team_count = len(set(self._teams[~self._is_known].tolist()))

    def match(self, later: int) -> Match | None:
        """Returns None unless another team was the first to send something like it."""
        overlap = self._overlap(later)
        is_candidate = overlap.is_alike & ~self._is_known & (np.arange(len(self._entries)) < later)
        is_own = self._teams == self._teams[later]
        if self._is_known[later] or not (is_candidate & ~is_own).any():
            return None
        earlier = int(np.where(is_candidate & ~is_own, overlap.closeness, -1).argmax())
        # A team that sends its own work again must not seem to follow whoever copied it in between.
        as_alike = overlap.is_same if overlap.is_same[earlier] else overlap.is_alike
        if (as_alike & is_own)[:earlier].any():
            return None
        overlaps = self._overlap(earlier), overlap
        others = [self._others_shares(each, earlier, later) for each in overlaps]
        expected = np.array(list(map(self._expected_share, overlaps, others)))
        counts = int(overlap.equal[earlier]), int(overlap.their_errors[earlier]), int(overlap.own_errors[earlier])
        is_same = bool(overlap.is_same[earlier])
        verdict = self._explanation(later, overlap, earlier)
        if verdict is None:
            verdict = self._verdict(later, is_same, counts, expected)
        elif verdict != self._explanation(earlier, overlaps[0], later):
            return None  # The earlier one is a system of its own, which merely resembles the known one.
        if verdict is None:
            return None
        is_sample = bool(self._is_sample[[earlier, later]].any())
        return Match(earlier, verdict, *counts, is_sample, float(np.median(others[0])) if len(others[0]) else None)

    def _overlap(self, place: int) -> _Overlap:
        own, size = self._entries[place].fingerprint.errors, len(self._entries)
        spans = zip(self._errors.searchsorted(own), self._errors.searchsorted(own, "right"), strict=True)
        sharing = np.concatenate([self._owners[:0], *(self._owners[begin:end] for begin, end in spans)])
        theirs = self._counts
        if self._is_sample[place]:
            theirs = np.bincount(self._owners[: self._errors.searchsorted(own[-1], "right")], minlength=size)
        is_same = self._digests == self._digests[place]
        return _Overlap(is_same, np.bincount(sharing, minlength=size), own.searchsorted(self._limits, "right"), theirs)

    def _explanation(self, place: int, overlap: _Overlap, other: int) -> Verdict | None:
        closeness = np.where(self._is_known, overlap.closeness, 0)
        known, differences = int(closeness.argmax()), overlap.own_errors + overlap.their_errors - 2 * overlap.equal
        if closeness[known] >= KNOWN_CLOSENESS and differences[known] < 2 * differences[other] + MIN_COMMON_CHANGES:
            return self._entries[known].known_as
        return Verdict.BLANK if self._entries[place].fingerprint.is_blank else None

    def _others_shares(self, overlap: _Overlap, earlier: int, later: int) -> Floats:
        """Returns, for each further team, the share of an entry's errors that its closest submission has."""
        closeness, is_pair = overlap.closeness, np.isin(self._teams, self._teams[[earlier, later]])
        others = np.flatnonzero(self._is_own_work & ~is_pair & (closeness < RING_CLOSENESS))
        closest_first = others[np.argsort(-closeness[others], kind="stable")]
        return overlap.own_share[closest_first[np.unique(self._teams[closest_first], return_index=True)[1]]]

    def _expected_share(self, overlap: _Overlap, others: Floats) -> float:
        of_teams = np.quantile([*others, ASSUMED_SHARE], EXPECTED_QUANTILE)
        # Two teams that build on the baseline both keep many of its errors.
        return float(max(of_teams, overlap.shares[self._is_known, 0].max(initial=MIN_EXPECTED_SHARE)))

    def _verdict(self, later: int, is_same: bool, counts: tuple[int, int, int], expected: Floats) -> Verdict | None:
        equal, *errors = counts
        if is_same:
            is_telling = equal >= ALWAYS_ENOUGH_ERRORS or not self._entries[later].fingerprint.can_coincide
            is_unlikely = equal > 0 and self.team_count * expected[0] ** equal <= MAX_CHANCE_TEAMS
            return Verdict.SAME if is_telling or is_unlikely else Verdict.CHANCE
        most_first = np.argsort(errors, kind="stable")[::-1]
        wrong, expected = np.array(errors)[most_first], expected[most_first]
        stands_out = (equal / wrong >= expected + MIN_LEADS * (1 - expected)).all()
        chance_pairs = math.comb(self.team_count, 2) * bdtrc(equal - 1, wrong, expected).min()
        return Verdict.NEAR if stands_out and chance_pairs <= MAX_CHANCE_PAIRS else None
