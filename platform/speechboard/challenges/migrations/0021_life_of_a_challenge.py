import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import speechboard.challenges.models.challenge


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0020_rules_and_ratings"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="auditentry",
            name="user",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="challenge",
            name="citation",
            field=models.TextField(
                blank=True,
                help_text="The BibTeX entry of the challenge's paper. Empty: the site makes one for the challenge's page.",
                max_length=5000,
                validators=[speechboard.challenges.models.challenge._check_bibtex],
                verbose_name="citation",
            ),
        ),
        migrations.AddField(
            model_name="challenge",
            name="contact_email",
            field=models.EmailField(
                blank=True,
                help_text="It is public, and replies to the challenge's mail go to it.",
                max_length=254,
                verbose_name="contact address",
            ),
        ),
        migrations.AddField(
            model_name="challenge",
            name="erase_at",
            field=models.DateTimeField(
                blank=True,
                help_text="Personal answers, the files sent at registration and the log of downloads are erased then, if every phase has ended. Results stay. You get 14 days' notice.",
                null=True,
                verbose_name="erase personal data on",
            ),
        ),
        migrations.AddField(
            model_name="challenge",
            name="erased_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="challenge",
            name="erasure_due_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="challenge",
            name="reviewers",
            field=models.ManyToManyField(blank=True, related_name="reviewed_challenges", to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name="phase",
            name="is_benchmark",
            field=models.BooleanField(
                default=False,
                help_text="After the reveal, keep taking uploads, and rank them in a view beside the final results. It needs a daily quota. New teams can come only while registration is open.",
                verbose_name="permanent benchmark",
            ),
        ),
        migrations.AddField(
            model_name="phase",
            name="participants_only",
            field=models.BooleanField(
                default=False,
                help_text="Only approved teams and organizers see its board, also after the reveal.",
                verbose_name="board for participants only",
            ),
        ),
        migrations.CreateModel(
            name="FaqEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("translations", models.JSONField(blank=True, default=dict, editable=False)),
                ("question", models.TextField(max_length=4000, verbose_name="question")),
                ("answer", models.TextField(help_text="Markdown.", max_length=8000, verbose_name="answer")),
                ("teams_only", models.BooleanField(default=False, verbose_name="approved teams only")),
                (
                    "challenge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="faq",
                        to="challenges.challenge",
                        verbose_name="challenge",
                    ),
                ),
            ],
            options={
                "verbose_name": "FAQ entry",
                "verbose_name_plural": "FAQ",
                "ordering": ["id"],
            },
        ),
    ]
