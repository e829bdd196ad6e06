from typing import Any

from django.db import migrations


def describe_each_task(apps: Any, schema_editor: Any) -> None:
    """A team's one PDF stood for all tasks, so no team loses a rank."""
    description, task = apps.get_model("teams", "SystemDescription"), apps.get_model("challenges", "Task")
    for team in apps.get_model("teams", "Team").objects.exclude(description_key=""):
        tasks = task.objects.filter(track__challenge=team.challenge_id)
        description.objects.bulk_create(
            description(team=team, task=each, file_key=team.description_key) for each in tasks
        )


class Migration(migrations.Migration):
    dependencies = [("teams", "0003_answers_descriptions_and_downloads")]

    operations = [migrations.RunPython(describe_each_task)]
