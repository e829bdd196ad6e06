from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries templates, static files and fixtures inside the package; a checkout has them at its top.
RESOURCES = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]
