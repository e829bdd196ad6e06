"""Messages: what they remember, and that all the library's words are such."""

import ast
import json
import pickle
import re
from importlib import import_module
from pathlib import Path

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

import speechboard_scoring
from speechboard_scoring import InvalidReference, UsageError, evaluate
from speechboard_scoring.formats.items import Items
from speechboard_scoring.hooks import ModelUnavailable
from speechboard_scoring.inference.served.connection import Connection
from speechboard_scoring.inference.served.pool import Pool
from speechboard_scoring.messages import Message, from_wording, joined, locale_language, translated
from speechboard_scoring.messages.findings import QUOTE_LENGTH, Finding, Findings
from speechboard_scoring.printing.analysis_files import analysis_files
from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.task import get_task
from tests.scoring.programs import BUILT_IN
from tests.scoring.sides import score

ROOT = Path(__file__).parents[2]
SOURCES = [
    *sorted(Path(speechboard_scoring.__file__).parent.rglob("*.py")),
    ROOT / "platform/speechboard/workers/steps.py",
]
TASKS = BUILT_IN
RELEASED = ["asr", "diarization", "s2st", "slu", "stance", "translation", "tsa-asr", "verification"]
STM = "s1 1 A 0.0 1.0 你 好\ns2 1 A 0.0 1.0 请 坐\n"
STANCE_KEY = "prompt_id_unique,a_id,b_id"
STANCE = {"S0.csv": f"{STANCE_KEY},category_a,category_b\np,x,y,Warmth,Coldness\n"}


def chinese(text):
    return translated(text, "zh-hans")


def is_translated(text):
    return isinstance(text, Message) and re.search("[\u4e00-\u9fff]", chinese(text)) is not None


def stored_and_read(finding):
    return Finding.from_stored(json.loads(json.dumps(finding.to_stored())))


def unknown_sessions(*ids):
    findings = Findings()
    items = Items(Message("session"), findings, [])
    for line, item in enumerate(ids, 1):
        items.add(item, None, "a.stm", line)
    [finding] = findings.to_list()
    return finding


@pytest.mark.parametrize("copy", [stored_and_read, lambda finding: pickle.loads(pickle.dumps(finding))])
def test_a_copied_finding_keeps_its_code_and_both_languages(copy):
    finding = unknown_sessions("x", "y", "z")
    copied = copy(finding)
    assert (copied, copied.code) == (finding, "unknown-item")
    assert (
        chinese(copied.message) == "参考答案中没有会话“x”。请改正它的 id，或将其删除。（另有 2 处同类问题：“y”、“z”）"
    )


def test_an_exception_keeps_its_message_through_pickling():
    error = pickle.loads(pickle.dumps(UsageError(Message("Change the setup."))))
    assert chinese(str(error)) == "请修改评测配置。"


TRICKY = ["{", "}", "{item}", "{0}", "{count:,}", "%", "%s", "%(noun)s", "\\", "\n", "\0", "\x1b", "session", "<b>"]
user_texts = st.lists(st.sampled_from(TRICKY) | st.characters(), min_size=1, max_size=QUOTE_LENGTH // 10).map("".join)


@given(user_texts)
def test_a_users_text_is_the_same_text_in_both_languages(text):
    shown = "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)
    message = stored_and_read(unknown_sessions(text)).message
    assert message == f'The session "{shown}" is not in the reference. Correct its id, or remove it.'
    assert chinese(message) == f"参考答案中没有会话“{shown}”。请改正它的 id，或将其删除。"


@given(st.lists(user_texts, min_size=1))
def test_users_texts_in_a_list_stay_text(texts):
    assert (joined(texts), chinese(joined(texts))) == (", ".join(texts), "、".join(texts))


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({}, "en"),
        ({"LANG": "C.UTF-8"}, "en"),
        ({"LANG": "fr_FR.UTF-8"}, "en"),
        ({"LANG": "zh_CN.UTF-8"}, "zh-hans"),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_CN"}, "zh-hans"),
        ({"LC_MESSAGES": "zh_CN", "LC_ALL": "en_GB"}, "en"),
        ({"LC_ALL": "en_GB", "LANGUAGE": "fr:zh:en"}, "zh-hans"),
        ({"LANG": "zh_CN", "LANGUAGE": "en:zh"}, "en"),
    ],
)
def test_the_locale_picks_the_language(monkeypatch, variables, language):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert locale_language() == language


