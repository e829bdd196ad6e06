"""Scripts for `UnservedSite.script`, which print what they found."""

# Opens every board, upload and report as the organizer.
LOOK = """
import hashlib, json
from django.test import Client

client = Client(SERVER_NAME="localhost")
assert client.login(email="organizer@example.org", password="a long password")

def get(url):
    response = client.get(url)
    assert response.status_code == 200, url
    return response

found = {}
for phase in Phase.objects.all():
    get(f"/phases/{phase.pk}/?view=organizer")
    get(f"/admin/challenges/phase/{phase.pk}/setups/1/reference")
    rows = get(f"/api/v1/phases/{phase.pk}/leaderboard").json()["items"]
    found[phase.path] = [[row[key] for key in ("team", "rank", "metrics", "interval", "rank_range")] for row in rows]
for submission in Submission.objects.all():
    url = submission.get_absolute_url()
    get(url + "report/")
    for page in {"tsa-asr": ["report/0/"], "s2st": ["report/0/answer.flac"]}.get(submission.phase.task.kind, []):
        get(url + page)
    found[url] = hashlib.sha256(get(url + "file").getvalue()).hexdigest()
print(json.dumps(found, sort_keys=True))
"""

# Sends each phase one of its earlier files again, or else its example. An organizer may do so in a closed phase too.
UPLOAD = """
import json
from speechboard.accounts.models import User
from speechboard.core.storage import open_content
from speechboard.workers.keepers import cpu_keeper

cpu_keeper.reuses = True  # as in a worker
organizer = User.objects.filter(is_superuser=True).first() or person("organizer", is_superuser=True)
drain()

def computed(evaluation):
    # A later scorer may know more metrics, which are null unless an option asks for them.
    scores = evaluation.metrics.items()
    return {(subset, *pair) for subset, values in scores for pair in values.items() if pair[1] is not None}

found = {}
for phase in Phase.objects.all():
    setup, earlier = phase.active_setup, phase.submissions.first()
    key, name = (earlier.file_key, earlier.file_name) if earlier else (setup.example_key, setup.example_name)
    sender = member(f"newcomer-{phase.pk}", phase.challenge) if phase.takes_uploads else organizer
    evaluation = scored(sender, phase, file(open_content(key).read(), name)).evaluation
    found[phase.path] = {
        "status": evaluation.status,
        "same_scores": not earlier or computed(evaluation) == computed(earlier.evaluation),
        "setups": phase.setups.count(),
    }
print(json.dumps(found))
"""

# The setups that were migrated, beside what today's code would store of the same options.
DESCRIBE = """
import json
from speechboard.challenges.models.setup import signature_texts

found = []
for setup in Setup.objects.all():
    scorer = setup.scorer
    options = scorer.parse_options(setup.options)
    stored = [setup.task_version, setup.resolved_options, setup.metric_descriptions, setup.signature_parts]
    metrics = [metric.describe() for metric in scorer.averaged_metrics(options)]
    found.append([stored, [scorer.version, options.model_dump(mode="json"), metrics, signature_texts(scorer, options)]])
print(json.dumps(found))
"""
