"""A board as a bare page, which is the only one that other sites may frame."""

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_safe

from speechboard.core.languages import is_offered
from speechboard.http.loading import load_board_access
from speechboard.http.page_cache import cached_for_visitors
from speechboard.web.boards import board_page

# The page has no script and no form, so there is nothing that a frame around it could make a reader do.
EMBED_POLICY = (
    "default-src 'none'; style-src 'self'; font-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'"
)


@require_safe
@xframe_options_exempt
def embed(request: HttpRequest, phase_id: int) -> HttpResponse:
    """It is the same for everyone, so that an organizer who checks their own site sees what the public does."""
    request.user = AnonymousUser()
    if is_offered(language := request.GET.get("lang", "")):
        request.LANGUAGE_CODE = language
    with translation.override(request.LANGUAGE_CODE):
        response = _page(request, phase_id=phase_id)
    response["Content-Security-Policy"], response["Content-Language"] = EMBED_POLICY, request.LANGUAGE_CODE
    return response


@cached_for_visitors
def _page(request: HttpRequest, phase_id: int) -> HttpResponse:
    return board_page(request, load_board_access(request, phase_id), "boards/embed.html")