def test_a_plug_ins_plain_text_is_shown_as_it_is():
    findings = Findings()
    findings.error("own", "Change the setup.")  # the catalogue has these words
    findings.warning("odd", "A {brace} and 5%s.")
    shown = [chinese(stored_and_read(finding).message) for finding in findings.to_list()]
    assert shown == ["Change the setup.", "A {brace} and 5%s."]


@pytest.mark.parametrize(
    ("known", "english"),
    [("ab", '1 photo is missing: "b". It costs.'), ("abc", '2 photos are missing: "b", "c". It costs.')],
)
def test_a_plug_ins_noun_keeps_its_plural(known, english):
    findings = Findings()
    items = Items("photo", findings, known)
    items.add("a", 1, "a.csv", 1)
    items.finish("It costs.")
    [finding] = findings.to_list()
    assert (finding.message, finding.code) == (english, "missing-item")
    assert "photo" in chinese(finding.message)


def test_a_finding_of_the_first_release_is_shown_as_it_is():
    finding = Finding.from_stored({"severity": "error", "message": "Change the setup.", "file": "a.stm", "line": 3})
    assert (chinese(finding.message), finding.line, finding.code) == ("Change the setup.", 3, None)


@pytest.mark.parametrize(
    ("task", "reference", "submission", "code", "message"),
    [
        (
            "tsa-asr",
            STM,
            STM + "s1 1 A 2.0 {x} 好\n",
            "not-a-time",
            "结束时间“{x}”不是数字。请以秒为单位并使用小数点，例如 12.34。"
            "STM 每行的格式为：会话 声道 说话人 开始时间 结束时间 文本。",
        ),
        (
            "tsa-asr",
            STM,
            "s1 1 A 0.0 1.0 你 好\n",
            "missing-item",
            "缺少 1 个会话：“s2”。缺少的会话全部计为删除错误和漏检。",
        ),
        (
            "asr",
            "u1 a\n",
            "u1 a\nu1 b\n",
            "repeated-item",
            "语句“u1”也出现在第 1 行，且两处内容不同。请只保留一处。",
        ),
        (
            "slu",
            "id,answer\nq1,A\n",
            {"a.jsonl": '{"id": "q1", "prediction": "A"}\n{"id": }\n'},
            "bad-json",
            "无法读取 JSON：第 8 列缺少值。请改正，或用 JSON 库重新生成文件。",
        ),
        (
            "translation",
            "Eins.\nZwei.\n",
            "Eins.\nZwei.\nDrei.\n",
            "line-count",
            "文件有 3 行，但参考译文有 2 个片段。请按顺序为每个片段写一行，没有译文的留空行。",
        ),
        (
            "verification",
            "1 a b\n0 a c\n",
            "0.5 b a\n",
            "swapped-trial",
            "测试对“b a”中两段录音的顺序颠倒了。请写成“a b”。",
        ),
        (
            "stance",
            STANCE,
            {"S0.csv": f"{STANCE_KEY},avg_score_a,avg_score_b\np,x,y,1,7\n"},
            "bad-number",
            "avg_score_b 是“7”。请填写 -2 到 2 之间的数，或留空。",
        ),
        (
            "s2st",
            {"a.jsonl": '{"id": "u1", "translation": {"en": "Hello."}}\n'},
            {"u1.wav": "no sound"},
            "not-audio",
            "“u1.wav”不是可读取的音频。请保存为 WAV、FLAC、OGG 或 MP3。",
        ),
    ],
)
def test_a_faulty_file_is_explained_in_chinese(task, reference, submission, code, message):
    findings = map(stored_and_read, score(task, reference, submission).findings)
    assert [(finding.code, chinese(finding.message)) for finding in findings] == [(code, message)]


