"""Makes `0.2.0/waiting.zip`: the data folder of a site that was stopped in an open phase, with synthetic uploads.

Run it in a checkout of release 0.2.0, with the zip to write: python -m tests.released.make_waiting FILE
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.live.unserved import UnservedSite

MAKE = r"""
import hashlib
from datetime import UTC, datetime, timedelta

challenge = make_challenge("waiting", person("organizer", is_superuser=True, is_staff=True))
people = [member(name, challenge) for name in "abcd"]
for user in people:
    user.tokens.create(name="synthetic", digest=hashlib.sha256(f"synthetic-{user.name}".encode()).hexdigest())

def transcripts(right):
    "Each of the others loses the last two of its five words."
    said = ["今 天 的 会 议", "改 到 下 午 开", "请 大 家 准 时", "我 们 看 数 据"]
    return "".join(f"u{at} {text if at < right else text[:5]}\n" for at, text in enumerate(said))

def letters(right):
    asked = ["第一题", "第二题", "第三题", "第四题"]
    return "id,answer\n" + "".join(f"{item},{'ABCD'[(at + (at >= right)) % 4]}\n" for at, item in enumerate(asked))

rules = {"closes_at": datetime(2100, 1, 1, tzinfo=UTC), "total_quota": 2}
# The next release corrects the scorer of the first, and leaves that of the second as it is.
speech = make_phase(challenge, "asr", file(transcripts(4).encode("gbk"), "text"), **rules)
questions = make_phase(challenge, "slu", file(letters(4).encode("gbk"), "reference.csv"), **rules)
# A team holds one worker of a queue at most, so the dead workers' leases are for different teams in the two phases.
contests = [(speech, transcripts, "txt", people), (questions, letters, "csv", people[::-1])]

def send(place, right, name, encoding):
    for phase, write, suffix, senders in contests:
        upload = file(write(right).encode(encoding), f"{name}.{suffix}")
        submit(senders[place], phase, upload, received_at=timezone.now() - timedelta(hours=10 - right))

send(0, 0, "scored", "gbk")
drain()
send(1, 1, "scoring", "gbk")
assert run_next("check") and run_next("check") and Evaluation.claim("score") and Evaluation.claim("score")
send(2, 2, "queued", "utf-8")
assert run_next("check") and run_next("check")
send(3, 3, "checking", "utf-8")
assert Evaluation.claim("check") and Evaluation.claim("check")
send(0, 4, "received", "gbk")
for each in Evaluation.objects.all():
    print(each.submission.file_name, each.submission.team, each.status, each.metrics)
"""

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        print(UnservedSite(Path(folder)).script(MAKE, migrate=True))
        Path(folder, "secret_key").unlink()
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", folder)
