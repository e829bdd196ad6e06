from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("teams", "0004_descriptions_by_task")]

    operations = [migrations.RemoveField(model_name="team", name="description_key")]
