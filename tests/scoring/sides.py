"""Scoring files that a test gives as text."""

from pathlib import Path
from tempfile import TemporaryDirectory

from speechboard_scoring import evaluate


def score(task, reference, submission, **options):
    """Each side is the text of one file, or a mapping from names to texts."""
    with TemporaryDirectory() as scratch:
        folders = Path(scratch, "reference"), Path(scratch, "submission")
        for folder, files in zip(folders, (reference, submission), strict=True):
            folder.mkdir()
            for name, content in ({"file.txt": files} if isinstance(files, str) else files).items():
                (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return evaluate(task, *folders, options)


def assert_finding(result, severity, line, mention):
    found = [(each.severity, each.line, mention in each.message) for each in result.findings]
    assert found == [(severity, line, True)], result.findings
