from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("challenges", "0011_safe_defaults")]

    operations = [
        migrations.AddField("setup", "giveaway", models.JSONField(default=str, editable=False)),
        migrations.AddField("setup", "grouping", models.JSONField(editable=False, null=True)),
        migrations.AddField("setup", "keeps_sides", models.BooleanField(default=False, editable=False)),
        migrations.AddField("setup", "was_live", models.BooleanField(default=False, editable=False)),
    ]
