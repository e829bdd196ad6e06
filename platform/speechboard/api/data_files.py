from datetime import datetime

from django.http import HttpRequest, HttpResponseBase
from ninja import Field, Router, Schema

from speechboard.api.auth import TOKEN_OR_VISITOR
from speechboard.http.data_downloads import data_response
from speechboard.http.loading import load_challenge, load_data_file
from speechboard.results.visibility import listed_files, may_download

router = Router(auth=TOKEN_OR_VISITOR, tags=["data"])


class FileOut(Schema):
    name: str
    description: str
    track: str | None
    released_at: datetime | None
    available: bool
    size: int | None = Field(description="Null until it is available, as is the hash.")
    sha256: str | None


class FileList(Schema):
    items: list[FileOut]
    time_zone: str


@router.get("/challenges/{slug:slug}/files", response=FileList)
def files(request: HttpRequest, slug: str) -> FileList:
    """The data files that are meant for you, now or from a later date."""
    challenge, items = load_challenge(request.user, slug), []
    for data in listed_files(request.user, challenge):
        is_available = may_download(request.user, data)
        items.append(
            FileOut(
                name=data.name,
                description=data.local.description,
                track=data.track.slug if data.track else None,
                released_at=data.released_at,
                available=is_available,
                size=data.size if is_available else None,
                sha256=data.sha256 if is_available else None,
            )
        )
    return FileList(items=items, time_zone=challenge.time_zone)


@router.get("/challenges/{slug:slug}/files/{name}")
def download(request: HttpRequest, slug: str, name: str) -> HttpResponseBase:
    """To resume, send `Range`, with the SHA-256 in quotes as `If-Range`. 503 means that the site is busy."""
    return data_response(request, load_data_file(request.user, slug, name))


router.add_api_operation("/challenges/{slug:slug}/files/{name}", ["HEAD"], download, include_in_schema=False)
