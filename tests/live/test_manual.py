"""The manual as a site, built as `make manual` builds it."""

import re
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from speechboard.config.resources import RESOURCES as ROOT
from tests.live.server import static_site


def build(source, target):
    command = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "--conf-dir", ROOT / "docs"]
    return subprocess.run([*command, source, target], capture_output=True, text=True)


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    target = tmp_path_factory.mktemp("manual")
    built = build(ROOT / "docs", target)
    assert built.returncode == 0, built.stderr
    return target


def test_a_link_to_a_missing_page_heading_or_picture_fails_the_build(tmp_path):
    (tmp_path / "_toc.yml").write_text("root: index\nentries: [{file: other}]\n")
    (tmp_path / "index.md").write_text("# Title\n\n[a](no-page.md) [b](other.md#no-heading) ![c](no-picture.png)\n")
    (tmp_path / "other.md").write_text("# Other\n")
    built = build(tmp_path, tmp_path / "built")
    assert built.returncode == 1
    assert [name for name in ("no-page", "no-heading", "no-picture") if name not in built.stderr] == []


def test_pages_load_nothing_from_elsewhere(manual):
    addresses = {
        tag.get("src") or tag["href"]
        for page in manual.rglob("*.html")
        for tag in BeautifulSoup(page.read_text(), "lxml").select("[src], link[href]")
    }
    assert len(addresses) > 20
    assert [address for address in addresses if "//" in address] == []


def test_the_readmes_links_reach_their_headings(manual):
    links = re.findall(r"\]\(docs/([\w/.-]+)\.md#([\w-]+)\)", (ROOT / "README.md").read_text())
    assert links
    assert [link for link in links if f'id="{link[1]}"' not in (manual / f"{link[0]}.html").read_text()] == []


def test_the_search_finds_a_page_by_a_word_in_its_text(manual, new_page):
    with static_site(manual) as site:
        page = new_page(site)
        page.goto("/")
        page.get_by_placeholder("Search").fill("nginx")
        page.keyboard.press("Enter")
        expect(page.locator("#search-results")).to_contain_text("Operate a site")
        page.wait_for_load_state("networkidle")
