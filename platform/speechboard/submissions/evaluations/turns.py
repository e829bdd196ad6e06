"""Teams take turns within a phase, so that one that sends much does not hold up the others."""

from django.db.models import Max, Min, Q, QuerySet

from speechboard.submissions.models import Evaluation, PartJob


def next_turn(waiting: QuerySet[Evaluation] | QuerySet[PartJob], of_team: Q) -> int:
    """Returns the round now being served, or the one after the team's last waiting job."""
    turns = waiting.aggregate(current=Min("turn", default=0), own=Max("turn", filter=of_team))
    return turns["current"] if turns["own"] is None else turns["own"] + 1
