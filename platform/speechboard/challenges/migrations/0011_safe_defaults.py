from django.apps.registry import Apps
from django.db import migrations, models
from django.utils import timezone


def keep_final(apps: Apps, schema_editor: object) -> None:
    """Where teams were promised more time for their descriptions, the sweeper makes the results final."""
    phases = apps.get_model("challenges", "Phase").objects.exclude(revealed_at=None)
    promised = {"task__track__challenge__requires_description": True, "task__description_due_at__gt": timezone.now()}
    phases.exclude(pk__in=phases.filter(**promised).values("pk")).update(final_at=models.F("revealed_at"))


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0010_screening_by_answers"),
    ]

    operations = [
        migrations.AddField(
            model_name="phase",
            name="final_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="challenge",
            name="is_draft",
            field=models.BooleanField(
                default=True, help_text="A draft is visible to its organizers alone.", verbose_name="draft"
            ),
        ),
        migrations.AlterField(
            model_name="phase",
            name="feedback",
            field=models.CharField(
                choices=[
                    ("full", "Full: all metrics, and the reference itself (for development data)"),
                    ("scores", "Scores: metrics of the public subset only"),
                    ("none", "None: only that a submission was valid and was scored"),
                ],
                default="none",
                max_length=10,
                verbose_name="feedback",
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="description_due_at",
            field=models.DateTimeField(
                blank=True,
                help_text="Teams can hand one in if this is set, or if the challenge requires one. Ranks stay provisional while a required one is not yet due. Empty: one that comes after the reveal counts once you accept it.",
                null=True,
                verbose_name="system descriptions are due",
            ),
        ),
        migrations.RunPython(keep_final, migrations.RunPython.noop),
    ]
