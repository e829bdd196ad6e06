"""Makes `0.2.0/encodings`: synthetic references and uploads whose encodings that release guessed.

Run it in a checkout of release 0.2.0, with the folder to write: python -m tests.released.make_encodings FOLDER
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.live.unserved import UnservedSite

MAKE = r"""
import gzip, json, tarfile
from speechboard.challenges.setups import add_setup
from speechboard.submissions.uploads import submit_checked

def windows_zip(members):
    "Its names are in GBK, and zipfile would write them as UTF-8."
    names = {name: name.encode("gbk") for name in members}
    fillers = {name: chr(ord("Q") + at) * len(raw) for at, (name, raw) in enumerate(names.items())}
    content = zipped({fillers[name]: data for name, data in members.items()}).read()
    for name, raw in names.items():
        content = content.replace(fillers[name].encode(), raw)
    return file(content, "files.zip")

def tarred(members, name):
    content = io.BytesIO()
    mode = "w:gz" if name.endswith("gz") else "w"
    with tarfile.open(name, mode, content, format=tarfile.GNU_FORMAT, encoding="gbk") as tar:
        for path, data in members.items():
            (member := tarfile.TarInfo(path)).size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return file(content.getvalue(), name)

challenge = make_challenge("encodings", person("organizer", is_superuser=True, is_staff=True))
team = member("team", challenge)

said = ["今 天 的 会 议", "改 到 下 午 三 点", "请 大 家 准 时", "我 们 先 看 数 据"]
kaldi = {
    "测试数据/text": "".join(f"u{at} {text}\n" for at, text in enumerate(said)),
    "测试数据/utt2spk": "u0 张三\nu1 张三\nu2 李四\nu3 李四\n",
    "测试数据/attributes.csv": "id,room\nu0,办公室\nu1,办公室\nu2,会议室\nu3,会议室\n",
}
reference = windows_zip({name: text.encode("gb18030") for name, text in kaldi.items()})
chinese = make_phase(challenge, "asr", reference, slug="chinese", setup={"options": {"average": "room"}})

def heard(count):
    return "".join(f"u{at} {text if at < count else text[:3]}\r\n" for at, text in enumerate(said))

scored(team, chinese, file(heard(0).encode("gb18030"), "plain.txt"))
scored(team, chinese, file(gzip.compress(heard(1).encode("gb18030")), "lone.txt.gz"))
scored(team, chinese, tarred({"结果/heard.txt": heard(2).encode("gb18030"), "a.wav": bytes(9)}, "packed.tar.gz"))
scored(team, chinese, file(heard(3).encode("utf-32"), "wide.txt"))
scored(team, chinese, file(heard(4), "clean.txt"))

text = "u0 le café est fermé\nu1 à bientôt\n"
french = make_phase(challenge, "asr", file(text.encode("cp1252"), "text"), slug="french")
submit_checked(team, scored(team, french, file("u0 le café\nu1 à\n".encode("cp1252"), "shared.txt"), check_only=True))
drain()
add_setup(french, None, {"normalize": "none", "average": "groups"})
drain()
scored(team, french, file("u0 café\nu1 à\n".encode("cp1252"), "checked.txt"), check_only=True)

def reply(words):
    return json.dumps([{"Start": 0, "End": 5, "Speaker": 0, "Content": words}]).encode()

# Here the file's name is the session's.
meetings = make_phase(challenge, "tsa-asr", windows_zip({"第一次会议.json": reply("a b c d")}), slug="meetings")
scored(team, meetings, windows_zip({"结果/第一次会议.json": reply("a b c")}))
scored(team, meetings, tarred({"第一次会议.json": reply("a")}, "named.tar"))

submit(team, french, file("u0 le café est\nu1 à bientôt\n".encode("cp1252"), "waiting.txt"))
for each in Evaluation.objects.all():
    print(each.submission.file_name, each.setup, each.status, each.metrics, [f["message"] for f in each.findings])
"""

if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    target.mkdir(parents=True)
    with TemporaryDirectory() as folder:
        site = UnservedSite(Path(folder))
        print(site.script(MAKE, migrate=True))
        site.run("export", "encodings", target / "bundle.zip").check_returncode()
        site.run("backup", target / "backup.zip").check_returncode()
