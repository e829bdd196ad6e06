"""`speechboard stance judge`."""

import argparse
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from speechboard.cli.score.arguments import existing_file, existing_path, number_within
from speechboard.cli.score.hooks import command_hooks
from speechboard_scoring import ModelUnavailable, UsageError
from speechboard_scoring.inference.recognizers import Backend
from speechboard_scoring.inference.served.listing import served_name
from speechboard_scoring.inference.served.settings import read_settings
from speechboard_scoring.tasks.stance.clip_folder import OPTIONS, REFERENCE, ClipFolder, chosen_dimensions, open_clips
from speechboard_scoring.tasks.stance.dimensions import Dimension
from speechboard_scoring.tasks.stance.judging.asking import JudgeClient, Plan, read_clips
from speechboard_scoring.tasks.stance.judging.judges import PRESETS, Judge
from speechboard_scoring.tasks.stance.judging.questions import with_questions
from speechboard_scoring.tasks.stance.judging.replies import REFUSED
from speechboard_scoring.tasks.stance.judging.runs import Run, judgements_of, write_run

CACHE = ".cache.sqlite"  # It is hidden, so that it is no part of a submission.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--clips", type=existing_path, required=True, metavar="PATH", help="a folder of clips, or a blind pack")
    add("--output", type=Path, default=Path("runs"), metavar="FOLDER", help="for runs and their cache (default: runs)")
    add("--preset", choices=PRESETS, metavar="NAME", help=f"a judge of the paper: {', '.join(PRESETS)}")
    add("--model", metavar="NAME", help="as the server at SPEECHBOARD_JUDGE_URLS names it")
    add("--name", type=_folder_name, help="of the judge's folder (default: the preset, or from the model)")
    add("--dimension", action="append", default=[], metavar="ID", help="may be repeated (default: all)")
    add("--questions", type=existing_file, metavar="JSON", help="such as StanceBench's questions_main.json")
    text = parser.add_mutually_exclusive_group()
    text.add_argument("--asr", metavar="MODEL", help="judge only the text that this recognizer writes")
    text.add_argument("--transcripts", action="store_true", help="judge only the data's own transcripts")
    add("--asr-backend", choices=get_args(Backend), help="what runs the recognizer (default: whisper)")
    add("--language", metavar="CODE", help="for the recognizer (default: en)")
    add("--max-tokens", type=number_within(int, 1, 100_000), metavar="N", help="of a reply (default: 256)")
    add("--no-schema", action="store_true", help="for a server that refuses a JSON schema")
    add("--join-audio", action="store_true", help="for a server that takes one recording in a request")
    add("--dry-run", action="store_true", help="say what would be sent, and send nothing")
    parser.epilog = "Exit status: 0 done, 2 wrong usage, 3 a model is unavailable."


def run(arguments: argparse.Namespace) -> int:
    judge, output = _judge(arguments), arguments.output
    judge_name = arguments.name or _default_name(arguments, judge)
    with open_clips(arguments.clips) as folder:
        dimensions = _dimensions(folder, arguments)
        items = [item for item in folder.items if item.dimension in dimensions]
        judge = judge.pinned()
        with command_hooks(output / CACHE if (output / CACHE).exists() else None, quiet_seconds=1) as hooks:
            client = JudgeClient(
                judge, dimensions, {} if judge.hears == "transcript" else read_clips(items, folder.audio, hooks)
            )
            plan = client.plan(items, hooks)
        _tell_plan(plan, judge, len(items), "would" if arguments.dry_run else "will")
        try:
            _check_servers(plan, judge)
        except ModelUnavailable as error:
            if not arguments.dry_run:
                raise
            print(error)
        if arguments.dry_run:
            return 0

        output.mkdir(parents=True, exist_ok=True)
        for name, dimension in dimensions.items():
            own = [item for item in items if item.dimension == name]
            try:
                with command_hooks(output / CACHE, quiet_seconds=0) as hooks:
                    replies = client.replies(own, f"Judging {name}", hooks)
            except ModelUnavailable as error:
                advice = "The replies so far are kept, and the same command resumes."
                raise ModelUnavailable(f"{error} {advice}") from error.__cause__
            labels = folder.labels.get(name) if folder.labels else None
            done = Run(judge_name, judge, name, dimension, judgements_of(own, replies, labels), labels)
            _tell_run(done, write_run(done, output))
        _tell_next(folder, arguments.clips, output / judge_name)
    return 0


