import django.db.models.deletion
from django.db import migrations, models

import speechboard.core.database


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0020_rules_and_ratings"),
        ("submissions", "0015_life_of_a_challenge"),
    ]

    operations = [
        migrations.CreateModel(
            name="Resemblance",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("verdict", models.CharField(max_length=10)),
                ("equal_errors", models.PositiveIntegerField()),
                ("earlier_errors", models.PositiveIntegerField()),
                ("later_errors", models.PositiveIntegerField()),
                ("is_sample", models.BooleanField()),
                ("usual_share", models.FloatField(null=True)),
                (
                    "earlier",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="submissions.evaluation"
                    ),
                ),
                (
                    "later",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="submissions.evaluation"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FingerprintJob",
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
                    models.DateTimeField(
                        db_index=True, default=speechboard.core.database.database_now, editable=False, null=True
                    ),
                ),
                ("lease", models.UUIDField(editable=False, null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0, editable=False)),
                (
                    "waiting_since",
                    models.DateTimeField(
                        editable=False, help_text="For a model, the storage or disk space.", null=True
                    ),
                ),
                ("finished_at", models.DateTimeField(editable=False, null=True)),
                ("findings", models.JSONField(default=list, editable=False)),
                ("reason", models.TextField(editable=False, help_text="Why it waits or failed. Teams read this.")),
                ("reason_wording", models.JSONField(default=str, editable=False)),
                ("log", models.TextField(editable=False, help_text="Details of the last fault, for organizers only.")),
                ("example_sha256", models.CharField(default="", max_length=64)),
                ("digest", models.CharField(default="", max_length=64)),
                ("errors", models.TextField(default="", help_text="Hashes of 64 bits, in Base64.")),
                ("can_coincide", models.BooleanField(default=True)),
                ("is_blank", models.BooleanField(default=False)),
                (
                    "compared_among",
                    models.PositiveIntegerField(help_text="How many teams there were at the time.", null=True),
                ),
                (
                    "evaluation",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fingerprint",
                        to="submissions.evaluation",
                    ),
                ),
                (
                    "setup",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="fingerprints", to="challenges.setup"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["compared_among", "status"], name="submissions_compare_2dacae_idx")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("evaluation", None)), fields=("setup",), name="one_example_a_setup"
                    )
                ],
            },
        ),
    ]
