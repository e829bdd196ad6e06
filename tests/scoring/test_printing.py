"""Tables are compiled and charts are rendered, as only the result shows what a reader gets."""

import io
import re
import shutil
import subprocess
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from PIL import Image

from speechboard_scoring.printing import fonts
from speechboard_scoring.printing.figures import figure_file
from speechboard_scoring.printing.labels import Label, fitted, inches, line_count
from speechboard_scoring.printing.latex import latex_table, needs_unicode_engine
from speechboard_scoring.printing.layout import Printed
from tests.parts import require

ORIGIN = f"cup/stance/final, all items. Signature: {'|'.join(['option_name:value'] * 12)}. SHA-256: {'d0' * 32}"
LATIN = ["Owls", "W" * 60, "Speech and Language Processing Group, University of Somewhere", "R&D_100% {x} #1 [a]"]
CHINESE, VIETNAMESE = "语音识别实验室", "Nguyễn Đức Hưởng"
RELEASED_PREAMBLE = r"\usepackage[T1]{fontenc}\usepackage{booktabs}"
# The same shapes as the default fonts, of which a small TeX installation would first have to make bitmaps.
OUTLINE_FONTS = r"\usepackage{lmodern}"


def board(names, figures=24):
    places = range(len(names))
    systems = ["Cascade", "m" * 80, "A large model with a second pass, tuned on all of the training data and more"]
    columns = [
        Printed("Rank", [str(place + 1) for place in places]),
        Printed("Rank range", [f"{place + 1}–{place + 3}" for place in places]),
        Printed("Team", list(names), is_number=False),
        Printed("System", [systems[place % 3] for place in places], is_number=False),
    ]
    headings = ["AUROC ↑", "Consistency between the two orders (%) ↑", "Unanswered items (%) ↓", "S0"]
    for index in range(figures):
        texts = [f"{index + 10}.{place:03}" for place in places]
        columns.append(Printed(headings[index % 4], texts, bold=frozenset({0})))
    columns.insert(5, Printed("95% interval", ["[10.000, 11.000]"] * len(names)))
    return columns


def table(columns, title="Stance: final results", origins=(ORIGIN,)):
    return latex_table("board", title, "The best of each column is in bold.", columns, origins).decode()


def advice(source):
    return "\n".join(re.findall(r"^%   (.*)", source, re.MULTILINE))


def compiled(folder, source, preamble, engine="pdflatex", options="", draft=False):
    """Fails on anything that runs off the page or is left out."""
    require(shutil.which(engine), f"needs {engine} (texlive-latex-recommended)")
    found = subprocess.run(["kpsewhich", "lmodern.sty", "luaotfload-main.lua"], capture_output=True)
    require(found.returncode == 0, "needs texlive-luatex and lmodern")
    (folder / "table.tex").write_text(source)
    body = r"\begin{document}\listoftables\input{table}\end{document}"
    (folder / "paper.tex").write_text(f"\\documentclass[{options}]{{article}}\n{preamble}\n{body}")
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", *(["-draftmode"] if draft else []), "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=300)
    assert run.returncode == 0, run.stdout[-1500:]
    log = (folder / "paper.log").read_text(errors="replace")
    assert re.findall("(?:Overfull|Float too large|Missing character).*", log)[:3] == []
    return None if draft else (folder / "paper.pdf").read_bytes()


def characters_of(pdf):
    """In the order in which they were set, which keeps the lines of a wrapped cell together."""
    resources, characters = PDFResourceManager(), []
    device = PDFPageAggregator(resources)
    for page in PDFPage.get_pages(io.BytesIO(pdf)):
        PDFPageInterpreter(resources, device).process_page(page)
        characters += [each for each in device.get_result() if isinstance(each, LTChar)]
    return characters


def squeezed(text):
    return "".join(unicodedata.normalize("NFKC", text).split())


def text_of(characters):
    return squeezed("".join(each.get_text() for each in characters))


