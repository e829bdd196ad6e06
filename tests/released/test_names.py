"""The names that programs, queues and old migrations were written against."""

from pkgutil import resolve_name

import pytest

from speechboard.core.queues import QUEUES

RELEASED = {
    "speechboard_scoring": "Finding Hooks InvalidReference ModelUnavailable Result UsageError evaluate task_names",
    "speechboard_scoring.plugin": "Example File Findings Hooks Items Metric ModelUnavailable Options Record Report "
    "Task Unreadable mean pick_files ratio read_lines read_records Analysis Cell Figure Finding Part Table Unit "
    "report_unused",
    "speechboard_scoring.tasks.s2st": "S2st",
    "speechboard_scoring.tasks.slu": "Slu",
    "speechboard_scoring.tasks.stance": "Stance",
    "speechboard_scoring.tasks.tsa_asr": "TsaAsr",
    "speechboard.cli.main": "main",
    "speechboard.settings": "INSTALLED_APPS",
    "speechboard.wsgi": "application",
    "speechboard.workers.runner": "run_next",
}


@pytest.mark.parametrize("module", RELEASED)
def test_released_names_are_where_they_were(module):
    assert [name for name in RELEASED[module].split() if not hasattr(resolve_name(module), name)] == []


def test_queues_keep_their_names():
    assert {"check", "score", "gpu"} <= set(QUEUES)
