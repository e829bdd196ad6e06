"""Deleting rows together with their stored files. Rows may share a file, which goes with the last of them."""

from collections.abc import Iterable
from datetime import timedelta

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.deletion import Collector
from django.utils import timezone

from speechboard.challenges.models import Orphan
from speechboard.core.storage import file_columns

BATCH = 900  # SQLite limits the number of values in one query.


@transaction.atomic
def delete_rows(rows: QuerySet) -> None:
    """Deletes the rows and all that depends on them, and has the sweeper remove their files."""
    collector = Collector(rows.db, origin=rows)
    collector.collect(rows.order_by())
    doomed = list(collector.fast_deletes)
    for model, instances in collector.data.items():
        ids = [each.pk for each in instances]
        doomed += [model._base_manager.filter(pk__in=ids[at : at + BATCH]) for at in range(0, len(ids), BATCH)]
    schedule_deletion(
        key for each in doomed for name in file_columns(each.model) for key in each.values_list(name, flat=True)
    )
    collector.delete()


def schedule_deletion(keys: Iterable[str]) -> None:
    """Call in the transaction that stops naming them. The sweeper removes the files."""
    Orphan.objects.bulk_create(Orphan(key=key) for key in set(keys) if key)


def schedule_deletion_unless_referenced(key: str) -> None:
    """Call before storing a large file, which a killed process or an outage could leave without its row."""
    Orphan.objects.create(key=key, spared_until=timezone.now() + timedelta(days=1))


def remove_orphans() -> None:
    due = Orphan.objects.exclude(spared_until__gt=timezone.now())
    while orphans := dict(due.values_list("pk", "key")[:BATCH]):
        keys = set(orphans.values())
        for model in apps.get_models():
            for name in file_columns(model):
                keys -= set(model._base_manager.filter(**{f"{name}__in": keys}).values_list(name, flat=True))
        for key in keys:
            default_storage.delete(key)
        Orphan.objects.filter(pk__in=orphans).delete()
