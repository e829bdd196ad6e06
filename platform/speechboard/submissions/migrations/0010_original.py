from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("challenges", "0015_track_task"), ("submissions", "0009_part_job")]

    operations = [
        migrations.CreateModel(
            name="Original",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(db_index=True, max_length=64)),
                ("file_key", models.CharField(max_length=100)),
                ("setup", models.OneToOneField("challenges.setup", models.CASCADE, null=True, related_name="+")),
                (
                    "submission",
                    models.OneToOneField("submissions.submission", models.CASCADE, null=True, related_name="+"),
                ),
            ],
        ),
    ]
