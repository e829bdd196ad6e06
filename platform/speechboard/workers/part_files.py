"""A part as one stored file: a zip of its clips and its data, so that a model worker fetches nothing else."""

import json
import shutil
import zipfile
from pathlib import Path

from speechboard_scoring.hooks import Part

_DATA = "part.json"


def pack(part: Part, target: Path) -> Path:
    with zipfile.ZipFile(target, "w", strict_timestamps=False) as archive:
        archive.writestr(_DATA, json.dumps({"size": part.size, "data": part.data, "files": list(part.files)}))
        for number, path in enumerate(part.files.values()):
            archive.write(path, str(number))
    return target


def unpack(source: Path, folder: Path) -> Part:
    shutil.unpack_archive(source, folder, "zip")
    packed = json.loads((folder / _DATA).read_bytes())
    return Part(
        packed["size"], packed["data"], {name: folder / str(number) for number, name in enumerate(packed["files"])}
    )
