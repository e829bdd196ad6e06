import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0007_zones_questions_and_files"),
        ("teams", "0002_allowance_of_phase"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="team",
            name="tracks",
            field=models.ManyToManyField(blank=True, related_name="teams", to="challenges.track"),
        ),
        migrations.AddField(
            model_name="team",
            name="in_all_tracks",
            field=models.BooleanField(default=True, editable=False),
        ),
        migrations.AlterField(
            model_name="allowance",
            name="closes_at",
            field=models.DateTimeField(
                blank=True,
                help_text="After the deadline, and not after the reveal.",
                null=True,
                verbose_name="own deadline",
            ),
        ),
        migrations.CreateModel(
            name="Download",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255, verbose_name="file")),
                ("sha256", models.CharField(max_length=64, verbose_name="SHA-256")),
                ("began_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "challenge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="downloads", to="challenges.challenge"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="downloads",
                        to="teams.team",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("value", models.TextField()),
                ("file_key", models.CharField(editable=False, max_length=100)),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="answers", to="challenges.question"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="answers", to="teams.team"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["question", "id"],
                "constraints": [
                    models.UniqueConstraint(fields=("team", "question", "user"), name="one_answer_a_member"),
                    models.UniqueConstraint(
                        condition=models.Q(("user", None)), fields=("team", "question"), name="one_answer_a_team"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="SystemDescription",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("file_key", models.CharField(editable=False, max_length=100)),
                ("sha256", models.CharField(editable=False, max_length=64)),
                ("received_at", models.DateTimeField(editable=False, null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("received", "Received"), ("accepted", "Accepted"), ("returned", "Returned")],
                        default="received",
                        help_text="A returned one counts as missing, and may be replaced after the deadline too.",
                        max_length=10,
                    ),
                ),
                (
                    "note",
                    models.TextField(
                        blank=True, help_text="The team reads this. Returning needs one.", max_length=2000
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="descriptions", to="challenges.task"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="descriptions", to="teams.team"
                    ),
                ),
            ],
            options={
                "ordering": ["team_id", "task_id"],
                "unique_together": {("team", "task")},
            },
        ),
    ]
