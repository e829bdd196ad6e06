from django.db import migrations


class Migration(migrations.Migration):
    """The table keeps its name, so no row is touched."""

    dependencies = [("challenges", "0015_track_task"), ("submissions", "0008_outages_and_limits")]

    operations = [
        migrations.AlterModelTable("Part", "submissions_part"),
        migrations.RenameModel("Part", "PartJob"),
    ]
