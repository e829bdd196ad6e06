from django.apps.registry import Apps
from django.db import migrations, models
from django.utils import timezone


def keep_revealed(apps: Apps, schema_editor: object) -> None:
    phases = apps.get_model("challenges", "Phase").objects
    phases.filter(reveal_at__lte=timezone.now()).update(revealed_at=models.F("reveal_at"))


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0003_describe_released_setups"),
    ]

    operations = [
        migrations.AddField(
            model_name="phase",
            name="revealed_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="setup",
            name="is_discarded",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AlterField(
            model_name="phase",
            name="reveal_at",
            field=models.DateTimeField(
                blank=True,
                help_text="UTC. It closes the phase for good. Final scores appear once the waiting uploads are scored.",
                null=True,
            ),
        ),
        migrations.RunPython(keep_revealed, migrations.RunPython.noop),
    ]
