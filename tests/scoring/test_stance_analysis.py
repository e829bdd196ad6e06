"""`speechboard stance analyze`."""

import pytest
from matplotlib.figure import Figure

from speechboard_scoring import evaluate
from speechboard_scoring.tasks.stance import Stance
from speechboard_scoring.tasks.stance.metrics import METRICS
from tests.scoring.stance_files import command, read_table
from tests.site.test_exports import compile_latex

KEYS = "prompt_id_unique,a_id,b_id"
ROLES = ["Warm", "Warm", "Friendly", "Aloof", "Aloof", "Distant"]
SCORES = {"sure": [2, 1, 0.5, -1, 0.7, -2], "shy": [2, "", 1, -1, "", 1.5], "mute": [""] * 6}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "S0.csv").write_text(
        f"{KEYS},role_a,role_b\n" + "".join(f"{n},a,b,{each},\n" for n, each in enumerate(ROLES))
    )
    for name, scores in SCORES.items():
        rows = "".join(f"{n},a,b,{each}\n" for n, each in enumerate(scores))
        (tmp_path / f"{name}.csv").write_text(f"{KEYS},avg_score_a\n{rows}")
    return tmp_path


def analyze(*runs):
    return command("analyze", "--reference=S0.csv", "--output=out", *runs)


def analysis(*names, metric=0):
    systems = {name: evaluate("stance", "S0.csv", f"{name}.csv").statistics for name in names}
    return Stance().analysis(systems, METRICS[metric], Stance().parse_options({}))


def test_the_tables_have_the_figures_that_were_worked_out_by_hand(folder):
    assert analyze("sure.csv", "Shy=shy.csv") == 0
    whole, common = (read_table(folder / f"out/{name}-auroc.csv")[0] for name in ("dimensions", "common-speakers"))
    assert [float(whole[name]) for name in ("sure", "Shy")] == pytest.approx([8 / 9, 6.5 / 9])
    assert [common[name] for name in ("Speakers", "sure", "Shy")] == ["4", "1.0", "0.75"]
    assert "not for ranking" in common["Table"]
    test = read_table(folder / "out/mann-whitney.csv")[0]
    assert (float(test["U"]), float(test["p-value"])) == (8, pytest.approx(4 / 20))
    assert {path.suffix for path in folder.glob("out/roles-S0.*")} == {".svg", ".pdf", ".png"}


def test_only_the_table_of_all_speakers_marks_a_best(folder):
    whole, common, _ = analysis("sure", "shy").tables
    assert [[cell.is_best for cell in table.rows[0][-2:]] for table in (whole, common)] == [
        [True, False],
        [False, False],
    ]


def test_curves_and_violins_show_each_system_and_each_role(folder):
    curves, violins = analysis("sure", "shy").figures
    canvas = Figure()
    curves.draw(canvas)
    areas = [
        sum((line.get_xdata()[1:] - line.get_xdata()[:-1]) * (line.get_ydata()[1:] + line.get_ydata()[:-1])) / 2
        for line in canvas.axes[0].lines[1:]
    ]
    assert areas == pytest.approx([8 / 9, 6.5 / 9])
    canvas = Figure()
    violins.draw(canvas)
    assert [label.get_text() for label in canvas.axes[0].get_yticklabels()] == [
        "+ Friendly",
        "+ Warm",
        "− Aloof",
        "− Distant",
    ]
    assert [axes.get_title() for axes in canvas.axes] == ["sure\np = 0.200", "shy\np = 0.667"]


@pytest.mark.parametrize("metric", [0, 7], ids=["auroc", "paper_auroc"])
def test_a_system_that_scored_nobody_gives_empty_cells_and_no_error(folder, metric):
    found = analysis("sure", "mute", metric=metric)
    assert [cell.value for cell in found.tables[1].rows[0][1:]] == [0, None, None]
    assert found.tables[2].rows[1][-1].value is None
    for figure in found.figures:
        figure.draw(Figure())


def test_statistics_without_roles_are_drawn_by_pole(folder):
    old = evaluate("stance", "S0.csv", "sure.csv").statistics.drop(columns="role")
    canvas = Figure()
    Stance().analysis({"old": old}, METRICS[0], Stance().parse_options({})).figures[1].draw(canvas)
    assert [label.get_text() for label in canvas.axes[0].get_yticklabels()] == ["+ Warmth", "− Coldness"]


@pytest.mark.slow
def test_a_systems_name_stays_text(folder):
    assert analyze(r"@SUM(A1) \input{x} & $y^2$=sure.csv", "_shy=shy.csv") == 0
    assert "'@SUM(A1)" in (folder / "out/dimensions-auroc.csv").read_text()
    assert "<!-- _shy -->" in (folder / "out/roc.svg").read_text()
    compile_latex(folder, [path.read_text() for path in folder.glob("out/*.tex")])


def test_an_invalid_run_is_named_and_nothing_is_written(folder, capsys):
    (folder / "shy.csv").write_text(f"{KEYS},avg_score_a\n0,a,b,7\n")
    assert analyze("sure.csv", "shy.csv") == 1
    assert "shy.csv: line 2" in capsys.readouterr().err and not (folder / "out").exists()
    assert analyze("sure.csv", "sure=mute.csv") == 2


def test_a_reference_of_clips_has_the_options_that_lie_beside_it(folder, monkeypatch):
    monkeypatch.setattr("speechboard_scoring.printing.analysis_files.figure_file", lambda *_, **__: b"")
    (folder / "reference.csv").write_text(f"{KEYS},dimension,category_a,category_b\n0,a,b,S0,Cool,\n3,a,b,S0,Hot,\n")
    (folder / "options.yaml").write_text("dimensions: {S0: {title: Coolness, positive: Cool, negative: Hot}}")
    (folder / "run.csv").write_text(f"{KEYS},avg_score_a\n0,a,b,1\n3,a,b,0\n")
    assert command("analyze", "--reference=reference.csv", "--output=out", "run.csv") == 0
    assert read_table(folder / "out/dimensions-auroc.csv")[0]["Dimension"] == "S0 Coolness"
