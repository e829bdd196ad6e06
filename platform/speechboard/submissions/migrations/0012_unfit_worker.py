import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0017_pins"),
        ("submissions", "0011_utf8_copies"),
    ]

    operations = [
        migrations.CreateModel(
            name="UnfitWorker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                ("tried_at", models.DateTimeField()),
                ("reason_wording", models.JSONField(default=str)),
                ("log", models.TextField()),
                (
                    "setup",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="challenges.setup"
                    ),
                ),
            ],
            options={
                "unique_together": {("name", "setup")},
            },
        ),
    ]
