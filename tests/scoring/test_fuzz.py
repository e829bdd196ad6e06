"""Every input gives a score, findings or InvalidReference. Each example is a valid case with one file damaged."""

import gzip
import json
import shutil
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring import InvalidReference, evaluate
from tests.examples import examples
from tests.scoring.mutations import damage, mutate, pack

CASES = {
    "tsa-asr": [
        "basic",
        "seglst",
        "utf16",
        "zip-per-session",
        "scored-regions",
        "mean-of-scenarios",
        "smartglasses-normalizer",
    ],
    "slu": ["basic", "json-object", "spreadsheet", "after-thinking", "key-text-is-a-letter"],
    "stance": ["paper-edges", "scores-only-semicolons"],
    "s2st": ["zh-en", "text-only", "clips-only"],
    "asr": ["kaldi-text-and-trn"],
    "classification": ["emotions"],
    "regression": ["mos", "three-targets"],
    "detection": ["preset-asvspoof5"],
    "diarization": ["regions-and-collar"],
    "enhancement": ["noisy-clips"],
    "tts": ["copy-of-a-prompt"],
    "translation": ["plain-lines"],
    "verification": ["shuffled-trials"],
}


def damaged_copy(source, folder, random):
    """The same files with one of them changed, loose or in an archive that may be damaged too."""
    paths = sorted(path for path in source.rglob("*") if path.is_file()) if source.is_dir() else [source]
    root = source if source.is_dir() else source.parent
    files = {str(path.relative_to(root)): path.read_bytes() for path in paths}
    name = random.choice(list(files) + [name for name in files if name.endswith(".jsonl")] * len(files))
    files[name] = mutate(files[name], random)
    copy = folder / source.name
    if random.random() < 0.2:
        packed = pack(files, random.choice(["zip", "tar"]))
        copy.write_bytes(damage(random.choice([packed, gzip.compress(packed, mtime=0)]), random))
    elif source.is_dir():
        (shutil.copytree(source, copy) / name).write_bytes(files[name])
    else:
        copy.write_bytes(files[name])
    return copy


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("side", ["submission", "reference"])
@pytest.mark.parametrize("task", CASES)
@examples(60)
@given(seed=st.integers(0, 2**32))
def test_damaged_file_gives_a_score_or_findings(task, side, seed):
    random = Random(seed)
    folder = Path(__file__).parent / "cases" / task / random.choice(CASES[task])
    case = json.loads((folder / "case.json").read_bytes())
    paths = {each: folder / case[each] for each in ("reference", "submission")}

    with TemporaryDirectory() as scratch:
        paths[side] = damaged_copy(paths[side], Path(scratch), random)
        try:
            result = evaluate(task, **paths, options=case.get("options"))
            findings, scores = result.findings, result.valid and [result.metrics, result.slices]
        except InvalidReference as refusal:
            assert side == "reference"
            findings, scores = refusal.findings, None

    assert bool(scores) != any(finding.severity == "error" for finding in findings)
    texts = [(finding.file, finding.message) for finding in findings]
    assert json.dumps([scores, texts], allow_nan=False, ensure_ascii=False).encode()  # as the site must store them
