from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0013_keep_stored_groups"),
    ]

    operations = [
        migrations.AddField(
            model_name="setup",
            name="answers_digest",
            field=models.CharField(default="", editable=False, max_length=64),
        ),
    ]
