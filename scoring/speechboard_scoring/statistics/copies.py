"""Finds the earlier submission that a later one resembles, and judges whether honest systems could be so alike.

Good systems agree where they are right, so only equal errors are evidence. Hard items make honest systems share many
errors too, and how many depends on the task. So each pair is held against the other teams of the same test set.
"""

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
# Each must also cover this much of the way from what is usual among the other teams to 100%.
MIN_LEADS = np.array([0.3, 0.7])
USUAL_QUANTILE = 0.75
ASSUMED_SHARE = 0.5  # It counts as one more team, so that the first two teams have something to be held against.
# These bound how many honest pairs of a phase may be expected to look so alike by chance.
MAX_CHANCE_NEAR, MAX_CHANCE_SAME = 0.02, 0.5
ALWAYS_ENOUGH_ERRORS = 30
KNOWN_CLOSENESS = 0.9  # A submission as close as this to the baseline or the example is taken for it.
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
    known_as: Verdict | None = None  # It is set for what anyone could send, which belongs to no team.


class Match(NamedTuple):
    earlier: int  # This is its place among the entries.
    verdict: Verdict
    equal_errors: int
    earlier_errors: int
    later_errors: int
    is_sample: bool
    usual_share: float | None  # The other teams make about so many of the earlier one's errors.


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
        if (is_candidate & is_own)[:earlier].any() and not self._is_closer(overlap, earlier, is_own):
            return None
        overlaps = self._overlap(earlier), overlap
        (of_earlier, has_others), (of_later, _) = (self._usual_share(each, earlier, later) for each in overlaps)
        counts = int(overlap.equal[earlier]), int(overlap.their_errors[earlier]), int(overlap.own_errors[earlier])
        is_same = bool(overlap.is_same[earlier])
        verdict = self._explanation(later, overlap) or self._verdict(later, is_same, counts, (of_earlier, of_later))
        if verdict is None:
            return None
        is_sample = bool(self._is_sample[[earlier, later]].any())
        return Match(earlier, verdict, *counts, is_sample, of_earlier if has_others else None)

    def _overlap(self, place: int) -> _Overlap:
        own, size = self._entries[place].fingerprint.errors, len(self._entries)
        spans = zip(self._errors.searchsorted(own), self._errors.searchsorted(own, "right"), strict=True)
        sharing = np.concatenate([self._owners[:0], *(self._owners[begin:end] for begin, end in spans)])
        theirs = self._counts
        if self._is_sample[place]:
            theirs = np.bincount(self._owners[: self._errors.searchsorted(own[-1], "right")], minlength=size)
        is_same = self._digests == self._digests[place]
        return _Overlap(is_same, np.bincount(sharing, minlength=size), own.searchsorted(self._limits, "right"), theirs)

    def _is_closer(self, overlap: _Overlap, earlier: int, is_own: np.ndarray) -> bool:
        """A team that sends its own work again must not seem to follow whoever copied it in between."""
        return bool(overlap.is_same[earlier]) and not (overlap.is_same & is_own)[:earlier].any()

    def _explanation(self, later: int, overlap: _Overlap) -> Verdict | None:
        closeness = np.where(self._is_known, overlap.closeness, 0)
        if closeness.max() >= KNOWN_CLOSENESS:
            return self._entries[closeness.argmax()].known_as
        return Verdict.BLANK if self._entries[later].fingerprint.is_blank else None

    def _usual_share(self, overlap: _Overlap, earlier: int, later: int) -> tuple[float, bool]:
        """Returns how many of an entry's errors another team is apt to make, and whether there is any other team."""
        closeness, is_pair = overlap.closeness, np.isin(self._teams, self._teams[[earlier, later]])
        others = np.flatnonzero(~self._is_known & ~is_pair & (closeness < RING_CLOSENESS))
        closest_first = others[np.argsort(-closeness[others], kind="stable")]
        one_a_team = closest_first[np.unique(self._teams[closest_first], return_index=True)[1]]
        usual = np.quantile([*overlap.own_share[one_a_team], ASSUMED_SHARE], USUAL_QUANTILE)
        # Two teams that build on the baseline, or leave out the same items, get those errors from a common source.
        return float(max(usual, overlap.shares[self._is_known, 0].max(initial=0))), len(others) > 0

    def _verdict(
        self, later: int, is_same: bool, counts: tuple[int, int, int], usual: tuple[float, float]
    ) -> Verdict | None:
        equal, *errors = counts
        pairs = self.team_count * (self.team_count - 1) / 2
        if is_same:
            is_telling = equal >= ALWAYS_ENOUGH_ERRORS or not self._entries[later].fingerprint.can_coincide
            return Verdict.SAME if is_telling or pairs * usual[0] ** equal <= MAX_CHANCE_SAME else Verdict.CHANCE
        most_first = np.argsort(errors, kind="stable")[::-1]
        wrong, expected = np.array(errors)[most_first], np.array(usual)[most_first]
        stands_out = (equal / wrong >= expected + MIN_LEADS * (1 - expected)).all()
        chance = bdtrc(equal - 1, wrong, expected).min()
        return Verdict.NEAR if stands_out and pairs * chance <= MAX_CHANCE_NEAR else None
