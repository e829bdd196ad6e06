"""What a task in another package may import. These names keep working in later releases."""

from speechboard_scoring.answers import ClipAnswer, LabelAnswer, TextAnswer, TurnAnswer
from speechboard_scoring.files import File, Record, pick_files, read_lines, read_records, report_unused
from speechboard_scoring.files.budget import Unit
from speechboard_scoring.formats.examples import Example
from speechboard_scoring.formats.items import Items
from speechboard_scoring.hooks import Hooks, ModelMissing, ModelUnavailable, Part
from speechboard_scoring.messages.findings import Finding, Findings, Unreadable
from speechboard_scoring.options import Options, preset_option
from speechboard_scoring.printing.analysis import Analysis, Cell, Figure, Table
from speechboard_scoring.reporting import Report, Stimulus, StoredDetails
from speechboard_scoring.statistics.marks import Marks, marks_of
from speechboard_scoring.statistics.metrics import Metric, mean, ratio
from speechboard_scoring.task import Task

__all__ = [
    "Analysis",
    "Cell",
    "ClipAnswer",
    "Example",
    "Figure",
    "File",
    "Finding",
    "Findings",
    "Hooks",
    "Items",
    "LabelAnswer",
    "Marks",
    "Metric",
    "ModelMissing",
    "ModelUnavailable",
    "Options",
    "Part",
    "Record",
    "Report",
    "Stimulus",
    "StoredDetails",
    "Table",
    "Task",
    "TextAnswer",
    "TurnAnswer",
    "Unit",
    "Unreadable",
    "marks_of",
    "mean",
    "pick_files",
    "preset_option",
    "ratio",
    "read_lines",
    "read_records",
    "report_unused",
]