def _judge(arguments: argparse.Namespace) -> Judge:
    if not (arguments.preset or arguments.model):
        raise UsageError("Name the judge, with --preset or --model.")
    judge = PRESETS[arguments.preset] if arguments.preset else Judge(arguments.model)
    if arguments.asr:
        judge = replace(judge, hears="asr", asr=arguments.asr, asr_backend="whisper", asr_host=None)
    elif arguments.transcripts:
        judge = replace(judge, hears="transcript")
    if judge.hears != "asr" and (arguments.asr_backend or arguments.language):
        raise UsageError("--asr-backend and --language are for a recognizer. Name one with --asr.")
    given: dict[str, Any] = {
        name: value
        for name in ("model", "max_tokens", "asr_backend", "language")
        if (value := getattr(arguments, name))
    }
    if arguments.model:
        given["retired"] = ""
    takes_schema = judge.takes_schema and not arguments.no_schema
    joins_audio = judge.joins_audio or arguments.join_audio
    return replace(judge, takes_schema=takes_schema, joins_audio=joins_audio, **given)


def _dimensions(folder: ClipFolder, arguments: argparse.Namespace) -> dict[str, Dimension]:
    names = chosen_dimensions(arguments.dimension, sorted({item.dimension for item in folder.items}))
    dimensions = {name: folder.options.all_dimensions[name] for name in names}
    if arguments.questions:
        return with_questions(dimensions, arguments.questions)
    for name, each in dimensions.items():
        if not (each.question and each.positive_definition and each.negative_definition):
            needs = "question, positive_definition and negative_definition"
            raise UsageError(f"To be judged, {name} needs {needs} in the clips' {OPTIONS}, or --questions.")
    return dimensions


def _check_servers(plan: Plan, judge: Judge) -> None:
    """A missing setting must show before hours go into transcripts."""
    if plan.requests:
        urls = read_settings("judge", judge.host).urls
        if judge.retired and judge.host and urls == (judge.host.url,):
            raise ModelUnavailable(
                f"The provider no longer has {judge.model}. {judge.retired} Name a model with --model."
            )
    if plan.transcriptions and judge.asr_backend == "server":
        read_settings("asr", judge.asr_host)


def _folder_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,99}", text):
        raise argparse.ArgumentTypeError(f'"{text}" cannot name a folder; use letters, digits, ".", "-" and "_"')
    return text


def _default_name(arguments: argparse.Namespace, judge: Judge) -> str:
    name = re.sub(r"[^\w.+-]+", "-", served_name(judge.model).rpartition("/")[2])[:80].strip(".-") or "judge"
    base = name if arguments.model else arguments.preset
    return f"{base}-{judge.hears}" if arguments.asr or arguments.transcripts else base


def _tell_plan(plan: Plan, judge: Judge, clips: int, verb: str) -> None:
    if plan.transcriptions:
        minutes = plan.transcribed_seconds / 60
        print(f"{judge.asr} {verb} transcribe {plan.transcriptions:,} recordings, {minutes:,.1f} minutes in all.")
    count = f"at most {plan.requests:,}" if plan.transcriptions else f"{plan.requests:,}"
    minutes = plan.seconds / 60
    print(f"For {clips:,} clips, {judge.model} {verb} get {count} new requests", end="")
    print(f", with {minutes:,.1f} minutes of audio." if plan.seconds else ", with no audio.", flush=True)
    if plan.too_long:
        limit = f"{judge.max_seconds:g} s"
        warning = f"In {plan.too_long:,} of them a recording is over {limit}. On vLLM, this model hears only the first"
        print(f"{warning} {limit}.", file=sys.stderr)


def _tell_run(run: Run, path: Path) -> None:
    scored = sum(bool(each.clips) for each in run.judgements.values())
    errors = [note["error"] for each in run.judgements.values() for note in each.failures if "variant" in note]
    refused, unusable = errors.count(REFUSED), len(errors) - errors.count(REFUSED)
    note = f" {unusable:,} replies could not be used; the fail_note columns have them." if unusable else ""
    note += f" The server refused {refused:,} requests, whose clips count as failed." if refused else ""
    print(f"{run.name}: {scored:,} of {len(run.judgements):,} speakers have a score, in {path}.{note}", flush=True)
    if len(list(path.parent.glob("[!.]*/"))) > 1:
        print(f"{path.parent} also has another run. A submission may hold only one.", file=sys.stderr)


def _tell_next(folder: ClipFolder, clips: Path, runs: Path) -> None:
    if (clips / REFERENCE).is_file():
        options = ["--options", clips / OPTIONS] if folder.options.model_dump(exclude_defaults=True) else []
        command = ["speechboard", "score", "stance", "--reference", clips / REFERENCE, "--submission", runs, *options]
        print(f"To score it: {shlex.join(map(str, command))}")
    else:
        print(f"Submit the folder {runs}, or a zip of it.")
