import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import speechboard.core.zones


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0006_setup_board_slices"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Orphan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=100)),
            ],
        ),
        migrations.AddField(
            model_name="challenge",
            name="registration_closed",
            field=models.BooleanField(
                default=False,
                help_text="No new team can register, whatever the dates say. Teams can still invite members.",
                verbose_name="registration is closed",
            ),
        ),
        migrations.AddField(
            model_name="challenge",
            name="registration_closes_at",
            field=models.DateTimeField(blank=True, help_text="Empty: it stays open.", null=True),
        ),
        migrations.AddField(
            model_name="challenge",
            name="registration_opens_at",
            field=models.DateTimeField(blank=True, help_text="Empty: it is open already.", null=True),
        ),
        migrations.AddField(
            model_name="challenge",
            name="time_zone",
            field=models.CharField(
                choices=speechboard.core.zones.zone_choices,
                default="UTC",
                help_text="Dates are entered and shown in it, and the daily quota turns at its midnight. Changing it moves no deadline.",
                max_length=40,
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="description_due_at",
            field=models.DateTimeField(
                blank=True,
                help_text="Teams can hand one in if this is set, or if the challenge requires one. Empty: no deadline.",
                null=True,
                verbose_name="system descriptions are due",
            ),
        ),
        migrations.AddField(
            model_name="track",
            name="overall",
            field=models.CharField(
                blank=True,
                choices=[("mean_rank", "By mean rank"), ("weighted_mean", "By the weighted mean of the scores")],
                help_text="Across this track's phases that have a weight.",
                max_length=15,
                verbose_name="overall ranking",
            ),
        ),
        migrations.AlterField(
            model_name="auditentry",
            name="created_at",
            field=models.DateTimeField(default=django.utils.timezone.now, verbose_name="time"),
        ),
        migrations.AlterField(
            model_name="challenge",
            name="requires_description",
            field=models.BooleanField(
                default=False,
                help_text="After the reveal, a team has no rank in a task that it has not described.",
                verbose_name="requires a system description",
            ),
        ),
        migrations.AlterField(
            model_name="page",
            name="body",
            field=models.TextField(
                help_text="Markdown. Write a formula as $x^2$, and one of the challenge's images as ![What it shows](name.png)."
            ),
        ),
        migrations.AlterField(
            model_name="phase",
            name="closes_at",
            field=models.DateTimeField(blank=True, help_text="Empty: no deadline.", null=True),
        ),
        migrations.AlterField(
            model_name="phase",
            name="opens_at",
            field=models.DateTimeField(blank=True, help_text="Empty: as soon as it has a reference.", null=True),
        ),
        migrations.AlterField(
            model_name="phase",
            name="reveal_at",
            field=models.DateTimeField(
                blank=True,
                help_text="It closes the phase for good. Final scores appear once the waiting uploads are scored.",
                null=True,
            ),
        ),
        migrations.CreateModel(
            name="DataFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(editable=False, max_length=255)),
                (
                    "description",
                    models.TextField(blank=True, help_text="Markdown, shown under its name.", max_length=2000),
                ),
                (
                    "audience",
                    models.CharField(
                        choices=[
                            ("nobody", "Nobody yet"),
                            ("track", "The approved teams of one track"),
                            ("teams", "All approved teams"),
                            ("everyone", "Everyone, without signing in"),
                        ],
                        default="nobody",
                        max_length=10,
                        verbose_name="released to",
                    ),
                ),
                (
                    "released_at",
                    models.DateTimeField(
                        blank=True, help_text="Empty: at once.", null=True, verbose_name="released from"
                    ),
                ),
                ("incoming", models.CharField(editable=False, max_length=32)),
                ("file_key", models.CharField(editable=False, max_length=100)),
                ("size", models.BigIntegerField(default=0, editable=False)),
                ("sha256", models.CharField(editable=False, max_length=64, verbose_name="SHA-256")),
                ("matches", models.JSONField(editable=False, null=True)),
                ("unread", models.JSONField(default=list, editable=False)),
                ("confirmed", models.JSONField(default=list, editable=False)),
                ("compared_with", models.JSONField(default=list, editable=False)),
                ("was_downloaded", models.BooleanField(default=False, editable=False)),
                (
                    "challenge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="data_files",
                        to="challenges.challenge",
                    ),
                ),
                (
                    "track",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="challenges.track",
                    ),
                ),
                (
                    "uploaded_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["challenge_id", "name"],
                "unique_together": {("challenge", "name")},
            },
        ),
        migrations.CreateModel(
            name="Image",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(editable=False, max_length=255)),
                ("file_key", models.CharField(editable=False, max_length=100)),
                ("sha256", models.CharField(editable=False, max_length=64)),
                (
                    "challenge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="images", to="challenges.challenge"
                    ),
                ),
            ],
            options={
                "ordering": ["challenge_id", "name"],
                "unique_together": {("challenge", "name")},
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.CharField(max_length=200, verbose_name="question")),
                ("slug", models.SlugField(help_text="Its name in exports, in the API and on the command line.")),
                (
                    "help",
                    models.TextField(blank=True, help_text="Markdown, shown under the question.", max_length=2000),
                ),
                (
                    "asked_of",
                    models.CharField(
                        choices=[
                            ("team", "Each team, at registration"),
                            ("member", "Each member, at registration (personal)"),
                            ("submission", "Each submission (a declaration)"),
                        ],
                        default="team",
                        help_text="A member's answer is hidden from teammates, and is deleted with the account.",
                        max_length=10,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("text", "Text"), ("choice", "Choice"), ("checkbox", "Checkbox"), ("file", "File")],
                        default="text",
                        max_length=10,
                    ),
                ),
                ("choices", models.TextField(blank=True, help_text="For a choice: one on a line.")),
                ("required", models.BooleanField(default=False, help_text="A required checkbox must be ticked.")),
                (
                    "is_public",
                    models.BooleanField(
                        default=False,
                        help_text="For a declaration: it becomes a column and a filter on the boards.",
                        verbose_name="public",
                    ),
                ),
                (
                    "is_retired",
                    models.BooleanField(default=False, help_text="Its answers stay.", verbose_name="no longer asked"),
                ),
                ("position", models.PositiveSmallIntegerField(default=0)),
                (
                    "challenge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="questions", to="challenges.challenge"
                    ),
                ),
            ],
            options={
                "ordering": ["challenge_id", "position", "id"],
                "unique_together": {("challenge", "slug")},
            },
        ),
    ]
