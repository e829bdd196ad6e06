import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="setup",
            name="is_pending",
            field=models.BooleanField(default=True, editable=False),
        ),
        migrations.AddField(
            model_name="setup",
            name="metric_descriptions",
            field=models.JSONField(default=list, editable=False),
        ),
        migrations.AddField(
            model_name="setup",
            name="resolved_options",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="setup",
            name="signature_parts",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="setup",
            name="task_version",
            field=models.PositiveIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="setup",
            name="upgrade_notice",
            field=models.TextField(default="", editable=False),
        ),
        migrations.AddField(
            model_name="setup",
            name="upgrade_of",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="upgrades",
                to="challenges.setup",
            ),
        ),
        migrations.AddField(
            model_name="setup",
            name="upgrade_outcome",
            field=models.CharField(
                choices=[("stuck", "Stuck"), ("ready", "Ready"), ("switched", "Switched")],
                default="",
                editable=False,
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="usual_metric",
            field=models.CharField(default="", editable=False, max_length=40),
        ),
    ]
