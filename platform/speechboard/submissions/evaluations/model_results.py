"""The cache of what models made of each clip. A large submission adds tens of thousands of rows."""

import json
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from speechboard.submissions.models import ModelResult

KEYS_A_QUERY = 900
PAUSE_SECONDS = 0.2
KEEP_UNUSED = timedelta(days=180)


def recall(keys: Sequence[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    today = timezone.localdate()
    for start in range(0, len(keys), KEYS_A_QUERY):
        rows = ModelResult.objects.filter(key__in=keys[start : start + KEYS_A_QUERY])
        stored = list(rows.values_list("key", "value", "used_on"))
        found |= {key: json.loads(value) for key, value, _ in stored}
        if any(used_on < today for *_, used_on in stored):
            rows.update(used_on=today)
    return found


def remember(entries: Mapping[str, Any]) -> None:
    rows = [ModelResult(key=key, value=json.dumps(value)) for key, value in entries.items()]
    ModelResult.objects.bulk_create(rows, ignore_conflicts=True)


def drop_unused_results() -> None:
    unused = ModelResult.objects.filter(used_on__lt=timezone.localdate() - KEEP_UNUSED)
    # Rows go a batch at a time, as uploads wait while SQLite writes.
    while keys := list(unused.values_list("key", flat=True)[:KEYS_A_QUERY]):
        unused.filter(key__in=keys).delete()
        time.sleep(PAUSE_SECONDS)
