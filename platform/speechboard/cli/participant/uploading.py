"""Sending a file by the tus protocol, in a way that outlives a connection and the command itself."""

import base64
import hashlib
import json
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
from rich.progress import DownloadColumn, TimeRemainingColumn, TransferSpeedColumn

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import Backoff, Client, Interrupted, Missing
from speechboard.cli.participant.credentials import own_folder, write_private
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.terminal import progress_bar, tell
from speechboard.cli.participant.upload_file import UploadFile, open_upload_file

PIECE_BYTES = 32 << 20
TUS = {"Tus-Resumable": "1.0.0"}


def send(client: Client, phase: int, path: Path, role: str, details: Mapping[str, str]) -> dict[str, Any]:
    """The submission, once its hash is known to be the local file's. A reference makes none, and gives its hash."""
    key = _digest(client.address, phase, role, str(path.resolve()))
    note = own_folder("XDG_STATE_HOME", ".local/state") / "uploads" / f"{key}.json"
    with open_upload_file(path) as file:
        metadata = {"phase": str(phase), "filename": file.name, "role": role, **details}
        fingerprint = _digest(file.sha256, metadata)
        if not (begun := _resume(client, note, fingerprint)):
            begun = _create(client, file.size, metadata)
            with suppress(OSError):  # a read-only home folder only costs the resuming by a later command
                write_private(note, {"upload": str(begun[0]), "fingerprint": fingerprint})
        answer = _transfer(client, file, *begun)
    if notice := answer.headers.get("Speechboard-Notice"):
        tell(notice)
    if role == "reference":
        receipt: dict[str, Any] = {"phase": phase, "size": file.size, "sha256": file.sha256}
    else:
        receipt = client.get(f"/submissions/{_whole_number(answer, 'Speechboard-Submission')}")
    with suppress(OSError):
        note.unlink()
    if receipt["sha256"] != file.sha256:
        raise Failure(
            f"Submission {receipt['id']} arrived with SHA-256 {receipt['sha256']}, but {file.name} has "
            f"{file.sha256}. Send it again, and tell the organizers.",
            exits.SITE_FAILED,
        )
    return receipt


def _resume(client: Client, note: Path, fingerprint: str) -> tuple[uuid.UUID, httpx.Response] | None:
    try:
        noted = json.loads(note.read_bytes())
        upload, is_same = uuid.UUID(noted["upload"]), noted["fingerprint"] == fingerprint
    except (OSError, ValueError, KeyError, TypeError):
        return None
    with suppress(Missing):
        if is_same:
            answer = client.request("GET", f"/uploads/{upload}", headers=TUS)
            tell(f"Resuming an earlier upload at byte {_whole_number(answer, 'Upload-Offset'):,}.")
            return upload, answer
        # The part of an older version would count against the team's unfinished uploads.
        client.request("DELETE", f"/uploads/{upload}", headers=TUS)
    return None


def _create(client: Client, size: int, metadata: Mapping[str, str]) -> tuple[uuid.UUID, httpx.Response]:
    pairs = (f"{key} {base64.b64encode(text.encode(errors='replace')).decode()}" for key, text in metadata.items())
    headers = TUS | {"Upload-Length": str(size), "Upload-Metadata": ",".join(pairs).strip()}
    answer = client.request("POST", "/uploads", headers=headers)
    # Only the id is taken: behind a proxy Location may name another host, which must never get the token.
    try:
        return uuid.UUID(answer.headers.get("Location", "").rpartition("/")[2]), answer
    except ValueError:
        raise Failure(f"{client.address} did not say where to send the file.", exits.SITE_FAILED) from None


def _transfer(client: Client, file: UploadFile, upload: uuid.UUID, answer: httpx.Response) -> httpx.Response:
    backoff, is_in_doubt = Backoff(), False
    with progress_bar(DownloadColumn(binary_units=True), TransferSpeedColumn(), TimeRemainingColumn()) as bar:
        task = bar.add_task("Uploading", total=file.size)
        while (offset := _whole_number(answer, "Upload-Offset")) < file.size:
            bar.update(task, completed=offset)
            try:
                if is_in_doubt:  # GET and not HEAD, since a refusal's reason is in its body
                    answer, is_in_doubt = client.request_once("GET", f"/uploads/{upload}", headers=TUS), False
                else:
                    answer = _send_piece(client, file, upload, offset, lambda size: bar.advance(task, size))
            except Interrupted as fault:
                is_in_doubt = True
                backoff.wait(Interrupted(f"{fault} The same command resumes this upload.", fault.status))
            if _whole_number(answer, "Upload-Offset") > offset:
                backoff = Backoff()
    return answer


def _send_piece(
    client: Client, file: UploadFile, upload: uuid.UUID, offset: int, count: Callable[[int], None]
) -> httpx.Response:
    end = min(offset + PIECE_BYTES, file.size)

    def body() -> Iterator[bytes]:
        for chunk in file.chunks(offset, end):
            yield chunk
            count(len(chunk))

    headers = TUS | {
        "Content-Type": "application/offset+octet-stream",
        "Content-Length": str(end - offset),
        "Upload-Offset": str(offset),
    }
    answer = client.request_once("PATCH", f"/uploads/{upload}", headers=headers, content=body())
    if _whole_number(answer, "Upload-Offset") <= offset:
        raise Interrupted(f"{client.address} kept nothing of the last piece.", exits.SITE_FAILED)
    return answer


def _whole_number(answer: httpx.Response, header: str) -> int:
    if not (text := answer.headers.get(header, "")).isdecimal():
        raise Failure(f"The site's answer lacks {header}. Tell the organizers.", exits.SITE_FAILED)
    return int(text)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
