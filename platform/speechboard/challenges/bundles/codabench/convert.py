"""A competition as one of our bundles, with a list of what it loses on the way. docs/codabench.md has the rules."""

import hashlib
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from django.utils.text import Truncator, slugify
from django.utils.translation import gettext as _
from markdownify import markdownify

from speechboard.challenges.bundles.codabench.schema import MANIFEST, Competition, Leaderboard, Part, Phase, Task
from speechboard.challenges.bundles.reading import Bundle, BundleError, fault, find_in, text_of, validated
from speechboard.challenges.bundles.schema import Manifest
from speechboard.challenges.changes import LeftOut
from speechboard.challenges.images import MAX_BYTES, content_type
from speechboard.core.storage import plain_name
from speechboard_scoring.files import File
from speechboard_scoring.messages import Message, joined, translated
from speechboard_scoring.messages.findings import quote
from speechboard_scoring.tasks.program import ProgramTask

# These keys are not carried over either, and the organizer has something to do about them.
_ADVICE = {
    "docker_image": Message(
        "the program gets this site's Python, and the packages of its requirements.txt or the usual ones that it "
        "imports; compare the example's scores with those on Codabench"
    ),
    "fact_sheet": Message("add its questions as questions that are asked with each submission"),
    "auto_migrate_to_this_phase": Message("teams must upload their files to this phase again"),
    "input_data": Message("upload it as a data file, if teams need it"),
    "execution_time_limit": Message("the site's own limit of time holds"),
}
_ADVICE |= {
    "competition_docker_image": _ADVICE["docker_image"],
    "auto_migration": _ADVICE["auto_migrate_to_this_phase"],
}

_IMAGE = re.compile(r"""!\[[^\]]*\]\(<?([^)\s>]+)|<img\b[^>]*\bsrc=["']([^"']+)""")


def as_bundle(competition: Competition, files: Mapping[str, File], scratch: Path) -> Bundle:
    _refuse_code(competition)
    conversion = _Conversion(competition, dict(files), scratch)
    manifest = validated(conversion.manifest(), Manifest, MANIFEST)
    return Bundle(conversion.files, manifest, is_converted=True, left_out=list(dict.fromkeys(conversion.left_out)))


def _refuse_code(competition: Competition) -> None:
    ingesting = {task.index for task in competition.tasks if task.ingestion_program}
    for phase in competition.phases:
        if phase.takes_code or (ingesting & set(phase.tasks) and not phase.accepts_only_result_submissions):
            problem = _(
                'The phase "{phase}" takes code submissions: it has an ingestion_program, or is_scoring_only is '
                "false. Speechboard scores the results that teams upload, and never runs their code. If teams can "
                "upload results instead, remove that key and import the bundle again."
            )
            raise BundleError(problem.format(phase=phase.name))