def test_a_faulty_reference_is_explained_in_chinese():
    with pytest.raises(InvalidReference) as raised:
        score("verification", "1 a b\n", "0.5 a b\n")
    assert chinese(str(raised.value)) == "所有测试对的标签都相同。计算指标需要同时有目标和非目标测试对。"


def test_every_finding_of_the_cases_has_chinese_and_a_code():
    for path in sorted(Path(__file__).parent.glob("cases/*/*/case.json")):
        case = json.loads(path.read_text(encoding="utf-8"))
        if case["expect"].get("findings"):
            sides = (path.parent / case[side] for side in ("reference", "submission"))
            for finding in evaluate(case["task"], *sides, case.get("options")).findings:
                assert is_translated(finding.message), finding
                assert re.fullmatch(r"[a-z]+(-[a-z]+)*", finding.code), finding


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("tsa-asr", {"collar": -1}, "选项 collar：应大于或等于 0。"),
        ("tsa-asr", {"engine": "x"}, "选项 engine：应为 'fast' 或 'meeteval'。"),
        ("slu", {"x": 1}, "slu 没有选项“x”。可用的选项：average、group_by、preset、match。"),
        ("s2st", {"captioner": "m"}, "评情感和风格除了 captioner 还需要选项 llm。请添加。"),
    ],
)
def test_a_bad_option_is_explained_in_chinese(task, options, message):
    with pytest.raises(UsageError) as raised:
        get_task(task).parse_options(options)
    assert chinese(str(raised.value)) == message


def test_a_servers_fault_names_its_role_in_both_languages(monkeypatch):
    monkeypatch.setenv("SPEECHBOARD_LLM_URLS", "http://llm.invalid/v1")
    connection = Connection(Pool("llm"))
    connection._client = httpx.Client(transport=httpx.MockTransport(lambda request: httpx.Response(400)))
    with pytest.raises(ModelUnavailable) as raised:
        connection.post("/chat/completions", BaseModel, {"model": "any"}, neutral=False)
    assert str(raised.value) == "The language model refused a request (HTTP 400)."
    assert chinese(str(raised.value)) == "语言模型拒绝了请求（HTTP 400）。"


@pytest.mark.parametrize("name", TASKS)
def test_a_task_describes_itself_in_chinese(name):
    task = get_task(name)
    words = [task.title, task.file_help, task.group_noun, *map(task.slice_name, task.slices)]
    words += [*task.slice_titles.values(), *(field.description for field in task.options_type.model_fields.values())]
    assert [text for text in words if not is_translated(text)] == []


def test_only_a_tasks_own_slice_words_are_translated():
    task = get_task("tsa-asr")
    assert [chinese(task.slice_value(column, "over 30%")) for column in ("overlap", "session")] == [
        "高于 30%",
        "over 30%",
    ]
    assert [chinese(task.slice_name(column)) for column in ("session", "talk")] == ["会话", "talk"]


def migrated(english):
    return import_module("speechboard.challenges.migrations.0016_description_templates").wording(english)


@pytest.mark.parametrize("average", ["pooled", "groups", "scene"])
@pytest.mark.parametrize(
    ("name", "options"),
    [*((name, {}) for name in TASKS), ("tsa-asr", {"unit": "character"}), ("verification", {"p_target": 0.001})],
)
def test_a_stored_metric_is_translated_like_a_fresh_one(name, options, average):
    task = get_task(name)
    for metric in task.averaged_metrics(task.parse_options(options | {"average": average})):
        stored = Metric.from_description(json.loads(json.dumps(metric.describe())))
        assert stored.describe() == metric.describe()
        if name in RELEASED and metric.key not in ("act_dcf", "cllr"):  # Release 0.2.0 stored these as plain text.
            assert chinese(from_wording(migrated(str.__str__(metric.description)))) == chinese(metric.description)
        assert not re.search("[a-z]{2} [a-z]{2}", chinese(metric.description))
        assert (chinese(stored.label), chinese(stored.description)) == (
            chinese(metric.label),
            chinese(metric.description),
        )