@pytest.mark.slow
@pytest.mark.parametrize("options", ["onecolumn", "twocolumn"])
def test_a_wide_board_prints_whole_and_legibly(tmp_path, options):
    columns = board(LATIN * 3)
    source = table(columns)
    characters = characters_of(compiled(tmp_path, source, advice(source) + OUTLINE_FONTS, options=options))
    assert min(each.size for each in characters) >= 7
    text = text_of(characters)
    assert [cell for column in columns for cell in column.texts if squeezed(cell) not in text] == []
    assert squeezed(ORIGIN) in text


@pytest.mark.slow
@pytest.mark.parametrize("options", ["onecolumn", "twocolumn"])
def test_a_long_board_fits_its_pages_with_the_released_preamble(tmp_path, options):
    source = table(board([f"{place} {name}" for place in range(75) for name in LATIN]))
    assert source.count(r"\begin{table*}") > 52  # as many as LaTeX can keep waiting
    compiled(tmp_path, source, RELEASED_PREAMBLE, options=options, draft=True)


@pytest.mark.slow
def test_long_headings_cells_titles_and_notes_fit_their_pages(tmp_path):
    columns = [
        Printed("Team", ["Ẩ" * 60, "Owls"], is_number=False),
        Printed("Which data did you train on? " * 6, ["A corpus of read speech. " * 300, "–"], is_number=False),
        *(Printed(f"{'W' * 80}: BLEU ↑", ["-1234567.89 (100)", "0"], bold=frozenset({0})) for _ in range(5)),
    ]
    compiled(tmp_path, table(columns, "W" * 200, [ORIGIN] * 30), RELEASED_PREAMBLE, draft=True)


@pytest.mark.slow
def test_every_character_that_is_said_to_suit_pdflatex_compiles_and_fits(tmp_path):
    passed = [chr(code) for code in range(0x10000) if not needs_unicode_engine([chr(code)])]
    assert set("éǚłứởđșαΩ%–…") <= set(passed)
    names = Printed("Team", [each * 45 for each in passed], is_number=False)
    source = table([names, Printed("Note", ["W" * 10] * len(passed), is_number=False)], title="ứ ở é % ș α")
    source += table([Printed("Team", ["Owls"], is_number=False)], origins=["".join(passed)])
    for _ in range(2):  # the second run reads the caption back, for the list of tables
        compiled(tmp_path, source, advice(source), draft=True)


@pytest.mark.slow
def test_punctuation_prints_as_it_was_typed(tmp_path):
    names = ["a--b---c", ",,a", "<<a>>", '"a"', r"\input{x} ^^5c ~ |", "*[a]", "–-"]
    source = table([Printed("Team", names, is_number=False)])
    text = text_of(characters_of(compiled(tmp_path, source, advice(source) + OUTLINE_FONTS)))
    assert [name for name in names if squeezed(name) not in text] == []


@pytest.mark.slow
def test_the_advice_for_chinese_sets_every_name(tmp_path):
    require_chinese_font()
    names = [CHINESE, "语" * 60, VIETNAMESE, "Lǚ Dvořák", "Речь", "Ħal Far", "a--b"]
    source = table(board(names, figures=8), title=CHINESE * 10)
    characters = characters_of(compiled(tmp_path, source, advice(source), engine="lualatex"))
    assert min(each.size for each in characters) >= 7
    assert [name for name in names if squeezed(name) not in text_of(characters)] == []


@pytest.mark.parametrize(
    ("name", "is_needed"),
    [(VIETNAMESE, False), (unicodedata.normalize("NFD", VIETNAMESE), False), ("a\x00\u3000b", False), (CHINESE, True)],
)
def test_the_file_asks_for_the_engine_that_its_names_need(name, is_needed):
    assert needs_unicode_engine(iter(["Owls", name])) == is_needed
    assert ("LuaLaTeX" in table(board([name]))) == is_needed


def headings_of(source):
    return re.findall(r"\\toprule\n(.*)", source)


def test_each_panel_repeats_the_rank_and_the_team():
    first, *others = headings_of(table(board(LATIN)))
    assert "AUROC" in first and "interval" in first
    assert others and all(each.startswith("Rank & Team & ") and "System" not in each for each in others)


