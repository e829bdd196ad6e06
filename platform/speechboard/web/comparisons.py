from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from speechboard.http.loading import load_board_access
from speechboard.results.boards.caching import current_board
from speechboard.results.boards.comparisons import comparable, contrasts


def comparison(request: HttpRequest, phase_id: int) -> HttpResponse:
    allowed = load_board_access(request, phase_id)
    phase = allowed.phase
    labels, board, key = comparable(allowed), current_board(allowed), request.GET.get("slice", "")
    column = board.column_of(key)
    by_text, asked = {str(pk): pk for pk in labels}, [request.GET.get(side, "") for side in ("first", "second")]
    context: dict[str, object] = {
        "challenge": phase.challenge,
        "phase": phase,
        "labels": labels,
        "access": allowed,
        "slice": {"key": key, "column": column, "value": board.slices[column][key]} if column is not None else None,
        # A saved link must never show another entry in place of the one that it named.
        "is_outdated": any(text and text not in by_text for text in asked),
    }
    first, second = map(by_text.get, asked)
    if len(labels) > 1 and not context["is_outdated"]:
        first = first or next(pk for pk in labels if pk != second)
        second = second or next(pk for pk in labels if pk != first)
        if not all(asked):
            # The board changes, so the address that a reader may save names the systems.
            query = request.GET.copy()
            query["first"], query["second"] = str(first), str(second)
            return redirect(f"{request.path}?{query.urlencode()}")
        found = contrasts(allowed, first, second, None if column is None else key)
        context |= {
            "winner": labels[second if found and found[0].winner else first],  # The page shows it only if there is one.
            "contrasts": found,
            "subset": allowed.subset(phase.active_setup),
        }
    return render(request, "boards/comparison.html", context | {"sides": {"first": first, "second": second}})
