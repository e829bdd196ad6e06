from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0007_zones_questions_and_files"),
        ("submissions", "0005_declarations_and_voids"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="evaluation",
            index=models.Index(fields=["setup", "status"], name="submissions_setup_i_075506_idx"),
        ),
    ]
