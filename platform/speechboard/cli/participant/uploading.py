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

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import Backoff, Client, Interrupted, Missing
from speechboard.cli.participant.credentials import own_folder
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.terminal import tell, transfer_bar
from speechboard.cli.participant.upload_file import UploadFile, open_upload_file
from speechboard.cli.private_files import write_private
from speechboard_scoring.messages import Message, localized, sentences

PIECE_BYTES = 32 << 20
SMALL_BYTES = 8 << 20  # A file up to this size is sent in one request, and again if that breaks.
TUS = {"Tus-Resumable": "1.0.0"}
PIECE = {"Content-Type": "application/offset+octet-stream"}


def send(client: Client, target: int | str, path: Path, role: str, details: Mapping[str, str]) -> dict[str, Any]:
    """Sends a file to a phase or, if it is data, to a challenge.

    Gives the submission, once its hash is known to be the local file's. Other roles make none, and give that hash.
    """
    place = "challenge" if role == "data" else "phase"
    key = _digest(client.address, target, role, str(path.resolve()))
    note = own_folder("XDG_STATE_HOME", ".local/state") / "uploads" / f"{key}.json"
    with open_upload_file(path) as file:
        metadata = {place: str(target), "filename": file.name, "role": role, **details}
        fingerprint = _digest(file.sha256, metadata)
        if not (begun := _resume(client, note, fingerprint)):
            begun = _create(client, file, metadata)
            with suppress(OSError):  # With a read-only home folder, a later command just cannot resume.
                write_private(note, {"upload": str(begun[0]), "fingerprint": fingerprint})
        answer = _transfer(client, file, *begun)
    if notice := answer.headers.get("Speechboard-Notice"):
        tell(Message(notice))  # A header is English, which our own catalogue may know.
    if role in ("reference", "data"):
        receipt: dict[str, Any] = {place: target, "size": file.size, "sha256": file.sha256}
        if page := answer.headers.get("Speechboard-Page"):
            receipt["page"] = client.address + page
    else:
        receipt = client.get(f"/submissions/{_whole_number(answer, 'Speechboard-Submission')}")
    with suppress(OSError):
        note.unlink()
    if receipt["sha256"] != file.sha256:
        raise Failure(
            Message(
                "Submission {number} arrived with SHA-256 {arrived}, but {name} has {local}. Send it again, and "
                "tell the organizers.",
                number=receipt["id"],
                arrived=receipt["sha256"],
                name=file.name,
                local=file.sha256,
            ),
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
            tell(
                Message("Resuming an earlier upload at byte {offset:,}.", offset=_whole_number(answer, "Upload-Offset"))
            )
            return upload, answer
        # The part of an older version would count against the team's unfinished uploads.
        client.request("DELETE", f"/uploads/{upload}", headers=TUS)
    return None


def _create(client: Client, file: UploadFile, metadata: Mapping[str, str]) -> tuple[uuid.UUID, httpx.Response]:
    pairs = (f"{key} {base64.b64encode(text.encode(errors='replace')).decode()}" for key, text in metadata.items())
    headers = TUS | {"Upload-Length": str(file.size), "Upload-Metadata": ",".join(pairs).strip()}
    # A submission's bytes get their time when they come, also if the site is slow or unable to begin an upload.
    is_submission, answer = metadata["role"] not in ("reference", "data"), None
    if not (is_submission and file.size <= SMALL_BYTES):
        with suppress(Interrupted):
            answer = client.request_once("POST", "/uploads", headers=headers)
    if answer is None:
        first = b"".join(file.chunks(0, min(PIECE_BYTES, file.size))) if is_submission else b""
        answer = client.request("POST", "/uploads", headers=headers | (PIECE if first else {}), content=first)
    # Only the id is taken: behind a proxy Location may name another host, which must never get the token.
    try:
        return uuid.UUID(answer.headers.get("Location", "").rpartition("/")[2]), answer
    except ValueError:
        message = Message("{address} did not say where to send the file.", address=client.address)
        raise Failure(message, exits.SITE_FAILED) from None


def _transfer(client: Client, file: UploadFile, upload: uuid.UUID, answer: httpx.Response) -> httpx.Response:
    backoff, is_in_doubt = Backoff(), False
    with transfer_bar() as bar:
        task = bar.add_task(localized("Uploading"), total=file.size)
        while (offset := _whole_number(answer, "Upload-Offset")) < file.size:
            bar.update(task, completed=offset)
            try:
                if is_in_doubt:  # HEAD would not do, since a refusal's reason is in its body.
                    answer, is_in_doubt = client.request_once("GET", f"/uploads/{upload}", headers=TUS), False
                else:
                    answer = _send_piece(client, file, upload, offset, lambda size: bar.advance(task, size))
            except Interrupted as fault:
                is_in_doubt = True
                backoff.wait(
                    Interrupted(sentences(fault, Message("The same command resumes this upload.")), fault.status)
                )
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

    headers = TUS | PIECE | {"Content-Length": str(end - offset), "Upload-Offset": str(offset)}
    answer = client.request_once("PATCH", f"/uploads/{upload}", headers=headers, content=body())
    if _whole_number(answer, "Upload-Offset") <= offset:
        message = Message("{address} kept nothing of the last piece.", address=client.address)
        raise Interrupted(message, exits.SITE_FAILED)
    return answer


def _whole_number(answer: httpx.Response, header: str) -> int:
    if not (text := answer.headers.get(header, "")).isdecimal():
        message = Message("The site's answer lacks {header}. Tell the organizers.", header=header)
        raise Failure(message, exits.SITE_FAILED)
    return int(text)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
