from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("teams", "0007_outages_and_limits"),
    ]

    operations = [
        migrations.AddField(
            model_name="systemdescription",
            name="late_since",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="team",
            name="asks_to_withdraw",
            field=models.BooleanField(default=False, editable=False),
        ),
    ]
