"""Honest systems that find the same items hard, and copies of them. Run it to measure the search for copies."""

import itertools

import numpy as np
from scipy.special import ndtri

from speechboard_scoring.statistics.copies import Entry, Field, Verdict
from speechboard_scoring.statistics.fingerprints import fingerprint
from speechboard_scoring.statistics.marks import marks_of

LEADS = (Verdict.SAME, Verdict.NEAR)


def honest_answers(random, teams, items, classes, correlation):
    """The right answer is 0. Teams get 5 to 25% wrong, and on an item most of them fall for the same wrong answer."""
    hardness, lure = random.normal(size=items), random.integers(1, classes, items)
    for rate in random.uniform(0.05, 0.25, teams):
        trouble = np.sqrt(correlation) * hardness + np.sqrt(1 - correlation) * random.normal(size=items)
        wrong = np.where(random.random(items) < 0.7, lure, random.integers(1, classes, items))
        yield np.where(trouble > ndtri(1 - rate), wrong, 0)


def changed(random, answers, share, classes):
    places = random.choice(len(answers), round(share * len(answers)), replace=False)
    copy = answers.copy()
    copy[places] = (copy[places] + random.integers(1, classes, len(places))) % classes
    return copy


def entry(answers, team, known_as=None):
    labels = np.arange(len(answers)) % 2  # Without this, a perfect system would give one answer throughout.
    return Entry(fingerprint(marks_of(2 * answers + labels, answers != 0)), team, known_as)


def trial(seed, teams, items, classes, correlation, share_changed=0.02):
    """Returns how many honest teams got a lead, and whether one more team's copy of the first was found."""
    random = np.random.default_rng(seed)
    systems = list(honest_answers(random, teams, items, classes, correlation))
    systems.append(changed(random, systems[0], share_changed, classes))
    field = Field([entry(answers, team) for team, answers in enumerate(systems)])
    *honest, copy = (field.match(place) for place in range(len(systems)))
    return sum(bool(each) and each.verdict in LEADS for each in honest), bool(copy) and copy.verdict in LEADS


if __name__ == "__main__":
    print("items correlation | honest teams with a lead | copies found")
    for items, correlation in itertools.product((40, 200, 1000, 10_000), (0.5, 0.8, 0.95)):
        cases = list(itertools.product(range(10), (3, 20, 160), (2, 4)))
        results = [trial(seed, teams, items, classes, correlation) for seed, teams, classes in cases]
        false, found = np.sum(results, axis=0)
        print(items, correlation, f"| {false} of {sum(teams for _, teams, _ in cases)} | {found} of {len(cases)}")
