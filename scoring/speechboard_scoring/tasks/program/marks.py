"""What can be compared of an upload where its program gives nothing but totals."""

import hashlib
from pathlib import Path

import pandas as pd

from speechboard_scoring.files import File, open_files, read_lines
from speechboard_scoring.files.file import file_sha256
from speechboard_scoring.messages.findings import Findings, Unreadable
from speechboard_scoring.statistics.marks import Marks


def upload_marks(upload: Path, statistics: pd.DataFrame) -> Marks:
    """The lines count in any order. Where their order matters to the program, the totals tell two uploads apart."""
    with open_files(upload) as files:
        lines = sum(map(_sum_of_hashes, files))
    totals = statistics.drop(columns=["item", "group"]).to_numpy(float).tolist()
    return Marks(pd.Series([f"{lines} {totals}"], dtype=object), pd.Series([], dtype=object), can_coincide=False)


def _sum_of_hashes(file: File) -> int:
    try:
        return sum(
            int.from_bytes(hashlib.sha256(" ".join(line.split()).encode(errors="replace")).digest())
            for _, line in read_lines(file, Findings())
        )
    except Unreadable:  # It is not text.
        return int(file_sha256(file.path), 16)
