"""Small scoring programs, and what tests need to run them."""

import textwrap

import pytest
import yaml

from speechboard_scoring.task import task_names

# What every other task does by itself, such as reading a format, is here up to each program.
BUILT_IN = [name for name in task_names() if name != "program"]

PRELUDE = """\
import json, os, sys
def write(name, *records):
    with open("/app/output/" + name, "w") as file:
        file.writelines(json.dumps(each) + "\\n" for each in records)
"""

# The key has a line "id label" for each item, and so has a submission.
MATCHING = """
key = dict(line.split() for line in open("/app/input/ref/key.txt"))
answers = dict(line.split() for line in open("/app/input/res/answers.txt"))
print("The first answer is", next(iter(key.values())))
items = [{"item": id, "group": id[:3], "right": int(answers.get(id) == key[id]), "label": key[id]} for id in key]
scores = {"accuracy": sum(item["right"] for item in items) / len(items), "answered": len(answers)}
"""
WRITING = '\nwrite("items.jsonl", *items)\nwrite("scores.json", scores)\n'

ACCURACY = {"key": "accuracy", "label": "Accuracy", "better": "higher", "percent": True, "mean": "right"}
TOTAL_ACCURACY = {name: value for name, value in ACCURACY.items() if name != "mean"}
ANSWERED = {"key": "answered", "better": "higher", "decimals": 0}
LABELS = {f"s{number // 2:02}-{number % 2}": ("zebra", "okapi")[number % 3 == 0] for number in range(24)}


def labels(wrong=0):
    """Returns the key, with its first few labels spoilt."""
    return "".join(
        f"{item} {'gnu' if place < wrong else label}\n" for place, (item, label) in enumerate(LABELS.items())
    )


def program(change="", metrics=(ACCURACY, ANSWERED), code=None, **metadata):
    """Returns a program's files. `change` runs between the scoring and the writing."""
    source = PRELUDE + (MATCHING + textwrap.dedent(change) + WRITING if code is None else textwrap.dedent(code))
    described = {"command": "python score.py", "metrics": list(metrics)} | metadata
    return {"score.py": source, "metadata.yaml": yaml.safe_dump(described)}


def folder_of(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


needs_bubblewrap = pytest.mark.usefixtures("bubblewrap")