class _Conversion:
    def __init__(self, competition: Competition, files: dict[str, File], scratch: Path) -> None:
        self.competition, self.files, self.scratch = competition, files, scratch
        self.left_out: list[LeftOut] = []
        self.images: dict[str, str] = {}
        self.phases = sorted(competition.phases, key=lambda phase: phase.index)

    def manifest(self) -> dict[str, Any]:
        competition = self.competition
        self._note_extras("", competition)
        slugs = _slugs(page.title for page in competition.pages)
        pages = [
            {"slug": slug, "title": _cut(page.title, 60), "file": file}
            for slug, page in zip(slugs, competition.pages, strict=True)
            if (file := self._page(page.file))
        ]
        if len(competition.description) > 500:
            self._note("description", Message("only its first 500 characters are the summary"))
        self._note("", Message("Quotas count for each team here, and not for each person."))
        return {
            "slug": _slugs([competition.title])[0],
            "title": _cut(competition.title, 120),
            "summary": _cut(competition.description, 500),
            "registration": "open" if competition.registration_auto_approve else "approval",
            "terms": self._page(competition.terms) if competition.terms else None,
            "pages": pages,
            "tracks": [{"slug": "main", "title": "Main track", "tasks": self._tasks()}],
            "files": list(self._data_files()),
            "images": list(self.images.values()),
        }

    def _tasks(self) -> list[dict[str, Any]]:
        """A phase with several tasks becomes as many of ours, by their places in its list."""
        board, *others = self.competition.leaderboards
        for other in others:
            self._note(Message("Leaderboard {name}", name=quote(other.title)), Message("only the first one is shown"))
        if board.submission_rule not in ("Force_Best", "Force_Last"):
            self._note(
                "submission_rule", Message("a team's latest submission counts, unless it marks another as primary")
            )
        options, tasks = {"metrics": self._columns(board)}, list[dict[str, Any]]()
        count = max(len(phase.tasks) for phase in self.phases)
        if count > 1:
            self._note("", Message("Each task of a phase has its own board here, and teams upload to each."))
        for slug, phase in zip(_slugs(phase.name for phase in self.phases), self.phases, strict=True):
            rules = self._rules(phase, board) | {"slug": slug, "options": options}
            for place, task in enumerate(self._task(index) for index in phase.tasks):
                if place == len(tasks):
                    title = _cut((task.name if count > 1 else board.title) or "Results", 120)
                    tasks.append({"slug": f"task-{place + 1}", "title": title, "kind": ProgramTask.name, "phases": []})
                tasks[place]["phases"].append(rules | self._files_of(task))
        return tasks

    def _rules(self, phase: Phase, board: Leaderboard) -> dict[str, Any]:
        place = Message("Phase {path}", path=quote(phase.name))
        self._note_extras(place, phase)
        if phase.start and phase.end and phase.end <= phase.start:
            raise fault(translated(place), _("A phase must close after it opens."))
        if phase.end and not (phase.end.hour or phase.end.minute or phase.end.second):
            text = Message("it closes as {day} begins, in UTC; check that", day=phase.end.date().isoformat())
            self._note(place, text)
        is_ranking_hidden = any(each.hidden and each.index == board.primary_index for each in board.columns)
        return {
            "title": _cut(phase.name, 120),
            "opens_at": phase.start,
            "closes_at": phase.end,
            "daily_quota": phase.max_submissions_per_day or None,  # There 0 stands for no limit.
            "total_quota": phase.max_submissions or None,
            "feedback": "none" if phase.hide_output or board.hidden or is_ranking_hidden else "scores",
            "counting": "best" if board.submission_rule == "Force_Best" else "latest",
        }

    def _task(self, index: int) -> Task:
        task = next((task for task in self.competition.tasks if task.index == index), None)
        if task is None:
            raise fault("phases", _("there is no task with the index {index}.").format(index=index))
        if not task.scoring_program:
            problem = _("it has no scoring_program in this bundle. Download the bundle from Codabench with its files.")
            raise fault(f"tasks[{self.competition.tasks.index(task)}]", problem)
        return task

    def _files_of(self, task: Task) -> dict[str, str | None]:
        place, key = Message("Task {path}", path=quote(task.name)), f"tasks[{self.competition.tasks.index(task)}]"
        self._note_extras(place, task)
        for name in ("scoring_program", "reference_data"):
            if (path := getattr(task, name)) and not find_in(self.files, path):
                raise fault(f"{key}.{name}", _('the bundle holds no "{name}".').format(name=path))
        solutions = (each.path for each in self.competition.solutions if task.index in each.tasks)
        example = next((path for path in solutions if find_in(self.files, path)), None)
        if example is None:
            self._note(
                place, Message("it has no solution to try the program on; upload an example on the phase's page")
            )
        return {"program": task.scoring_program, "reference": task.reference_data or self._empty(), "example": example}

    def _columns(self, board: Leaderboard) -> list[dict[str, Any]]:
        self._note_extras(Message("Leaderboard {name}", name=quote(board.title)), board)
        keys = {column.index: column.key for column in board.columns}
        for index in [board.primary_index, *(each for column in board.columns for each in column.computation_indexes)]:
            if index not in keys:
                raise fault("leaderboards[0]", _("there is no column with the index {index}.").format(index=index))
        columns = []
        for column in sorted(board.columns, key=lambda each: (each.index != board.primary_index, each.index)):
            place = Message("Column {name}", name=quote(column.key))
            self._note_extras(place, column)
            if column.hidden and column.index != board.primary_index:
                self._note(place, Message("it is hidden there, and every column is shown here"))
                continue
            entry = {"key": column.key, "label": _cut(column.title, 60), "decimals": min(column.precision, 10)}
            entry["better"] = "lower" if column.sorting == "asc" else "higher"
            parts = [keys[index] for index in column.computation_indexes]
            columns.append(entry | ({"computation": column.computation, "of": parts} if column.computation else {}))
        return columns

    def _data_files(self) -> Iterator[dict[str, Any]]:
        """Each is released with the first phase that names it."""
        first: dict[str, Phase] = {}
        for phase in self.phases:
            for path in filter(None, (phase.starting_kit, phase.public_data)):
                first.setdefault(posixpath.normpath(path), phase)
        names: set[str] = set()
        for number, (path, phase) in enumerate(first.items(), 1):
            if not (found := find_in(self.files, path)):
                self._note(path, Message("the bundle does not hold it"))
                continue
            name = plain_name(path) + ("" if "" in found else ".zip")
            names.add(name := f"{number}-{name}" if name in names else name)
            yield {"name": name, "file": path, "audience": "teams", "released_at": phase.start}

    def _page(self, path: str) -> str | None:
        """Returns the name of its text in Markdown."""
        if (file := find_in(self.files, path).get("")) is None:
            self._note(path, Message("the bundle does not hold it, or it is named as a readme"))
            return None
        text = text_of(file)
        if file.suffix in (".html", ".htm"):
            body = re.sub(r"(?is)<head\b.*?</head>", "", text)
            text = markdownify(body, heading_style="atx").strip()
        for address in (unquote(first or second) for first, second in _IMAGE.findall(text)):
            self._add_image(path, address)
        return self._write(".md", text.encode())

    def _add_image(self, page: str, address: str) -> None:
        path, name = posixpath.normpath(posixpath.join(posixpath.dirname(page), address)), plain_name(address)
        file = self.files.get(path)
        if (
            file
            and content_type(name)
            and file.path.stat().st_size <= MAX_BYTES
            and self.images.get(name, path) == path
        ):
            self.images[name] = path
        else:
            self._note(page, Message("add its image {name} to the challenge's images", name=quote(address)))

    def _empty(self) -> str:
        """A program may hold its own reference."""
        name = self._write(".zip", b"")
        zipfile.ZipFile(self.files[name].path, "w").close()
        return name

    def _write(self, suffix: str, content: bytes) -> str:
        path = self.scratch / f"{len(self.files)}{suffix}"
        path.write_bytes(content)
        name = f".converted/{path.name}"  # A bundle's own dot files are ignored, so the name is free.
        self.files[name] = File(name, path)
        return name

    def _note_extras(self, place: str, part: Part) -> None:
        """A key that is switched off there loses nothing."""
        extras = [key for key, value in (part.model_extra or {}).items() if value and str(value).lower() != "false"]
        for key in (key for key in extras if key in _ADVICE):
            self._note(joined([place, key]), _ADVICE[key])
        if others := [key for key in extras if key not in _ADVICE]:
            self._note(place or MANIFEST, Message("nothing here stands for {keys}", keys=joined(others)))

    def _note(self, place: str, text: str) -> None:
        self.left_out.append(LeftOut(place, text))


def _cut(text: str, length: int) -> str:
    return Truncator(" ".join(text.split())).chars(length, truncate="…")


def _slugs(titles: Iterable[str]) -> list[str]:
    """A title in another script than Latin gives no slug, so its hash stands in."""
    slugs: list[str] = []
    for number, title in enumerate(titles, 1):
        slug = slugify(title)[:44].strip("-") or hashlib.sha256(title.encode()).hexdigest()[:8]
        slugs.append(f"{slug}-{number}" if slug in slugs else slug)
    return slugs
