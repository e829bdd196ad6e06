"""How long the search of a data file for references takes, against `gzip -t` on the same file."""

import gzip
import io
import random
import resource
import subprocess
import tarfile
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from speechboard_scoring.screening.references import parsed_answers
from speechboard_scoring.screening.search import search
from speechboard_scoring.task import get_task

rng = random.Random(0)
WORDS = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 8))) for _ in range(20_000)]


def transcripts(prefix: str, count: int) -> bytes:
    return "".join(f"{prefix}{number} {' '.join(rng.choices(WORDS, k=16))}\n" for number in range(count)).encode()


def trials(count: int) -> bytes:
    return "".join(f"{int(rng.random() < 0.1)} e{n // 200}.wav t{n % 5000}.wav\n" for n in range(count)).encode()


def recordings(count: int) -> bytes:
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for number in range(count):
            member = tarfile.TarInfo(f"audio/{number}.wav")
            member.size = 100_000
            archive.addfile(member, io.BytesIO(b"RIFF\0\0\0\0WAVE" + rng.randbytes(member.size)))
    return packed.getvalue()


def measure(title: str, kind: str, reference: bytes, data: bytes) -> None:
    with TemporaryDirectory() as name:
        folder, task = Path(name), get_task(kind)
        (folder / "reference.txt").write_bytes(reference)
        (folder / "data.gz").write_bytes(gzip.compress(data, 1))
        began = time.perf_counter()
        subprocess.run(["gzip", "-t", folder / "data.gz"], check=True)
        unpacked = time.perf_counter()
        readings = parsed_answers(task, task.parse_options({}), folder / "reference.txt", folder)
        match = search(folder / "data.gz", "data.gz", {kind: readings}, folder)[0][kind]
        seconds = time.perf_counter() - unpacked
    print(
        f"{title}, {len(data) / 1e6:.0f} MB: {seconds:.1f} s, {seconds / (unpacked - began):.1f} times gzip; "
        f"{match.found:,} of {match.total:,} found; "
        f"peak so far {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB"
    )


if __name__ == "__main__":
    measure("Training transcripts", "asr", transcripts("test", 5000), transcripts("train", 200_000))
    measure("Recordings", "asr", transcripts("test", 5000), recordings(1000))
    key = trials(1_000_000)
    measure("A key of 1,000,000 trials", "verification", key, key)
