from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from speechboard.http.loading import load_phase
from speechboard.results.boards.comparisons import comparable, contrasts
from speechboard.results.visibility import access


def comparison(request: HttpRequest, phase_id: int) -> HttpResponse:
    phase = load_phase(request.user, phase_id)
    allowed = access(request.user, phase, as_public=request.GET.get("view") != "organizer")
    labels = comparable(allowed)
    context: dict[str, object] = {"challenge": phase.challenge, "phase": phase, "labels": labels, "access": allowed}
    if len(labels) > 1:
        by_text = {str(pk): pk for pk in labels}
        first = by_text.get(request.GET.get("first", "")) or next(iter(labels))
        second = by_text.get(request.GET.get("second", "")) or next(pk for pk in labels if pk != first)
        context |= {
            "sides": {"first": first, "second": second},
            "names": [labels[first], labels[second]],
            "contrasts": contrasts(allowed, first, second),
            "subset": allowed.subset(phase.active_setup),
        }
    return render(request, "boards/comparison.html", context)
