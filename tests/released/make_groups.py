"""Makes `0.2.0/groups`: synthetic phases whose groups, split or ids a later rule would treat differently.

Run it in a checkout of release 0.2.0, with the folder to write: python -m tests.released.make_groups FOLDER
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.live.unserved import UnservedSite

MAKE = """
import random
chance = random.Random(0)
challenge = make_challenge("groups", person("organizer", is_superuser=True, is_staff=True))
team = member("team", challenge)

ids = [f"{speaker}-1-{take}" for speaker in range(100, 112) for take in range(4)]
text = "".join(f"{item} a b c d\\n" for item in ids)
kaldi = {"text": text, "utt2spk": "".join(f"{item} {item[:3]}\\n" for item in ids)}
heard = "".join(f"{item} {'a b c d e f'[: chance.randrange(12)]}\\n" for item in ids)
for slug, setup in {
    "drawn": {"private_share": 0.5},
    "small": {"private_share": 0.05},
    "listed": {"private_groups": ids[::3]},
    "mean": {"options": {"average": "groups"}},
}.items():
    phase = make_phase(challenge, "asr", zipped(kaldi), slug=slug, feedback="scores", setup=setup)
    scored(team, phase, file(heard, "heard.txt"))

trials = [(int(n < 4), f"id{a}/a.wav id{a if n < 4 else (a + n) % 24}/{n}.wav") for a in range(24) for n in range(8)]
key = file("".join(f"{label} {trial}\\n" for label, trial in trials), "key.txt")
phase = make_phase(challenge, "verification", key, slug="telling", feedback="scores", setup={"private_share": 0.5})
scored(team, phase, file("".join(f"{label + chance.gauss(0, 1):.3f} {trial}\\n" for label, trial in trials), "s.txt"))
"""

if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    target.mkdir(parents=True)
    with TemporaryDirectory() as folder:
        site = UnservedSite(Path(folder))
        site.script(MAKE, migrate=True)
        site.run("export", "groups", target / "bundle.zip").check_returncode()
        site.run("backup", target / "backup.zip").check_returncode()
