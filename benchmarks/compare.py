"""`speechboard compare` on ten systems, for a synthetic test set of the size of LibriSpeech's test-clean.

python -m benchmarks.compare        (about half a minute)
"""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import BIN, median_of, run, score_command, verdict

UTTERANCES, SPEAKERS, SYSTEMS, ROUNDS = 2620, 40, 10, 3
MAX_SECONDS = 10


def write_files(folder: Path) -> list[Path]:
    """Returns the reference, and then the systems, with about 3% to 12% of their words wrong."""
    rng = random.Random(0)
    words = ["".join(rng.choices("eeeaaiioonnssttrrlhdcumfpgwybvk", k=rng.randrange(2, 8))) for _ in range(8000)]
    texts = {f"{1000 + n % SPEAKERS}-1-{n:04}": rng.choices(words, k=rng.randrange(4, 37)) for n in range(UTTERANCES)}
    paths = []
    for rate in [0, *range(3, 3 + SYSTEMS)]:
        lines = (
            " ".join([item, *(rng.choice(words) if rng.random() < rate / 100 else word for word in text)])
            for item, text in texts.items()
        )
        paths.append(path := folder / f"wrong-{rate}.txt")
        path.write_text("\n".join(lines))
    return paths


def main(folder: Path) -> bool:
    reference, *systems = write_files(folder)
    command = [BIN / "speechboard", "compare", "asr", "--reference", reference, *systems]
    files = "--table", folder / "table.tex", "--report", folder / "report.html"
    commands = score_command("asr", reference, systems[0]), command, [*command, *files]
    one, plain, whole = (median_of([run(*each) for _ in range(ROUNDS)]) for each in commands)
    print(f"one system's score: {one.seconds:.1f} s")
    print(f"ten compared: {plain.seconds:.1f} s, {plain.seconds / one.seconds:.1f} times as long")
    print(f"the report has {(folder / 'report.html').stat().st_size / 1e6:.1f} MB")
    words = f"with a table and a report: {whole.seconds:.1f} s, {whole.seconds / one.seconds:.1f} times as long"
    return verdict({words: whole.seconds <= MAX_SECONDS})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not main(Path(temporary)))
