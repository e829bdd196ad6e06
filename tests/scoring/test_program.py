import io
import json
import os
import re
import shutil
import sys
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard.cli.main import main
from speechboard.config.resources import RESOURCES as ROOT
from speechboard_scoring.files import File
from speechboard_scoring.messages.findings import Findings, Unreadable
from speechboard_scoring.tasks.program.layout import Layout
from speechboard_scoring.tasks.program.metrics import agrees, metric_of
from speechboard_scoring.tasks.program.options import Column, ProgramOptions
from speechboard_scoring.tasks.program.output import read_findings, read_items, read_totals
from speechboard_scoring.tasks.program.program import read_program
from tests.parts import require
from tests.scoring.programs import ACCURACY, ANSWERED, TOTAL_ACCURACY, folder_of, labels, needs_bubblewrap, program

pytestmark = needs_bubblewrap


@pytest.fixture
def score(tmp_path, capsys, monkeypatch):
    """Returns the exit status, the JSON and the errors. Files are given as mappings, or as paths."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(files, *flags, reference=None, submission=None):
        sides = {
            "program": files,
            "reference": reference or {"key.txt": labels()},
            "submission": submission or {"answers.txt": labels(wrong=6)},
        }
        arguments = ["score", "program", "--json", *flags]
        for side, content in sides.items():
            shutil.rmtree(tmp_path / side, ignore_errors=True)
            arguments.append(
                f"--{side}={folder_of(tmp_path / side, content) if isinstance(content, dict) else content}"
            )
        status, printed = main(arguments), capsys.readouterr()
        return status, json.loads(printed.out or "null"), printed.err

    return run


def test_a_program_for_codabench_needs_no_metrics_and_every_number_is_printed(score):
    status, result, _ = score(program(metrics=[]))
    assert (status, result["metrics"], result["findings"]) == (0, {"accuracy": 0.75, "answered": 24}, [])


def test_a_program_for_codalab_gets_its_folders_as_arguments_and_writes_lines(score):
    script = 'import sys\nopen(sys.argv[2] + "/scores.txt", "w").write("# totals\\ncorrect:1\\nset 1 (%): 2.5e1\\n")\n'
    files = {
        "metadata": "command: python $program/evaluate.py $input $output\ndescription: Old.\n",
        "evaluate.py": script,
    }
    assert score(files)[1]["metrics"] == {"correct": 1, "set 1 (%)": 25}


def test_a_program_for_python_2_runs_on_it(score, monkeypatch):
    python = require(shutil.which("python2.7", path=f"{sys.prefix}/python2/bin"), "needs .ci/install-python2")
    script = 'import sys\nprint "old"\nopen("/app/output/scores.txt", "wb").write("major:%d" % sys.version_info[0])\n'
    files = {"metadata": "command: python $program/old.py", "old.py": script}
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "/usr/bin:/bin")
        if not shutil.which("python2.7"):
            status, _, errors = score(files)
            assert status == 3 and "Put python2.7 on the PATH" in errors
    monkeypatch.setenv("PATH", f"{python.rpartition('/')[0]}:{os.environ['PATH']}")
    assert score(files)[1]["metrics"] == {"major": 2}


def test_a_script_alone_is_a_program(score, tmp_path):
    script = folder_of(tmp_path, {"my score.py": program()["score.py"]}) / "my score.py"
    assert score(script)[1]["metrics"]["accuracy"] == 0.75


def test_a_script_that_only_prints_needs_a_pipe_whose_failure_is_seen(score):
    command = "python score.py | sed -n 's/^-eval_//p' > $output/scores.txt"
    printing = 'print("# Result")\nprint("-eval_eer: 0.125")\n'
    assert score(program(code=printing, metrics=[], command=command))[1]["metrics"] == {"eer": 0.125}
    assert score(program(code=printing + "sys.exit(4)", metrics=[], command=command))[0] == 1


def test_the_signature_follows_the_contents_and_not_the_packing(score, tmp_path):
    packed = shutil.make_archive(tmp_path / "p", "zip", folder_of(tmp_path / "outer/inner", program()).parent)
    signature = score(program())[1]["signature"]
    assert score(packed)[1]["signature"] == signature
    assert score(program() | {"__pycache__/score.pyc": "x"})[1]["signature"] == signature
    assert score(program("# A comment."))[1]["signature"] != signature


def test_rows_give_intervals_slices_and_a_comparison(score, tmp_path):
    other = folder_of(tmp_path / "other", {"answers.txt": labels(wrong=20)})
    _, result, _ = score(program(slices=["label"]), "--intervals", f"--compare={other}")
    low, high = result["intervals"]["accuracy"]
    assert low < 0.75 < high and result["intervals"]["answered"] is None
    assert result["groups"] == {"by": "group that the program names", "count": 12}
    assert result["slices"]["label"]["okapi"] == {"accuracy": 0.75, "answered": None}
    assert result["comparison"]["accuracy"]["difference"] == pytest.approx(14 / 24)


def test_the_references_attributes_are_slices_too_and_the_program_still_gets_the_file(score):
    table = "id,half\n" + "".join(f"s{number:02},{'early' if number < 6 else 'late'}\n" for number in range(12))
    change = 'assert os.path.exists("/app/input/ref/attributes.csv")'
    _, result, _ = score(
        program(change), "--option=average=half", reference={"key.txt": labels(), "attributes.csv": table}
    )
    assert {half: values["accuracy"] for half, values in result["slices"]["half"].items()} == {"early": 0.5, "late": 1}
    assert result["metrics"] == {"accuracy": 0.75, "answered": 24}


def test_a_ratio_is_of_the_sums_and_a_computed_column_of_the_totals(score):
    change = """
        for place, item in enumerate(items):
            item["Word Count"] = place + 1
        scores["rate"] = 18 / 300
    """
    rate = {"key": "rate", "better": "lower", "ratio": ["right", "Word Count"]}
    best = {"key": "best", "better": "higher", "computation": "max", "of": ["accuracy", "rate"]}
    assert score(program(change, [rate, best]))[1]["metrics"] == {"rate": 0.06, "best": 0.75}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ('del scores["answered"]', 'wrote no "answered", which is one of its metrics. It wrote "accuracy".'),
        ('scores["answered"] = float("nan")', '"NaN" for "answered", which is not a finite number'),
        ('scores["answered"] = float("inf")', '"Infinity" for "answered"'),
        ('scores["answered"] = "ERROR"', '"ERROR" for "answered"'),
        ('scores["answered"] = {"all": 1}', 'for "answered", which is not a finite number'),
        ("scores = [1]", "must write one object of numbers"),
        ('scores["accuracy"] = 0.76', 'wrote 0.76 for "accuracy", but its rows in items.jsonl give 0.75'),
        ('scores["accuracy"] = 75', 'wrote 75 for "accuracy"'),
        ('scores["accuracy"] = 1', 'wrote 1 for "accuracy"'),
        ('items[3]["right"] = None', 'line 4: The program wrote "null" for "right"'),
        ('del items[3]["right"]', 'line 4: The program wrote a row without "right"'),
        ('del items[3]["item"]', 'line 4: The program must give each row an "item"'),
        ('items.append(items[0] | {"right": 1})', "line 25"),
        ("items = []", "wrote no row"),
        ('write("scores.json", scores); sys.exit()', "wrote no items.jsonl"),
        ('write("findings.jsonl", {"message": "What is this?"})', 'needs a "severity"'),
        ('open("/app/output/scores.json", "w").write("{,"); sys.exit()', "JSON that cannot be read"),
        ('open("/app/output/scores.txt", "w").write("a: 1\\na: 2"); sys.exit()', 'two values for "a"'),
    ],
)
def test_bad_output_is_named_and_is_no_score(score, change, words):
    status, result, errors = score(program(change))
    assert (status, result) == (2, None)
    assert words in errors


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("sys.exit()", "wrote no scores"),
        ('open("/app/output/scores.txt", "w"); sys.exit()', "wrote no scores"),
        ('write("scores.json", scores); 1 / 0', 'Its last line was "ZeroDivisionError: division by zero"'),
    ],
)
def test_a_crash_refuses_the_file_and_says_what_the_program_had(score, change, words):
    status, result, _ = score(program(change))
    assert (status, result["valid"], result["metrics"]) == (1, False, {})
    assert words in (message := result["findings"][0]["message"])
    assert 'In /app/input/res it had "answers.txt".' in message


def test_a_null_total_is_not_computed(score):
    assert score(program('scores["answered"] = None'))[1]["metrics"] == {"accuracy": 0.75, "answered": None}


def test_a_submission_may_not_have_other_rows_than_the_example(score, tmp_path):
    change = """
        items = [item for item in items if item["item"] in answers]
        scores["accuracy"] = sum(item["right"] for item in items) / len(items)
    """
    easy = folder_of(tmp_path / "easy", {"answers.txt": "s11-0 zebra\n"})
    status, _, errors = score(program(change), f"--compare={easy}")
    assert status == 2 and 'wrote no row for "s00-0"' in errors


def test_findings_keep_their_place_and_an_error_refuses_whatever_else_was_written(score):
    said = {"severity": "warning", "message": "Too \x1b[31mloud.", "file": "answers.txt", "line": 3}
    status, result, _ = score(program(f'write("findings.jsonl", {said})'))
    assert (status, result["findings"]) == (0, [said | {"message": "Too [31mloud.", "code": "program-says"}])
    status, result, _ = score(program(f'write("findings.jsonl", *[{said}] * 500, {said | {"severity": "error"}})'))
    assert (status, result["metrics"], len(result["findings"])) == (1, {}, 100)
    assert result["findings"][0]["severity"] == "error"


def test_a_folder_around_the_files_changes_nothing_and_one_that_is_read_stays(score):
    wrapped = {"reference": {"key/key.txt": labels()}, "submission": {"my run/answers.txt": labels(wrong=6)}}
    assert score(program(), **wrapped)[1]["metrics"]["accuracy"] == 0.75
    reading = {name: text.replace("ref/key.txt", "ref/key/key.txt") for name, text in program().items()}
    assert score(reading, **wrapped)[1]["metrics"]["accuracy"] == 0.75


def test_a_folder_that_changes_the_score_without_a_crash_is_asked_about(score):
    forgiving = program(
        code='write("scores.json", {"found": os.path.exists("/app/input/res/answers.txt")})', metrics=[]
    )
    status, _, errors = score(forgiving, submission={"baseline/answers.txt": ""})
    assert status == 2 and "different scores with and without it" in errors


def test_a_file_of_numpy_arrives_whole_though_it_is_a_zip(score, tmp_path):
    np.savez(tmp_path / "answers.npz", a=[1])
    code = 'write("scores.json", {"whole": os.listdir("/app/input/res") == ["answers.npz"]})'
    assert score(program(code=code, metrics=[]), submission=tmp_path / "answers.npz")[1]["metrics"] == {"whole": 1}


@pytest.mark.parametrize(
    ("example", "sent", "laid_out"),
    [
        (["a.txt", "b.txt"], ["run 1/final/a.txt", "run 1/final/b.txt"], ["a.txt", "b.txt"]),
        (["wav/1.wav", "wav/2.wav"], ["1.wav", "2.wav"], ["wav/1.wav", "wav/2.wav"]),
        (["wav/1.wav", "wav/2.wav"], ["mine/wav/1.wav", "mine/wav/2.wav"], ["wav/1.wav", "wav/2.wav"]),
        (["dev/a.txt", "test/a.txt"], ["mine/test/a.txt"], ["test/a.txt"]),
        (["answers.txt"], ["mine/best.TXT"], ["answers.txt"]),
        (["en/a.txt"], ["de/a.txt"], ["en/a.txt"]),
        (["answers.txt"], ["answers.json"], ["answers.json"]),
    ],
)
def test_a_submission_is_laid_out_as_the_example_was(example, sent, laid_out, tmp_path):
    layout, findings = Layout.of({name: File(name, tmp_path) for name in example}, unwraps_reference=False), Findings()
    assert list(layout.of_submission([File(name, tmp_path) for name in sent], findings)) == laid_out
    assert [each.code for each in findings.to_list()] == ["renamed"] * (sent in (["mine/best.TXT"], ["de/a.txt"]))


@pytest.mark.parametrize("names", [["a", "a/b"], ["x" * 300], []])
def test_names_that_no_disk_can_hold_are_refused(names, tmp_path):
    with pytest.raises(Unreadable):
        Layout().of_submission([File(name, tmp_path) for name in names], Findings())


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.py": "", "b.py": ""}, "has no metadata.yaml"),
        ({"metadata.yaml": "description: Nothing to run."}, "command: this key is required"),
        ({"metadata.yaml": "python score.py"}, "Write a key and its value on each line"),
        ({"metadata.yaml": "command: a\nmetrics: ["}, "line 2: This is not valid YAML"),
        (program(metrics=[{"key": "eer"}]), "metrics[0].better: this key is required"),
        (program(metrics=[ACCURACY, ACCURACY]), 'the key "accuracy" is used twice'),
        (program(metrics=[ACCURACY | {"ratio": ["a", "b"]}]), "only one of mean, ratio"),
        (program(metrics=[ANSWERED | {"key": "1"}]), "cannot be a key"),
        *(
            (program() | {"requirements.txt": f"six\n{line}"}, "requirements.txt: line 2")
            for line in (
                "-r other.txt",
                "--index-url https://example.org",
                "a @ file:///a",
                "./a",
                "a-1-py3-none-any.whl",
            )
        ),
    ],
)
def test_a_program_that_cannot_be_read_is_wrong_usage(score, files, words):
    status, _, errors = score(files)
    assert status == 2 and words in errors


def test_only_this_task_takes_a_program_and_it_needs_one(capsys):
    paths = [f"--{side}={ROOT / 'README.md'}" for side in ("reference", "submission")]
    assert main(["score", "program", *paths]) == main(["score", "asr", f"--program={ROOT / 'README.md'}", *paths]) == 2
    assert capsys.readouterr().err.count("needs --program") == 2


@pytest.mark.parametrize(
    ("source", "requirements"),
    [
        ("import json, csv\n# import torch\n", []),
        ("import os, numpy as np\nif True:\n    from sklearn.metrics import f1_score\n", ["numpy", "scikit-learn"]),
        ("import numpy as np\nnp.zeros(1, np.float64)\n", ["numpy"]),
        ("import numpy as np\nnp.zeros(1, np.float)\n", ["numpy", "numpy<1.24", "scipy<1.12"]),
    ],
)
def test_without_requirements_a_program_gets_the_usual_packages_that_it_imports(source, requirements, tmp_path):
    assert read_program(folder_of(tmp_path, {"a.py": source}), ProgramOptions()).requirements == requirements


def test_options_take_the_place_of_the_metadata(tmp_path):
    path = folder_of(tmp_path, program() | {"metadata.yaml": "command: a\npython: 3.10\nrefusal: Theirs."})
    metadata = read_program(path, ProgramOptions(metrics=[TOTAL_ACCURACY], refusal="Ours.")).metadata
    assert (metadata.python, metadata.refusal, metadata.metrics[0].key) == ("3.10", "Ours.", "accuracy")


@pytest.mark.slow
def test_an_environment_is_made_once_has_only_its_packages_and_then_needs_no_index(score, monkeypatch, tmp_path):
    code = """
        import importlib.util, six
        has_numpy = bool(importlib.util.find_spec("numpy"))
        write("scores.json", {"minor": int(six.__version__.split(".")[1]), "ours": has_numpy})
    """
    files = program(code=code, metrics=[]) | {"requirements.txt": "six==1.16.0  # old\n"}
    assert score(files, f"--summary={tmp_path / 'summary.json'}")[1]["metrics"] == {"minor": 16, "ours": 0}
    assert json.loads((tmp_path / "summary.json").read_text())["libraries"]["six"] == "1.16.0"
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "empty"))
    assert score(files)[0] == 0
    status, _, errors = score(files | {"requirements.txt": "six==1.15.0"})
    assert status == 3 and "cannot be installed" in errors and "six" in errors


def test_the_docs_show_the_templates_program_and_it_is_short():
    page, folder = (ROOT / "docs/programs.md").read_text(), ROOT / "fixtures/templates/program/program"
    shown = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    assert [(folder / name).read_text() in shown for name in ("score.py", "metadata.yaml")] == [True, True]
    assert len([line for line in (folder / "score.py").read_text().splitlines() if line]) <= 20


@given(st.floats(-1e6, 1e6), st.integers(4, 12))
def test_a_total_agrees_with_its_own_rounding_and_not_with_what_the_board_would_tell_apart(value, digits):
    metric = metric_of(Column(key="a", better="lower", mean="a"))
    assert agrees(metric, value, Decimal(f"{value:.{digits}f}"))
    assert not agrees(metric, value, Decimal(f"{value + 0.0002 + abs(value) * 2e-6:.{digits}f}"))


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)
FIELDS = st.sampled_from(["a", "item", "group", "severity", "message", "file", "line"])


@given(st.dictionaries(FIELDS, JSON | st.just("error")))
def test_whatever_a_program_writes_gives_finite_numbers_or_a_finding(tmp_path_factory, record):
    path = tmp_path_factory.getbasetemp() / f"written-{os.getpid()}"
    path.write_text(json.dumps(record))
    findings = Findings()
    try:
        totals = read_totals(File("scores.json", path), [Column(key="a", better="lower")], findings)
        rows = read_items(File("items.jsonl", path), ["a"], findings)
        said = read_findings(File("findings.jsonl", path))
    except Unreadable:
        return
    assert all(each.message.isprintable() for each in said)
    if not findings.has_errors:
        json.dump([float(totals["a"]), rows], io.StringIO(), allow_nan=False)
