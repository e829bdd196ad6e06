import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0004_reveals_and_discards"),
        ("submissions", "0003_arrival"),
    ]

    operations = [
        migrations.CreateModel(
            name="Part",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("received", "Received"),
                            ("checking", "Checking"),
                            ("rejected", "Rejected"),
                            ("checked", "Checked"),
                            ("queued", "Queued"),
                            ("scoring", "Scoring"),
                            ("scored", "Scored"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="received",
                        editable=False,
                        max_length=10,
                    ),
                ),
                ("queue", models.CharField(default="check", editable=False, max_length=10)),
                (
                    "due_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now, editable=False, null=True),
                ),
                ("lease", models.UUIDField(editable=False, null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0, editable=False)),
                (
                    "waiting_since",
                    models.DateTimeField(editable=False, help_text="For a model that is unavailable.", null=True),
                ),
                ("finished_at", models.DateTimeField(editable=False, null=True)),
                ("findings", models.JSONField(default=list, editable=False)),
                ("reason", models.TextField(editable=False, help_text="Why it waits or failed. Teams read this.")),
                ("log", models.TextField(editable=False, help_text="Details of the last fault, for organizers only.")),
                ("round", models.PositiveSmallIntegerField()),
                ("size", models.PositiveIntegerField(help_text="Its number of items.")),
                ("file_key", models.CharField(max_length=100)),
                ("is_rescore", models.BooleanField()),
                ("turn", models.BigIntegerField(help_text="Teams take turns, a part each.")),
                ("libraries", models.JSONField(default=dict)),
                (
                    "evaluation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="parts",
                        to="submissions.evaluation",
                    ),
                ),
                (
                    "setup",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="challenges.setup"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
