import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0014_rules_and_ratings"),
    ]

    operations = [
        migrations.CreateModel(
            name="SystemLinks",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "paper_url",
                    models.URLField(
                        blank=True,
                        max_length=500,
                        validators=[django.core.validators.URLValidator(["https", "http"])],
                        verbose_name="address of the paper",
                    ),
                ),
                (
                    "code_url",
                    models.URLField(
                        blank=True,
                        max_length=500,
                        validators=[django.core.validators.URLValidator(["https", "http"])],
                        verbose_name="address of the code",
                    ),
                ),
                (
                    "submission",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="submissions.submission"
                    ),
                ),
            ],
            options={
                "verbose_name": "links of a system",
                "verbose_name_plural": "links of a system",
            },
        ),
    ]
