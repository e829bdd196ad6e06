"""`speechboard download`: fetch a challenge's data files."""

import argparse
import fcntl
import hashlib
import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import Backoff, Client, Interrupted
from speechboard.cli.participant.command import add_challenge, add_json, connect, reports_failures
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.terminal import moment, plain, print_table, say, tell, transfer_bar
from speechboard_scoring.messages import Message, localized, sentences
from speechboard_scoring.messages.sizes import format_size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_challenge(parser)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=localized("the files; without any, all that you can have")
    )
    parser.add_argument(
        "--to", type=Path, default=Path(), metavar="FOLDER", help=localized("(default: the working folder)")
    )
    parser.add_argument("--list", action="store_true", help=localized("only list the files"))
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    client, route = connect(needs_token=False), f"/challenges/{arguments.challenge}/files"
    listing = client.get(route)
    files, zone = {each["name"]: each for each in listing["items"]}, listing["time_zone"]
    if arguments.list:
        if arguments.json:
            print(json.dumps(listing))
        else:
            print_table([Message("Name"), Message("Size"), "SHA-256"], (_row(each, zone) for each in files.values()))
        return exits.OK
    fetched = []
    for file in _wanted(files, arguments.names, zone):
        path = arguments.to / file["name"]
        is_new = _fetch(client, f"{route}/{quote(file['name'], safe='')}", file, path)
        fetched.append({"name": file["name"], "path": str(path), "size": file["size"], "sha256": file["sha256"]})
        if not arguments.json:
            done = Message("  downloaded, SHA-256 verified") if is_new else Message("  already here, SHA-256 verified")
            say(str(path), "bold", done)
    if arguments.json:
        print(json.dumps({"items": fetched}))
    return exits.OK


def _wanted(files: dict[str, Any], names: list[str], zone: str) -> list[dict[str, Any]]:
    if unknown := set(names) - files.keys():
        raise Failure(Message('There is no file "{name}" for you. --list shows what there is.', name=min(unknown)))
    wanted = []
    for name in names or files:
        file = files[name]
        if file["available"] and (
            Path(name).name != name or name.startswith(".") or not re.fullmatch("[0-9a-f]{64}", file["sha256"])
        ):
            message = Message('The site offers "{name}", which cannot be saved safely.', name=name)
            raise Failure(message, exits.SITE_FAILED)
        if file["available"]:
            wanted.append(file)
        elif names:
            raise Failure(Message("{name} is {state}.", name=name, state=_not_yet(file, zone)), exits.REFUSED)
        else:
            tell(Message("{name} is {state}.", name=name, state=_not_yet(file, zone)))
    if not wanted:
        advice = Message("Log in, and check on the site that your team is approved and has accepted the terms.")
        raise Failure(sentences(Message("No file is released to you."), "" if files else advice), exits.REFUSED)
    return wanted


def _fetch(client: Client, route: str, file: dict[str, Any], path: Path) -> bool:
    """Returns False if the file was there. A part's name holds the hash, so a replaced file never continues it."""
    if path.exists():
        with path.open("rb") as present:
            if hashlib.file_digest(present, "sha256").hexdigest() == file["sha256"]:
                return False
        raise Failure(
            Message(
                "{path} is there already, and differs from the site's file. Move it away, and run this again.",
                path=path,
            )
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    part_path = path.with_name(f"{path.name}.{file['sha256'][:12]}.part")
    with part_path.open("a+b") as part:
        try:
            fcntl.flock(part, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(Message("Another command is downloading {path}.", path=path)) from None
        except OSError:
            pass  # A cluster's file system may have no locks, and the checksum still tells.
        _complete(client, route, file, part)
        part.seek(0)
        if hashlib.file_digest(part, "sha256").hexdigest() != file["sha256"]:
            part_path.unlink()
            message = Message("{name} arrived with another SHA-256, and was removed. Run this again.", name=path.name)
            raise Failure(message, exits.SITE_FAILED)
        part_path.rename(path)
    return True


def _complete(client: Client, route: str, file: dict[str, Any], part: IO[bytes]) -> None:
    backoff, etag = Backoff(), f'"{file["sha256"]}"'
    if part.tell():
        tell(Message("Resuming {name} at byte {offset:,}.", name=file["name"], offset=part.tell()))
    with transfer_bar() as bar:
        task = bar.add_task(plain(file["name"]), total=file["size"], completed=part.tell())
        while (start := part.tell()) < file["size"]:
            try:
                with client.stream("GET", route, headers={"Range": f"bytes={start}-", "If-Range": etag}) as answer:
                    if answer.status_code != 206 and (start or answer.headers.get("ETag") != etag):
                        message = Message("{name} has been replaced on the site. Run this again.", name=file["name"])
                        raise Failure(message, exits.SITE_FAILED)
                    for chunk in answer.iter_bytes():
                        bar.advance(task, part.write(chunk))
                if part.tell() == start:
                    raise Interrupted(Message("{address} sent nothing.", address=client.address), exits.SITE_FAILED)
            except Interrupted as fault:
                backoff = Backoff() if part.tell() > start else backoff
                backoff.wait(
                    Interrupted(sentences(fault, Message("The same command resumes this download.")), fault.status)
                )


def _row(file: dict[str, Any], zone: str) -> list[object]:
    if file["available"]:
        return [file["name"], format_size(file["size"]), file["sha256"]]
    return [file["name"], None, _not_yet(file, zone)]


def _not_yet(file: dict[str, Any], zone: str) -> str:
    is_later = file["released_at"] and datetime.fromisoformat(file["released_at"]) > datetime.now(UTC)
    if is_later:
        return Message("released on {time}", time=moment(file["released_at"], zone))
    return Message("still being prepared")
