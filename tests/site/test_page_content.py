"""Images and formulas."""

import pytest

from speechboard.challenges.images import put_image
from speechboard.web.markdown import render_markdown
from tests.site.admin_form import AdminForm
from tests.site.cast import file, stored_files

URL = "/challenges/cup/images/%E5%9B%BE%201.svg"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$x^2$", "<msup><mi>x</mi><mn>2</mn></msup>"),
        ("错误率$x$是", "<mi>x</mi>"),
        ("$$\n\\frac{S}{N}\n$$", 'display="block"'),
        ("Prizes of $5 or $10", "<p>Prizes of $5 or $10</p>"),
        ("`$HOME/$USER`", "<code>$HOME/$USER</code>"),
        ("In $DATA/$SPLIT or ${A}/${B}", "<p>In $DATA/$SPLIT or ${A}/${B}</p>"),
        (r"$\text{<unk>}$", "&lt;unk&gt;"),
        (r"$$\begin{aligned}a&=1\\b&=2\end{aligned}$$", "</mtr><mtr>"),
        ("$x^$", "<code>x^</code>"),
        ("$a<b$", "&lt;"),
    ],
)
def test_formula(text, expected):
    assert expected in render_markdown(text)


@pytest.mark.parametrize("latex", [r"\text{<script>alert(1)</script>}", r"\href{javascript:alert(1)}{x}"])
def test_formula_brings_no_script(latex):
    shown = render_markdown(f"${latex}$")
    assert ("<script" in shown, "href=" in shown) == (False, False)


def test_image_is_added_in_the_admin_and_shown_on_its_page(challenge, organizer, client):
    challenge.pages.create(slug="front", title="Front", body="![Frame](<images/图 1.svg>)")
    form = AdminForm(organizer, challenge)
    assert "cannot be shown" in form.save(**{"images-TOTAL_FORMS": 1, "images-0-file": file("x", "a.html")}).text
    assert form.save(**{"images-0-file": file("<svg/>", "图 1.svg")}).status_code == 302
    assert f'src="{URL}"' in client.get("/challenges/cup/").text
    image = client.get(URL)
    assert (image.getvalue(), image["Content-Type"]) == (b"<svg/>", "image/svg+xml")
    assert "sandbox" in image["Content-Security-Policy"]


def test_image_of_a_page_for_teams_is_for_teams(challenge, owner, stranger, visit):
    put_image(challenge, file("<svg/>", "图 1.svg"))
    challenge.pages.create(slug="data", title="Data", body="![Map](<图 1.svg>)", teams_only=True)
    assert [visit(viewer).get(URL).status_code for viewer in (owner, stranger, None)] == [200, 404, 404]


def test_replaced_or_deleted_image_leaves_no_file(challenge, organizer):
    keys = {put_image(challenge, file("first", "a.png")).file_key}
    AdminForm(organizer, challenge).save(**{"images-0-file": file("second", "b.png")})
    keys.add(challenge.images.get(name="a.png").file_key)
    AdminForm(organizer, challenge).save(**{"images-0-DELETE": "on"})
    assert (len(keys), keys & stored_files()) == (2, set())
