"""The images of a challenge's pages."""

from pathlib import PurePosixPath

from django.core.files import File
from django.db import transaction
from django.utils.translation import gettext as _

from speechboard.challenges.models import Challenge, Image
from speechboard.challenges.orphans import schedule_deletion
from speechboard.core.errors import Refused
from speechboard.core.storage import plain_name, store
from speechboard_scoring.messages.sizes import format_size

MAX_BYTES = 10 << 20
CONTENT_TYPES = {
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}


def content_type(name: str) -> str | None:
    return CONTENT_TYPES.get(PurePosixPath(name).suffix.lower())


def check_image(file: File) -> None:
    name = plain_name(file.name or "")
    if content_type(name) is None:
        raise Refused(_("{name} cannot be shown on a page. Save it as PNG, JPEG, GIF, WebP or SVG.").format(name=name))
    if name.lower().startswith("readme"):
        raise Refused(_("Give {name} another name. A bundle leaves out what is named as a readme.").format(name=name))
    if file.size > MAX_BYTES:
        problem = _("{name} is larger than {size}, the limit for an image.")
        raise Refused(problem.format(name=name, size=format_size(MAX_BYTES)))


def put_image(challenge: Challenge, file: File) -> Image:
    """The image replaces one of the same name."""
    check_image(file)
    stored = store("images", file)
    with transaction.atomic():
        challenge.lock()
        schedule_deletion(challenge.images.filter(name=stored.name).values_list("file_key", flat=True))
        content = {"file_key": stored.key, "sha256": stored.sha256}
        return challenge.images.update_or_create(name=stored.name, defaults=content)[0]
