"""Text, tables and archives as people save them. docs/files.md lists the forms and the limits."""

from speechboard_scoring.files.archives import open_files
from speechboard_scoring.files.file import File, pick_files, report_passed_over, report_unused
from speechboard_scoring.files.json_records import parse_json, read_json_records
from speechboard_scoring.files.record import Record, as_text
from speechboard_scoring.files.records import RECORD_SUFFIXES, read_records
from speechboard_scoring.files.text import read_lines

__all__ = [
    "RECORD_SUFFIXES",
    "File",
    "Record",
    "as_text",
    "open_files",
    "parse_json",
    "pick_files",
    "read_json_records",
    "read_lines",
    "read_records",
    "report_passed_over",
    "report_unused",
]
