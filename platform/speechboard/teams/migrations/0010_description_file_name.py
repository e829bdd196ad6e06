from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("teams", "0009_life_of_a_challenge"),
    ]

    operations = [
        migrations.AddField(
            model_name="systemdescription",
            name="file_name",
            field=models.CharField(default="", editable=False, max_length=255),
        ),
        migrations.AlterField(
            model_name="team",
            name="reason",
            field=models.TextField(
                blank=True,
                help_text="The team reads this. A disqualification needs one. A new status clears the old reason.",
                max_length=1000,
                verbose_name="reason",
            ),
        ),
    ]
