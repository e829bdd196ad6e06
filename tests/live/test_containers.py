"""What can be checked of the image and the compose file without a Docker engine."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from argparse import ArgumentParser
from importlib import import_module
from urllib.parse import urlsplit

import pytest

from speechboard_scoring.inference.isolated import beats, comet, ecapa
from speechboard_scoring.tasks.s2st import S2st
from tests.live.unserved import ROOT
from tests.parts import require


@pytest.fixture
def compose(tmp_path):
    """Resolves the compose file beside a .env with the given text."""
    candidates = [[shutil.which("docker-compose", path=f"{sys.prefix}/compose/bin")], [shutil.which("docker-compose")]]
    candidates.append([shutil.which("docker"), "compose"])
    working = (c for c in candidates if c[0] and subprocess.run([*c, "version"], capture_output=True).returncode == 0)
    program = require(next(working, None), "needs Docker Compose")
    for path in ROOT.glob("compose*.yaml"):
        shutil.copy(path, tmp_path)

    def resolve(settings, *flags):
        (tmp_path / ".env").write_text(settings)
        command = [*program, *flags, "config", "--format", "json"]
        return subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)

    return resolve


@pytest.mark.parametrize(("given", "absent"), [("POSTGRES", "REDIS"), ("REDIS", "POSTGRES")])
def test_no_password_has_a_default(compose, given, absent):
    done = compose(f"{given}_PASSWORD=x")
    assert done.returncode != 0 and f"{absent}_PASSWORD" in done.stderr


def test_the_services_run_real_commands_and_only_the_site_has_a_port(compose):
    settings = "POSTGRES_PASSWORD=one\nREDIS_PASSWORD=two\nSPEECHBOARD_JOB_SECONDS=60"
    assert json.loads(compose(settings).stdout)["services"].keys() == {
        "web",
        "worker",
        "quick-worker",
        "postgres",
        "redis",
    }
    services = json.loads(compose(settings, "--profile", "gpu").stdout)["services"]
    assert {"model-worker", "vllm"} < services.keys()
    ports = [(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])]
    assert ports == [("web", "127.0.0.1")]

    stages = {stage.split()[2]: stage for stage in (ROOT / "Dockerfile").read_text().split("\nFROM ")[1:]}
    for name in ("web", "worker", "quick-worker", "model-worker"):
        service = services[name]
        assert service["environment"]["DATABASE_URL"] == "postgres://speechboard:one@postgres/speechboard"
        assert service["environment"]["SPEECHBOARD_JOB_SECONDS"] == "60"
        default = json.loads(re.search(r"^CMD (.*)", stages[service["build"]["target"]], re.M)[1])
        for command, *arguments in (default, service["command"] or default):
            parser = ArgumentParser()
            import_module(f"speechboard.cli.server.{command}").add_arguments(parser)
            assert parser.parse_known_args(arguments)[1] == []


def test_only_the_workers_that_run_programs_are_let_make_a_sandbox_and_only_if_asked(compose):
    def loosened(*flags):
        services = json.loads(compose("POSTGRES_PASSWORD=1\nREDIS_PASSWORD=2", "--profile=gpu", *flags).stdout)
        return {name for name, service in services["services"].items() if service.get("security_opt")}

    assert loosened() == set()
    assert loosened("--file=compose.yaml", "--file=compose.programs.yaml") == {"worker", "quick-worker", "model-worker"}


def test_the_gpu_profile_has_every_model_of_stebs_preset(compose):
    services = json.loads(compose("POSTGRES_PASSWORD=1\nREDIS_PASSWORD=2", "--profile", "gpu").stdout)["services"]
    image = (ROOT / "Dockerfile").read_text()
    variables = dict(re.findall(r"(SPEECHBOARD_\w+)=(\S+)", image)) | services["model-worker"]["environment"]
    for role, name in S2st().served_models(S2st().parse_options({"preset": "steb"})).items():
        assert services[urlsplit(variables[f"SPEECHBOARD_{role.upper()}_URLS"]).hostname]["command"][0] == name
    mounted = tuple(volume["target"] for volume in services["model-worker"]["volumes"])
    for program in (beats.child.program, comet.child.program, ecapa.child.program):
        assert f"venv {variables[program.python_variable].removesuffix('/bin/python')} " in image
        assert not program.folder_variable or variables[program.folder_variable].startswith(mounted)


def test_the_build_context_has_all_that_the_wheel_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = [*project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"], project["project"]["readme"]]
    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M)
    assert {path.split("/")[0] for path in needed} <= set(allowed)
