"""The admin, a module a feature."""

from speechboard.web.admin import challenges, phases, teams  # isort: skip  # the index lists them in this order
from speechboard.web.admin import data_files, descriptions, submissions, users

__all__ = ["challenges", "data_files", "descriptions", "phases", "submissions", "teams", "users"]
