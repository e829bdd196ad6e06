"""The columns of a reference that name its speakers and sessions."""

from speechboard_scoring.files import Record

# The columns that make groups by themselves, the stronger first, each with the headers that serve.
GROUP_COLUMNS = {"speaker": ("speaker", "speaker_id"), "session": ("session", "session_id")}

# By the name of a column, its value for each item that has one.
GroupColumns = dict[str, dict[str, str]]


def note_group_columns(columns: GroupColumns, item: str, record: Record) -> None:
    """Add what a row of the reference says of its speaker and its session."""
    for name, headers in GROUP_COLUMNS.items():
        if value := record.text(*headers):
            columns.setdefault(name, {})[item] = value
