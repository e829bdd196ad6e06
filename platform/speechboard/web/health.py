from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache

from speechboard.challenges.models import Challenge
from speechboard.core.errors import DiskFull
from speechboard.core.storage import require_space


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Redis is not asked: the site serves pages and takes uploads without it."""
    try:
        require_space(0)
        Challenge.objects.exists()
    except DiskFull:
        return JsonResponse({"status": "the disk is full"}, status=503)
    except DatabaseError:
        return JsonResponse({"status": "the database is not answering"}, status=503)
    return JsonResponse({"status": "ok"})


def livez(request: HttpRequest) -> HttpResponse:
    """The web process answers. It asks nothing else, and its Date header sets the pages' countdowns."""
    return HttpResponse(headers={"Cache-Control": "no-store"})
