import re
import shlex
import subprocess
import sys

import pytest

from docs.tools.tables import built_in_tasks
from speechboard.config.resources import RESOURCES as ROOT

COG_FLAGS = ["-P", "-n", "utf-8", "-I", "docs/tools", "-p", "import tables"]
PATTERNS = ["docs/*.md", "docs/tasks/*.md"]
RENEW = f".venv/bin/cog -r {shlex.join(COG_FLAGS)} {' '.join(PATTERNS)}"
SHARED_PAGES = [ROOT / f"docs/{name}.md" for name in ("presets", "attributes", "models", "model-servers")]
TASKS = {task.name: task for task in built_in_tasks()}


def page_of(name):
    return ROOT / ("docs/programs.md" if name == "program" else f"docs/tasks/{name}.md")


def test_the_generated_tables_are_up_to_date():
    pages = [page.relative_to(ROOT) for pattern in PATTERNS for page in ROOT.glob(pattern)]
    command = [sys.executable, "-m", "cogapp", "--check", "--diff", "--verbosity=1", *COG_FLAGS, *pages]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"{done.stdout}{done.stderr}\nRenew the manual's tables with:\n{RENEW}"


def test_every_task_has_a_page():
    assert "asr" in TASKS
    assert [name for name in TASKS if not page_of(name).exists()] == []


@pytest.mark.parametrize("name", sorted(TASKS.keys() - {"program"}))
def test_each_option_and_metric_is_named_on_its_tasks_page_or_on_a_shared_one(name):
    task, page = TASKS[name], page_of(name)
    siblings = [page.with_name(target) for target in re.findall(r"\]\(([\w-]+\.md)", page.read_text(encoding="utf-8"))]
    pages = [page, *siblings, *SHARED_PAGES]
    named = {word for each in pages for word in re.findall(r"`([\w.]+)[`=:]", each.read_text(encoding="utf-8"))}
    options = {re.sub(r"^(caption|summary|emotion|style|nv)_", "STAGE_", key) for key in task.options_type.model_fields}
    metrics = {metric.key for metric in task.metrics(task.parse_options({}))}
    assert (options | metrics) - named == set()
