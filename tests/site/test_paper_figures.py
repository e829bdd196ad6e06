"""Figures and tables with many rows and long names. What matplotlib has laid out is measured."""

import re
from dataclasses import replace
from itertools import combinations

import pandas as pd
import pytest
from matplotlib.figure import Figure

from speechboard.display.charts import heat_chart, ranking_chart
from speechboard.display.rows import ScoredRow
from speechboard.display.sheets import Origin, Sheet, board_cells
from speechboard.display.writers import write_latex
from speechboard_scoring.printing.analysis import Analysis
from speechboard_scoring.printing.analysis_files import analysis_files
from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.tasks.stance.analysis import figures
from speechboard_scoring.tasks.stance.analysis.scores import RANKING
from speechboard_scoring.tasks.stance.dimensions import DIMENSIONS

METRIC = Metric("wer", "WER", "", mean("wer"), percent=True, better="lower")
ORIGIN = Origin("main/asr/final", "all", "|".join(["option:value"] * 12), "d0" * 32, "final")
NAMES = ["Speech and Language Processing Laboratory of Somewhere no. {}", "语音与语言信息处理实验室" * 3 + "第{}队"]


def name(number):
    return NAMES[number % 2].format(number)


def board(count, values=()):
    rows = [
        ScoredRow(
            team=name(number),
            system="A large model with a second pass",
            role="counted",
            submission_id=number,
            metrics={"wer": 0.1 + number / 100},
            slices={value: {"wer": 0.5} for value in values},
            interval=(0.1, 0.2),
            rank=number + 1,
        )
        for number in range(count)
    ]
    return Sheet("cup", "The results of a challenge " * 5, *board_cells(rows, [METRIC], None), [ORIGIN], True), rows


@pytest.fixture
def drawn(monkeypatch):
    found = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: found.append(figure))
    return found


def check(figure, texts):
    """The figure fits a page of a plain article, and its texts are inside it, differ and do not overlap."""
    width, height = figure.get_size_inches()
    assert height / width * 469 <= 550 - 25  # with two columns, and a caption
    boxes = [text.get_window_extent().padded(-0.5) for text in texts]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    names = [re.sub(r"^\d+\. ", "", text.get_text()) for text in texts if re.search("[a-z语]", text.get_text())]
    assert len(set(names)) == len(names) > 0


@pytest.mark.parametrize(("count", "shown"), [(2, 2), (160, 40)])
def test_a_ranking_fits_a_page(drawn, count, shown):
    ranking_chart(*board(count), "pdf")
    labels = drawn[0].axes[0].get_yticklabels()
    check(drawn[0], [*labels, *drawn[0].texts])
    assert (len(labels), any("…" in each.get_text() for each in labels)) == (shown, count > 2)


@pytest.mark.parametrize(("count", "columns", "has_figures"), [(160, 4, True), (2, 20, True), (160, 20, False)])
def test_a_heat_map_fits_a_page(drawn, count, columns, has_figures):
    values = {f"room {number}": f"Recorded in a large meeting room, number {number}" for number in range(columns)}
    heat_chart(*board(count, values), "room", values, "pdf")
    axes, *colour_bar = drawn[0].axes
    check(drawn[0], [*axes.get_yticklabels(), *axes.get_xticklabels(), *axes.texts[: 2 * columns], *drawn[0].texts])
    assert (bool(axes.texts), bool(colour_bar)) == (has_figures, not has_figures)


def test_ranked_rows_of_one_team_name_their_systems(drawn):
    sheet, rows = board(2)
    sheet.rows[:] = [replace(row, name="Owls", system=system) for row, system in zip(sheet.rows, "AB", strict=True)]
    ranking_chart(sheet, rows, "pdf")
    assert [each.get_text() for each in drawn[0].axes[0].get_yticklabels()] == ["1. Owls: A", "2. Owls: B"]


def stance_systems(count, dimensions, roles=2):
    rows = [
        {
            "dimension": each,
            "positive": role % 2,
            "role": f"A speaker who is quite warm {role}",
            "score": role / 20,
        }
        for each in dimensions
        for role in range(roles)
    ]
    return {f"{name(number)}: A large model with a second pass": pd.DataFrame(rows) for number in range(count)}


def draw(figure):
    analysis_files(Analysis([], [figure]), [str(ORIGIN)])[f"{figure.name}.pdf"]()


@pytest.mark.parametrize("count", [2, 8])
def test_the_legend_of_roc_curves_is_whole(drawn, count):
    draw(*figures.roc_curves(stance_systems(count, DIMENSIONS), RANKING, DIMENSIONS))
    drawn[0].draw_without_rendering()  # which places the texts of a legend
    (legend,) = drawn[0].subfigs[1].legends
    check(drawn[0], [*legend.get_texts(), *(axes.title for axes in drawn[0].axes)])
    assert all(drawn[0].bbox.contains(*corner) for corner in legend.get_window_extent().corners())


def test_violins_that_a_page_cannot_hold_go_on_in_further_figures(drawn):
    parts = figures.violins(stance_systems(5, ["S0"], roles=24), RANKING, "S0", DIMENSIONS["S0"])
    assert [each.name for each in parts] == ["roles-S0", "roles-S0-part2"]
    draw(parts[0])
    check(drawn[0], [*(axes.title for axes in drawn[0].axes), *drawn[0].axes[0].get_yticklabels()])


def test_the_first_panel_of_a_table_has_the_ranking_metric_before_any_declaration():
    sheet, _rows = board(2)
    questions = {f"q{number}": f"Question {number}" for number in range(6)}
    declared = dict.fromkeys(questions, "A corpus of read speech and another of meetings")
    sheet = replace(sheet, questions=questions, rows=[replace(row, declarations=declared) for row in sheet.rows])
    first, *others = re.findall(r"\\toprule\n(.*)", write_latex(sheet).decode())
    assert "WER" in first and "interval" in first
    assert others and all(each.startswith("Rank & Team & ") and "Question" in each for each in others)
