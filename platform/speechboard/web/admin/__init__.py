"""The admin, a module a feature."""

from speechboard.web.admin import (
    challenges,
    data_files,
    descriptions,
    inquiries,
    legal,
    phases,
    submissions,
    teams,
    users,
)

__all__ = ["challenges", "data_files", "descriptions", "inquiries", "legal", "phases", "submissions", "teams", "users"]
