from django.db import migrations


class Migration(migrations.Migration):
    """The table keeps its name, so no row is touched."""

    dependencies = [
        ("challenges", "0014_answers_digest"),
        ("submissions", "0008_outages_and_limits"),
        ("teams", "0008_safe_defaults"),
    ]

    operations = [
        migrations.AlterModelTable("Task", "challenges_task"),
        migrations.RenameModel("Task", "TrackTask"),
    ]
