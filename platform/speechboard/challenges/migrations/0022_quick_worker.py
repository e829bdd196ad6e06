from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0021_life_of_a_challenge"),
    ]

    operations = [
        migrations.AddField(
            model_name="setup",
            name="is_long",
            field=models.BooleanField(default=False, editable=False, help_text="A quick worker has given it up."),
        ),
    ]
