"""Which file is an item's clip, in a submission and in a reference."""

import filecmp
import posixpath
import unicodedata
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress

from speechboard_scoring.audio.matching import FileIndex
from speechboard_scoring.audio.recordings import SILENCE, Recording, read_recording
from speechboard_scoring.files import File, Record
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote


def clips_by_name(clips: Sequence[File], ids: Container[str], findings: Findings) -> Iterator[tuple[str, File]]:
    """Yields each clip with the id that its name gives. One that is there twice with the same bytes comes once."""
    first: dict[str, File] = {}
    for file in clips:
        stem = posixpath.splitext(file.name)[0]
        # An id may have folders in it, and macOS decomposes its accents.
        spellings = [each.split("/") for each in (stem, unicodedata.normalize("NFC", stem))]
        endings = ["/".join(parts[start:]) for parts in spellings for start in range(len(parts))]
        item = next((ending for ending in endings if ending in ids or ending in findings.withdrawn), endings[-1])
        if first.setdefault(item, file) is file or not filecmp.cmp(first[item].path, file.path, shallow=False):
            yield item, file


class ReferenceClips:
    """Finds and checks the clips that the rows of a reference name. Each file that is found is added to `used`."""

    def __init__(self, files: Sequence[File], used: list[File], findings: Findings) -> None:
        self._files, self._used, self._findings = files, used, findings
        self._by_name, self._index = {file.name: file for file in files}, FileIndex(files)

    def find(self, path: str, record: Record) -> File | None:
        """Returns None after an error."""
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(record.file), path.replace("\\", "/")))
        if len(self._files) == 1:
            file = self._below(beside, record)
        else:
            file = self._by_name.get(beside) or self._index.select(path, record, self._findings)
        self._used += [file] if file else []
        return file

    def read(self, file: File | None) -> Recording | None:
        """Returns None after an error."""
        if not (file and (recording := read_recording(file, self._findings))):
            return None
        if not recording.clip.seconds:
            message = Message("{file} has no samples. Replace it.", file=quote(file.name))
            self._findings.error("empty-clip", message, file.name)
            return None
        if recording.peak < SILENCE:
            message = Message("{file} is silent. Check that it is the right clip.", file=quote(file.name))
            self._findings.warning("silent-clip", message, file.name)
        return recording

    def _below(self, name: str, record: Record) -> File | None:
        """A reference that is named by its file of rows has its audio in that file's folder, and never outside."""
        folder = self._files[0].path.parent.resolve()
        with suppress(OSError, ValueError):  # No file could have such a name.
            path = (folder / name).resolve()
            if path.is_relative_to(folder) and path.is_file():
                return File(name, path)
        message = Message(
            "There is no {name} in this file's folder. Give a folder or an archive that holds the audio too.",
            name=quote(name),
        )
        self._findings.error("no-source-audio", message, record.file, record.line, quote(name))
        return None
