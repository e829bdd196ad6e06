import hashlib
import json
from typing import Any

from django.db import migrations, models


def screen_again(apps: Any, schema_editor: Any) -> None:
    """Every file is left without a coverage, so it is searched again. What was found and confirmed is kept."""
    for data in apps.get_model("challenges", "DataFile").objects.exclude(matches=None):
        data.matches = {
            sha256: {
                "sha256": sha256,
                "match": {"found": old["found"], "total": old["lines"], "places": old["places"]},
                "is_parsed": True,
                "was_hidden": True,
            }
            for sha256, old in data.matches.items()
        }
        if "unread" in data.confirmed:  # it holds only if the same files cannot be compared today
            digest = hashlib.sha256(json.dumps([len(data.unread), data.unread]).encode()).hexdigest()[:16]
            data.confirmed = [*data.confirmed, f"unread-{digest}"]
        data.save(update_fields=["matches", "confirmed"])


class Migration(migrations.Migration):
    dependencies = [("challenges", "0009_outages_and_limits")]

    operations = [
        migrations.AddField("datafile", "coverage", models.JSONField(editable=False, null=True)),
        migrations.AddField("datafile", "mailed", models.JSONField(default=list, editable=False)),
        migrations.RunPython(screen_again),
        migrations.RemoveField("datafile", "unread"),
    ]
