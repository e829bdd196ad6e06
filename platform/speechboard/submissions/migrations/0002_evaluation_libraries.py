from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="evaluation",
            name="libraries",
            field=models.JSONField(default=dict, help_text="By package, the versions that computed the scores."),
        ),
    ]
