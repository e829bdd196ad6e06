"""The images and data files of a bundle. They are hashed before the import's transaction, and stored after it."""

from contextlib import ExitStack
from dataclasses import dataclass

from django.core.files import File
from django.utils.translation import gettext as _

from speechboard.challenges.bundles.reading import Bundle, fault
from speechboard.challenges.images import check_image
from speechboard.core.errors import Refused
from speechboard.core.storage import plain_name, sha256_of


@dataclass(frozen=True)
class Content:
    file: File
    sha256: str


def open_images(bundle: Bundle, stack: ExitStack) -> dict[str, Content]:
    """Returns the images by the names that pages use."""
    images = {}
    for index, path in enumerate(bundle.manifest.images):
        file = stack.enter_context(bundle.as_one_file(path, key := f"images[{index}]"))
        try:
            check_image(file)
        except Refused as refusal:
            raise fault(key, str(refusal)) from None
        if (name := plain_name(file.name or "")) in images:
            raise fault(
                key, _('two images have the name "{name}", which is all that a page goes by.').format(name=name)
            )
        images[name] = Content(file, sha256_of(file))
    return images


def open_data_files(bundle: Bundle, stack: ExitStack) -> dict[str, Content | None]:
    """Returns the contents by name, with None for one that is uploaded apart from the bundle."""
    contents: dict[str, Content | None] = {}
    for index, entry in enumerate(bundle.manifest.files):
        if entry.name != plain_name(entry.name):
            raise fault(f"files[{index}].name", _("write a plain file name with no folder, as in train.tar.gz."))
        if entry.name in contents:
            raise fault(f"files[{index}].name", _('"{name}" is used twice.').format(name=entry.name))
        file = stack.enter_context(bundle.as_one_file(entry.file, f"files[{index}].file")) if entry.file else None
        contents[entry.name] = Content(file, sha256_of(file)) if file else None
    return contents
