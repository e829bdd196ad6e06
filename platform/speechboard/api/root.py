from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError

from speechboard.api import data_files, organizers, phases, submissions
from speechboard.api.auth import NO_TOKEN
from speechboard.api.cors import readable_from_any_origin
from speechboard.core.errors import Refused

api = NinjaAPI(
    title="Speechboard",
    version="1",
    description="Create a token under Account, API tokens, and send it as `Authorization: Bearer TOKEN`.",
    urls_namespace="api",
    docs=Swagger(settings={"validatorUrl": None}),
)
api.add_decorator(readable_from_any_origin, mode="view")
api.add_router("", phases.router)
api.add_router("", submissions.router)
api.add_router("", data_files.router)
api.add_router("", organizers.router)


@api.exception_handler(Refused)
def refused(request: HttpRequest, refusal: Refused) -> HttpResponse:
    return api.create_response(request, {"detail": str(refusal)}, status=refusal.status)


@api.exception_handler(AuthenticationError)
def unauthenticated(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    response = api.create_response(request, {"detail": NO_TOKEN}, status=401)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(Http404)
def not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    return api.create_response(request, {"detail": _("It does not exist, or it is not yours to see.")}, status=404)
