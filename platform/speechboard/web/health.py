from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache

from speechboard.operations.health import current_fault


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Redis is not asked: the site serves pages and takes uploads without it."""
    fault = current_fault()
    return JsonResponse({"status": fault or "ok"}, status=503 if fault else 200)


def livez(request: HttpRequest) -> HttpResponse:
    """The web process answers. It asks nothing else, and its Date header sets the pages' countdowns."""
    return HttpResponse(headers={"Cache-Control": "no-store"})
