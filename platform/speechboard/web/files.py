"""A challenge's images, and its data files."""

from django.contrib.auth.views import redirect_to_login
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.views.decorators.http import require_safe

from speechboard.challenges.images import content_type
from speechboard.challenges.models import DataFile
from speechboard.challenges.screening import why_held
from speechboard.core.storage import open_stream
from speechboard.http.data_downloads import data_response
from speechboard.http.loading import load_challenge, load_data_file
from speechboard.results.visibility import listed_files, may_download, may_see_image

# An SVG that is opened by itself is a page, and must run nothing.
IMAGE_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"


def image(request: HttpRequest, slug: str, name: str) -> FileResponse:
    challenge = load_challenge(request.user, slug)
    if not may_see_image(request.user, challenge, name) or "\0" in name:
        raise Http404
    stream, size = open_stream(get_object_or_404(challenge.images, name=name).file_key)
    headers = {"Content-Security-Policy": IMAGE_POLICY, "Cache-Control": "private, max-age=300", "Content-Length": size}
    return FileResponse(stream, content_type=content_type(name), filename=name, headers=headers)


def data_files(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = load_challenge(request.user, slug)
    listed, is_organizer = listed_files(request.user, challenge), challenge.is_organized_by(request.user)
    others = challenge.data_files.exclude(audience=DataFile.Audience.NOBODY).exclude(
        pk__in=[each.pk for each in listed]
    )
    context = {
        "challenge": challenge,
        "files": [(each, may_download(request.user, each), why_held(each) if is_organizer else "") for each in listed],
        "is_organizer": is_organizer,
        "has_others": others.exists(),
    }
    return render(request, "challenges/downloads.html", context)


@require_safe
def data_file(request: HttpRequest, slug: str, name: str) -> HttpResponseBase:
    try:
        return data_response(request, load_data_file(request.user, slug, name))
    except Http404:
        # Only a browser is sent to sign in. `wget` would save that page under the file's name.
        if request.user.is_authenticated or "text/html" not in request.headers.get("Accept", ""):
            raise
        return redirect_to_login(request.get_full_path())


urlpatterns = [
    path("challenges/<slug:slug>/images/<str:name>", image, name="image"),
    path("challenges/<slug:slug>/downloads/", data_files, name="data_files"),
    path("challenges/<slug:slug>/downloads/<str:name>", data_file, name="data_file"),
]
