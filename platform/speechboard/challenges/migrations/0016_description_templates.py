"""Earlier setups hold the English of their metrics' descriptions. Translating needs each one's template and values."""

import re
from typing import Any

from django.db import migrations

MEAN_OVER = "{description} This is the plain mean of that figure for each {noun}."
WITH_VALUES = (
    MEAN_OVER,
    "The cost of misses and false alarms at the best threshold, if {percent}% of trials were targets. A system that knows nothing gets 1.",
    "Share of clips within {percent}% of their source's length.",
    "Mean {label} of what a recognizer hears, given the source text and its reference translation.",
    "Mean {label} of the submitted text, given the source text and its reference translation.",
    "Mean {label} of what a recognizer hears, given the source text alone.",
    "Mean {label} of the submitted text, given the source text alone.",
)
# Any other noun is the name of an organizer's attribute, which is not translated.
NOUNS = "conversation,dimension,enrolled speaker,enrolment,group,id prefix,item,overlap,question,segment,session,speaker,speakers,talk,trial,type,utterance"


def wording(text: str) -> dict[str, Any]:
    for template in WITH_VALUES:
        if found := re.fullmatch(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+)", re.escape(template)), text):
            values: dict[str, Any] = found.groupdict()
            if template == MEAN_OVER:
                values["description"] = wording(values["description"])
                if values["noun"] in NOUNS.split(","):
                    values["noun"] = wording(values["noun"])
            return {"template": template, "values": values}
    return {"template": text, "values": {}}


def store_templates(apps: Any, schema_editor: Any) -> None:
    for setup in apps.get_model("challenges", "Setup").objects.only("metric_descriptions"):
        for metric in setup.metric_descriptions:
            if isinstance(metric["description"], str):
                metric["description"] = wording(metric["description"])
        setup.save(update_fields=["metric_descriptions"])


class Migration(migrations.Migration):
    dependencies = [("challenges", "0015_track_task")]

    operations = [migrations.RunPython(store_templates)]
