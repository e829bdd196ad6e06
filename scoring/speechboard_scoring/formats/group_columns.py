"""The columns of a reference that name its speakers and sessions."""

from speechboard_scoring.files import Record

# These columns make groups by themselves. The stronger comes first, and each has the headers that serve for it.
GROUP_COLUMNS = {"speaker": ("speaker", "speaker_id"), "session": ("session", "session_id")}

# A task may give this column too. It then comes first, since the task's metrics need each system whole.
SYSTEM = "system"

# This maps the name of a column to its value for each item that has one.
GroupColumns = dict[str, dict[str, str]]


def note_group_columns(columns: GroupColumns, item: str, record: Record) -> None:
    """Adds what a row of the reference says of its speaker and its session."""
    for name, headers in GROUP_COLUMNS.items():
        if value := record.text(*headers):
            columns.setdefault(name, {})[item] = value
