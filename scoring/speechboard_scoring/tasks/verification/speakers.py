"""The enrolled speaker of a trial, where only its ids tell."""

from collections.abc import Sequence

from rapidfuzz.distance import Prefix

from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.groups import Groups, by_id_prefix


def enrolled_speakers(enrolments: Sequence[str]) -> Groups:
    """Takes the first component of the path that differs between ids. If that is the file, it names an utterance.

    >>> enrolled_speakers(["wav/id01/a.wav", "wav/id02/a.wav", "wav/id01/b.wav"]).names
    ['id01', 'id02', 'id01']
    """
    paths = {each: each.replace("\\", "/") for each in dict.fromkeys(enrolments)}
    first, last = min(paths.values()), max(paths.values())  # All paths start with what these two have in common.
    start = first.rfind("/", 0, Prefix.similarity(first, last)) + 1
    rests = [path[start:] for path in paths.values()]
    if any("/" in rest for rest in rests):
        groups = Groups([rest.partition("/")[0] for rest in rests], Message("enrolled speaker"))
    else:
        groups = by_id_prefix(rests, Message("enrolment"))
    by_enrolment = dict(zip(paths, groups.names, strict=True))
    return Groups([by_enrolment[each] for each in enrolments], groups.noun)
