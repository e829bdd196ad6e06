"""A script for `UnservedSite.script`. It opens every board, upload and report, and prints what it found."""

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