def test_each_panel_repeats_the_system_if_rows_would_look_alike():
    columns = [Printed("Rank", ["–", "–"]), *board(["Owls", "Owls"])[2:]]
    assert all(each.startswith("Rank & Team & System") for each in headings_of(table(columns)))


def test_a_small_board_is_one_table():
    assert len(headings_of(table(board(["Owls"], figures=2)))) == 1


@given(
    st.lists(st.lists(st.sampled_from(["Speech Laboratory ", "W" * 20, CHINESE, "A", "B "]), min_size=1).map("".join)),
    st.floats(1.2, 4),
    st.integers(1, 3),
)
def test_names_fit_their_space_and_stay_apart(names, width, lines):
    texts = fitted([Label(name, before="1. ") for name in names], width, lines)
    assert len(set(texts)) == len({name.strip() for name in names})
    assert line_count(texts) <= lines and all(text.startswith("1.") and inches(text) <= width + 1e-9 for text in texts)


def test_a_cut_name_keeps_the_word_that_sets_it_apart():
    names = [f"Speech and Language Processing {kind} of the University of Somewhere" for kind in ("Group", "Team")]
    group, team = fitted(list(map(Label, names)), 1.5)
    assert (group[:6], "Group" in group, "Team" in team) == ("Speech", True, True)


def require_chinese_font():
    families, _ = fonts.fallback_fonts(set(CHINESE))
    require(families and families[0].startswith("Noto Sans CJK"), "needs fonts-noto-cjk")


def chart(name, extension):
    """Only the name is in the left quarter, between the title and the footer."""

    def draw(figure):
        axes = figure.subplots()
        axes.set_yticks([0.5], [name])
        axes.tick_params(axis="y", pad=200)

    return figure_file("Ranking", ["cup/final"], 2, draw, extension)


def ink_of_name(png):
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("L"))
    height, width = pixels.shape
    return pixels[height // 3 : 2 * height // 3, : width // 4] < 128


def rendered(pdf):
    require(shutil.which("gs"), "needs ghostscript")
    command = ["gs", "-q", "-dBATCH", "-dNOPAUSE", "-dPDFSTOPONERROR", "-dPDFSTOPONWARNING", "-sstdout=%stderr"]
    run = subprocess.run([*command, "-sDEVICE=pnggray", "-r200", "-o", "-", "-"], input=pdf, capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")
    return run.stdout


@pytest.mark.slow
@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("extension", ["pdf", "png"])
def test_a_chinese_name_in_a_chart_leaves_its_own_ink(extension):
    require_chinese_font()
    files = [chart(name, extension) for name in ("一一一", "赢赢赢")]
    light, heavy = (ink_of_name(rendered(file) if extension == "pdf" else file).sum() for file in files)
    assert 0 < 2 * light < heavy  # boxes would have the same ink


def test_a_chart_embeds_only_its_truetype_font():
    require_chinese_font()
    pdf = chart(CHINESE, "pdf")
    assert set(re.findall(rb"/BaseFont /\w+\+(\w+)", pdf)) == {b"DejaVuSans"}
    assert b"/Type3" not in pdf


def test_an_svg_chart_holds_the_shapes_of_a_chinese_name():
    require_chinese_font()
    light, heavy = (chart(name, "svg") for name in ("一", "赢"))
    assert b"<text" not in heavy
    assert len(heavy) > len(light) + 1000


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.slow
def test_a_chart_says_so_when_no_font_has_a_character(monkeypatch):
    monkeypatch.setattr(fonts, "_installed", list)
    pdf = chart(CHINESE, "pdf")
    assert "noinstalledfont" in text_of(characters_of(pdf))
    assert ink_of_name(rendered(pdf)).any()


def test_a_font_installed_after_matplotlib_made_its_list_is_found(monkeypatch):
    from matplotlib.font_manager import fontManager

    require_chinese_font()
    monkeypatch.setattr(fontManager, "ttflist", [font for font in fontManager.ttflist if "CJK" not in font.name])
    fonts._add_new_fonts.cache_clear()
    require_chinese_font()
