"""Stored setups go on leaving to their servers the sampling that they left to them, so all rows of a board are alike."""

from typing import Any

from django.db import migrations, models


def keep_sampling(apps: Any, schema_editor: Any) -> None:
    for setup in apps.get_model("challenges", "Setup").objects.filter(phase__task__kind="s2st"):
        options = setup.options | setup.resolved_options
        is_served = options.get("llm") or options.get("captioner") or options.get("asr_backend") == "server"
        if is_served and not options.get("preset"):
            setup.options["unset_sampling"] = "server"
            if setup.resolved_options:
                setup.resolved_options["unset_sampling"] = "server"
            setup.save(update_fields=["options", "resolved_options"])


class Migration(migrations.Migration):
    dependencies = [("challenges", "0016_description_templates")]

    operations = [
        migrations.AddField("setup", "pins", models.JSONField(editable=False, null=True)),
        migrations.AddField("setup", "seconds_an_item", models.FloatField(editable=False, null=True)),
        migrations.RunPython(keep_sampling, migrations.RunPython.noop),
    ]
