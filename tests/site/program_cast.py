"""Phases that have a scoring program, and what is sent to them."""

import json
import re

from speechboard.challenges.models import Approval
from speechboard.core.storage import sha256_of
from speechboard_scoring.tasks.program import ProgramTask
from tests.scoring.programs import labels, program
from tests.site.cast import (
    file,
    make_phase,
    zipped,
)

TALKATIVE = """
    write("findings.jsonl", {"severity": "error" if "stop" in answers else "warning", "message": "It was zebra."})
    open("/app/output/detailed_results.html", "w").write("<script>zebra</script>")
    if "nan" in answers:
        scores["answered"] = float("nan")
"""
_ZIPS = {}  # A zip holds the time, and an approval is of its very bytes.


def packed(files):
    return file(_ZIPS.setdefault(json.dumps(files), zipped(files).read()), "program.zip")


def approved(files):
    Approval.objects.get_or_create(sha256=sha256_of(packed(files)))
    return packed(files)


def sent(wrong=0, more="", name="answers.txt"):
    return file(labels(wrong) + more, name)


def program_phase(challenge, files=None, setup=None, key=None, **fields):
    own = {"program": approved(files or program()), "example": sent(12)} | (setup or {})
    return make_phase(challenge, ProgramTask.name, file(key or labels(), "key.txt"), setup=own, **fields)


def fault(phase):
    setup = phase.setups.first()
    assert setup.status == "rejected"
    return " ".join(finding["message"] for finding in setup.findings)


def everything_shown(client, submission):
    pages = [
        submission.get_absolute_url(),
        f"/api/v1/submissions/{submission.pk}",
        f"/phases/{submission.phase_id}/submit/",
    ]
    shown = " ".join(client.get(url).text for url in pages)
    # A CSRF token is random, so now and then it spells a short word such as NaN.
    return re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", shown)
