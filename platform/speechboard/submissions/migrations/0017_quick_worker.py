from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0016_fair_play"),
    ]

    operations = [
        migrations.AddField(
            model_name="certification",
            name="is_long",
            field=models.BooleanField(default=False, editable=False, help_text="A quick worker has given it up."),
        ),
        migrations.AddField(
            model_name="evaluation",
            name="is_long",
            field=models.BooleanField(default=False, editable=False, help_text="A quick worker has given it up."),
        ),
        migrations.AddField(
            model_name="fingerprintjob",
            name="is_long",
            field=models.BooleanField(default=False, editable=False, help_text="A quick worker has given it up."),
        ),
        migrations.AddField(
            model_name="partjob",
            name="is_long",
            field=models.BooleanField(default=False, editable=False, help_text="A quick worker has given it up."),
        ),
    ]
