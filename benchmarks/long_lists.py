"""What one file of a million trials costs a site, in CPU time of all its processes and in storage.

python -m benchmarks.long_lists        (about three minutes)
"""

import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.more_tasks import files
from benchmarks.timing import verdict
from tests.live.server import Server, outcome, upload

TRIALS, ROUNDS = 1_000_000, 3
MAX_SECONDS, MAX_MEGABYTES = 6, 25
CASES = {
    "verification": ("verification", {}),
    "detection": ("detection", {}),
    "detection, half of it private": ("detection", {"feedback": "scores", "private_share": 0.5}),
}


def cpu_seconds(server: Server) -> float:
    """A process that has ended counts in the one that waited for it."""
    return sum(sum(each.cpu_times()[:4]) for each in [psutil.Process(server.process.pid), *server.children()])


def megabytes(server: Server) -> float:
    return sum(path.stat().st_size for path in (server.folder / "files").rglob("*") if path.is_file()) / 1e6


def cost(task: str, folder: Path, split: dict[str, object]) -> tuple[float, float]:
    """Returns the medians."""
    reference, scores = files(task, folder, TRIALS)
    with Server("demo", folder, "--model-workers=0", examples=["smartglasses"]) as server:
        phase, api, costs = server.add_phase(task, reference, **split), server.api(), []
        for number in range(ROUNDS):
            time.sleep(3)
            before = cpu_seconds(server), megabytes(server)
            result = outcome(api, upload(api, phase, scores.read_bytes() + b"\n" * number, scores.name))
            if result["status"] != "scored":
                raise SystemExit(f"The file was not scored: {result}")
            time.sleep(1)
            costs.append((cpu_seconds(server) - before[0], megabytes(server) - before[1]))
    print(f"{task}: the file has {scores.stat().st_size / 1e6:.0f} MB")
    seconds, stored = (sorted(each)[ROUNDS // 2] for each in zip(*costs, strict=True))
    return seconds, stored


def main() -> bool:
    checks = {}
    for name, (task, split) in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            seconds, stored = cost(task, Path(scratch), split)
        checks[f"{name}: {seconds:.1f} CPU seconds"] = seconds <= MAX_SECONDS
        checks[f"{name}: {stored:.1f} MB"] = stored <= MAX_MEGABYTES
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(not main())