def test_the_first_releases_metrics_are_translated():
    path = ROOT / "platform/speechboard/challenges/migrations/tasks_of_0_1_0.json"
    stored = [metric for task in json.loads(path.read_text(encoding="utf-8")).values() for metric in task["metrics"]]
    descriptions = [from_wording(migrated(metric["description"])) for metric in stored]
    assert [text for text in descriptions if not is_translated(text)] == []


def test_a_plug_ins_stored_metric_is_shown_as_it_is():
    stored = Metric.from_description(Metric("own", "Own {x}", "Of {y}, in 5%s.", mean("own")).describe())
    assert (chinese(stored.label), chinese(stored.description)) == ("Own {x}", "Of {y}, in 5%s.")


def test_an_analysis_is_drawn_in_the_readers_language_and_its_tables_are_written_in_english(monkeypatch):
    task = get_task("stance")
    table = score("stance", STANCE, {"S0.csv": f"{STANCE_KEY},avg_score_a,avg_score_b\np,x,y,1,-1\n"}).statistics
    options = task.parse_options({})
    analysis = task.analysis({"Mean": table}, task.metrics(options)[0], options)
    monkeypatch.setattr("speechboard_scoring.messages._ask_language", lambda: "zh-hans")
    files = analysis_files(analysis, [])
    assert list(map(translated, analysis.tables[0].headings)) == ["维度", "Mean"]  # a system's name is its own
    assert "S0 人际温暖：各角色的得分" in files["roles-S0.svg"]().decode()
    assert "S0 Interpersonal Warmth" in files["dimensions-auroc.csv"]().decode()
    assert files["dimensions-auroc.tex"]().isascii()


def is_plain_text(node, assigned):
    """Whether the expression makes a plain string, itself or through a variable that was `assigned` one."""
    match node:
        case ast.Constant(value=str()) | ast.JoinedStr() | ast.BinOp():
            return True
        case ast.Call(func=ast.Attribute(attr="join" | "format")):
            return True
        case ast.IfExp(body=first, orelse=second):
            return is_plain_text(first, assigned) or is_plain_text(second, assigned)
        case ast.Name(id=name):
            return any(is_plain_text(value, []) for target, value in assigned if target == name)
    return False


def plain_findings(source):
    """The lines on which a finding is made of a plain string, or without a code."""
    for function in ast.walk(ast.parse(source)):
        if not isinstance(function, ast.FunctionDef):
            continue
        nodes = list(ast.walk(function))
        assigned = [(ast.unparse(node.targets[0]), node.value) for node in nodes if isinstance(node, ast.Assign)]
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            name = ast.unparse(call.func)
            if name.endswith(("findings.error", "findings.warning", "Finding", "Unreadable")):
                message = call.args[0 if name == "Unreadable" else 1]
                has_code = "findings" in name or len(call.args) == 5 or "code" in [each.arg for each in call.keywords]
                if is_plain_text(message, assigned) or not has_code:
                    yield call.lineno


@pytest.mark.parametrize(
    "body",
    [
        'findings.error("a", "Bad.")',
        'message = f"Bad {x}."; self._findings.warning("a", message)',
        'raise Unreadable(first + second, code="a")',
        'return Finding("error", Message("Bad."))',
    ],
)
def test_the_search_for_plain_findings_finds_one(body):
    assert list(plain_findings(f"def read(): {body}")) == [1]


def test_no_finding_of_ours_is_a_plain_string_or_lacks_a_code():
    sources = {path: path.read_text(encoding="utf-8") for path in SOURCES if path.name != "findings.py"}
    assert [f"{path}:{line}" for path, source in sources.items() for line in plain_findings(source)] == []
