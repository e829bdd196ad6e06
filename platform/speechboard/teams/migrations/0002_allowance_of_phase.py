import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0004_reveals_and_discards"),
        ("teams", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="allowance",
            name="closes_at",
            field=models.DateTimeField(
                blank=True,
                help_text="UTC. After the deadline, and not after the reveal.",
                null=True,
                verbose_name="own deadline",
            ),
        ),
        migrations.AlterField(
            model_name="allowance",
            name="phase",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="allowances", to="challenges.phase"
            ),
        ),
    ]
