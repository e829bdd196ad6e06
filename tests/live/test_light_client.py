"""The light client as pip builds it, in an environment that has only what it asks for."""

import json
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution, distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from uv import find_uv_bin

from speechboard.cli.main import main
from speechboard.config.resources import RESOURCES as ROOT
from tests.live.server import environment
from tests.scoring.programs import BUILT_IN, needs_bubblewrap

CASES = ROOT / "tests/scoring/cases"
CASE_OF_TASK = {
    "asr": "kaldi-text-and-trn",
    "classification": "emotions",
    "detection": "preset-asvspoof5",
    "regression": "mos",
    "diarization": "many-speakers",
    "enhancement": "noisy-clips",
    "tts": "copy-of-a-prompt",
    "s2st": "zh-en",
    "slu": "basic",
    "stance": "nine-dimensions",
    "translation": "plain-lines",
    "tsa-asr": "basic",
    "verification": "shuffled-trials",
}


def link_dependencies(package, folder):
    """From the tests' own environment, which spares the download."""
    for requirement in map(Requirement, package.requires or []):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        needed = distribution(requirement.name)
        tops = {file.parts[0] for file in needed.files} - {"..", "__pycache__"}
        if missing := [top for top in tops if not (folder / top).exists()]:
            for top in missing:
                (folder / top).symlink_to(needed.locate_file(top))
            link_dependencies(needed, folder)


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    home = tmp_path_factory.mktemp("light")
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--no-compile", "--target", packages]
    subprocess.run([sys.executable, "-m", "pip", *install, ROOT / "client"], check=True)
    (client,) = distributions(path=[str(packages)])
    link_dependencies(client, packages)
    (home / "bin/uv").symlink_to(find_uv_bin())  # Its wheel would put it there.

    def run(*arguments, **variables):
        command = [home / "bin/python", "-I", "-m", "speechboard", *arguments]
        return subprocess.run(command, env=environment(**variables), capture_output=True, text=True)

    return run


def score(task, *options):
    folder = CASES / task / CASE_OF_TASK[task]
    case = json.loads((folder / "case.json").read_text())
    paths = [f"--{side}={folder / case[side]}" for side in ("reference", "submission")]
    return ["score", task, *paths, "--json", *(f"--option={option}" for option in options)]


@pytest.mark.parametrize("task", BUILT_IN)
def test_scores_are_those_of_the_whole_package(light, task, capsys):
    assert main(score(task)) == 0
    result = light(*score(task))
    assert (result.returncode, result.stdout) == (0, capsys.readouterr().out), result.stderr


@needs_bubblewrap
def test_a_scoring_program_runs(light, tmp_path):
    given = {"program": "program", "reference": "reference", "submission": "example"}
    paths = [f"--{side}={ROOT / 'fixtures/alignment' / name}" for side, name in given.items()]
    result = light("score", "program", *paths, "--json", XDG_CACHE_HOME=str(tmp_path))
    assert json.loads(result.stdout or "{}").get("valid"), result.stderr


@pytest.mark.parametrize(("language", "heading"), [("en", "systems differ most"), ("zh", "差别最大之处")])
def test_systems_are_compared_with_a_table_and_a_report(light, tmp_path, language, heading):
    folder, files = ROOT / "fixtures/fourtasks", ["--table", tmp_path / "t.tex", "--report", tmp_path / "r.html"]
    given = "--reference", folder / "references/recognition", *folder.glob("submissions/*/transcripts.txt")
    result = light("compare", "asr", *given, *files, LANGUAGE=language)
    assert result.returncode == 0, result.stderr
    assert heading in (tmp_path / "r.html").read_text() and "Speech recognition" in (tmp_path / "t.tex").read_text()


def test_commands_of_teams_and_of_stance_start(light, tmp_path):
    assert "No site is known" in light("status", XDG_CONFIG_HOME=str(tmp_path)).stderr
    assert "analyze" in light("stance", "--help").stdout


def test_meetevals_engine_is_refused_in_a_sentence(light):
    result = light(*score("tsa-asr", "engine=meeteval"))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "pip install meeteval" in result.stderr


def test_metric_that_needs_meeteval_is_null_and_says_why(light):
    report = json.loads(light(*score("tsa-asr", "orc=true")).stdout)
    assert report["metrics"]["tcorcwer"] is None
    assert report["metrics"]["tcpwer"] > 0
    (finding,) = (each for each in report["findings"] if each["code"] == "orc-not-computed")
    assert "pip install meeteval" in finding["message"]


@pytest.mark.parametrize(
    ("command", "language", "words"), [("serve", "en", "light client"), ("init", "zh", "轻量客户端")]
)
def test_command_of_the_site_says_what_to_install_in_the_readers_language(light, command, language, words):
    result = light(command, LANGUAGE=language)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert words in result.stderr
    assert "pip install ." in result.stderr
