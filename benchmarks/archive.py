"""The archive of a board of 160 teams, with a heat map of eight dialects and two public declarations.

python -m benchmarks.archive        (about two minutes)
"""

import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.boards import apart
from benchmarks.timing import BIN, run
from speechboard.cli.server.startup import start_django

TEAMS, ITEMS = 160, 400
DIALECTS = ["普通话", "粤语", "吴语", "闽南语", "客家话", "湘语", "赣语", "晋语"]
NAMES = [
    "Synthetic 🦉 {}",
    "合成语音与语言信息处理实验室第{}队",
    "Synthetic Speech and Language Laboratory no. {}",
]


def table(labels: np.ndarray) -> str:
    return "id,label\n" + "".join(f"{item},c{label}\n" for item, label in enumerate(labels))


def populate(folder: Path) -> None:
    start_django(folder, migrate=True)
    from speechboard.teams.registration import create_team
    from tests.site import cast

    rng, challenge = np.random.default_rng(1), cast.make_challenge("large", cast.person("organizer"))
    cast.ask(challenge, "data", "submission", "choice", ["constrained", "open"], is_public=True)
    cast.ask(challenge, "streaming", "submission", "checkbox", is_public=True)
    truth = rng.integers(0, 4, ITEMS)
    dialects = "".join(f"{item},{DIALECTS[item % len(DIALECTS)]}\n" for item in range(ITEMS))
    reference = cast.zipped({"reference.csv": table(truth), "attributes.csv": f"id,dialect\n{dialects}"})
    phase = cast.make_phase(challenge, "classification", reference)
    for number in range(TEAMS):
        user = cast.person(f"team{number}")
        create_team(user, challenge, NAMES[number % len(NAMES)].format(number))
        labels = np.where(rng.random(ITEMS) < rng.uniform(0.3, 0.9), truth, rng.integers(0, 4, ITEMS))
        declared = {"data": str(rng.choice(["constrained", "open"])), "streaming": str(rng.choice(["yes", "no"]))}
        cast.scored(user, phase, cast.file(table(labels)), system_name=f"System {number}", declarations=declared)


def main() -> None:
    os.environ.pop("DATABASE_URL", None)
    os.environ["SPEECHBOARD_LOG_LEVEL"] = "WARNING"
    with tempfile.TemporaryDirectory() as scratch:
        data, site = Path(scratch) / "data", Path(scratch) / "site"
        apart(populate, data)
        archived = run(BIN / "speechboard", "archive", "large", site, "--data-dir", data)
        pages, files = len(list(site.glob("*.html"))), len(list(site.glob("files/*")))
    print(f"{pages} pages and {files} tables and charts: {archived.seconds:.0f} s, {archived.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
