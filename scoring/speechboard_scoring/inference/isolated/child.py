"""A process that runs one kind of model, in an environment that the operator has installed."""

import atexit
import json
import logging
import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from speechboard_scoring.hooks import ModelMissing, ModelUnavailable
from speechboard_scoring.inference.checksums import OtherWeights, other_weights, with_checksum, without_checksum
from speechboard_scoring.inference.settings import DEFAULT_BATCH_SIZE, read_settings
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.system.variables import PREFIX

logger = logging.getLogger(__name__)

SCRIPT = Path(__file__).with_name("child_script.py")
LOG_TAIL_BYTES = 4000
SAFE_TORCH = ("torch", "2.10")  # An older one can be made to run code even by a load of weights only (CVE-2026-24747).
PRINT_VERSIONS = """
import json, sys
from importlib.metadata import distributions, version
print(json.dumps({name: version(name) for name in sys.argv[1:] if any(distributions(name=name))}))
"""
RUN_VARIABLES = (
    *("PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "LANG", "LC_*", "XDG_CACHE_HOME", "PYENV_ROOT", "PYENV_VERSION"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH", "SYSTEMROOT"),
    *("CUDA_*", "CUBLAS_*", "*_VISIBLE_DEVICES", "PYTORCH_*ALLOC_CONF", "TORCH_HOME"),
    *("OMP_*", "MKL_*", "KMP_*", "OPENBLAS_*", "NVPL_*", "TOKENIZERS_PARALLELISM"),
)
DOWNLOAD_VARIABLES = (
    *("HF_*", "HUGGING_FACE_HUB_TOKEN", "HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_CACHE", "TRANSFORMERS_OFFLINE"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
)


@dataclass(frozen=True)
class Program:
    title: str  # Teams read this, as they must not see a path.
    script: Path  # child_script.py says what it must have.
    python_variable: str
    packages: tuple[str, ...]
    folder_variable: str = ""  # This is for a model whose code is in no package.
    repository: str = ""
    downloads: bool = False
    min_versions: tuple[tuple[str, str], ...] = (SAFE_TORCH,)  # Older ones cannot load a checkpoint safely.


class NotLoaded(ModelMissing):
    pass


class Child:
    """The process starts when it is first needed, and keeps its models loaded until something goes wrong."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.process: subprocess.Popen[bytes] | None = None
        self._loaded: set[str] = set()
        self._lock = Lock()
        atexit.register(self.stop)

    def pin(self, name: str) -> str:
        """Returns a name that stands for these very weights: with the hub's commit, or with their hash."""
        found = self._ask(name)
        if found["commit"]:
            return f"{name.partition('@')[0]}@{found['commit']}"
        try:
            if found["files"]:
                return with_checksum(name, map(Path, found["files"]))
        except OtherWeights as error:
            raise NotLoaded(other_weights(self.program.title)) from error
        raise self._explain("load")

    def run(self, name: str, items: Sequence[object]) -> list[np.ndarray]:
        """Returns the model's numbers for each item. Items are JSON data."""
        if name != without_checksum(name) and name not in self._loaded:
            self.pin(name)
        reply = self._ask(name, items=items, batch_size=read_settings().batch_size or DEFAULT_BATCH_SIZE)
        self._loaded.add(name)
        results = [np.array(result) for result in reply["results"]]
        if not all(np.isfinite(result).all() for result in results):
            self.stop()
            title = self.program.title
            raise ModelUnavailable(Message("The {title} model gave a result that is not a number.", title=title))
        return results

    def _ask(self, name: str, **work: object) -> dict[str, Any]:
        request = {"model": name, "source": without_checksum(name), "min_versions": self.program.min_versions, **work}
        with self._lock:
            try:
                return self._exchange(json.dumps(request).encode())
            except NotLoaded:
                raise  # One model that does not load is no reason to unload the others.
            except BaseException:
                # A late reply would be taken for the next request's, and a failed run can leave CUDA unusable.
                self.stop()
                raise

    def stop(self) -> None:
        if process := self.process:
            self.process, self._loaded = None, set()
            with suppress(BrokenPipeError), process, self._log:
                process.kill()

    def library_versions(self) -> dict[str, str]:
        """Returns nothing where the model cannot run, as when all its results came from the cache."""
        try:
            return dict(_versions(self._python(), self.program.packages))
        except (ModelUnavailable, OSError, ValueError, subprocess.CalledProcessError):
            return {}

    def titled_versions(self) -> dict[str, str]:
        """The names differ from those of the worker's own libraries, which may be of other versions."""
        return {f"{package} ({self.program.title})": version for package, version in self.library_versions().items()}

    def _python(self) -> str:
        variable, packages = self.program.python_variable, joined(self.program.packages)
        if python := _path_in(variable):
            return python
        message = Message(
            "Set {variable} to a Python that has {packages}, where the models run.",
            variable=variable,
            packages=packages,
        )
        raise ModelMissing(message)

    def _command(self) -> list[str]:
        # -I keeps this folder off the import path, where comet.py would hide the real `comet`.
        command = [self._python(), "-I", str(SCRIPT), str(self.program.script)]
        if variable := self.program.folder_variable:
            folder = _path_in(variable)
            if not folder or not Path(folder).is_dir():
                repository = self.program.repository
                message = Message(
                    "Set {variable} to a checkout of {repository}, where the models run.",
                    variable=variable,
                    repository=repository,
                )
                raise ModelMissing(message)
            command.append(folder)
        return command

    def _start(self, command: list[str]) -> subprocess.Popen[bytes]:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (it lasts as long as the process)
        try:
            variables = model_environment(downloads=self.program.downloads)
            return subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, env=variables
            )
        except OSError as error:
            self._log.close()
            variable = self.program.python_variable
            raise ModelMissing(
                Message("The interpreter in {variable} could not be started.", variable=variable)
            ) from error

    def _exchange(self, request: bytes) -> dict[str, Any]:
        command = self._command()
        if self.process is None or self.process.poll() is not None or self.process.args != command:
            self.stop()
            self.process = self._start(command)
        assert self.process.stdin and self.process.stdout
        self._log.truncate(0)
        try:
            self.process.stdin.write(request + b"\n")
            self.process.stdin.flush()
            reply = json.loads(self.process.stdout.readline())
        except (OSError, ValueError):
            reply = {"fault": "run"}

        title = self.program.title
        if "device" in reply:
            logger.info("The %s model runs on %s.", title, reply["device"])
        if "halved_to" in reply:
            logger.warning("The %s model ran out of memory, and goes on with batches of %d.", title, reply["halved_to"])
        if "fault" in reply:
            self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
            raise self._explain(reply["fault"]) from RuntimeError(self._log.read().decode(errors="replace"))
        return reply

    def _explain(self, fault: str) -> ModelUnavailable:
        program, title, variable = self.program, self.program.title, self.program.python_variable
        if fault == "unpickle":
            return NotLoaded(Message("The {title} checkpoint is damaged, or holds more than weights.", title=title))
        if fault == "load":
            return NotLoaded(Message("The {title} model could not be found or loaded.", title=title))
        if fault == "import" and program.folder_variable:
            message = Message(
                "{title} could not be imported. The interpreter in {python_variable} needs {packages}, and "
                "{folder_variable} a checkout of {repository}.",
                title=title,
                python_variable=variable,
                packages=joined(program.packages),
                folder_variable=program.folder_variable,
                repository=program.repository,
            )
        elif fault == "import":
            message = Message(
                "{title} is not installed for the interpreter in {variable}.", title=title, variable=variable
            )
        elif fault == "min_versions":
            message = Message(
                "The interpreter in {variable} has libraries through which a checkpoint could run code. "
                "Install at least {versions}.",
                variable=variable,
                versions=joined(map(" ".join, program.min_versions)),
            )
        else:
            return ModelUnavailable(
                Message("The {title} model failed while it ran, or ran out of memory.", title=title)
            )
        return ModelMissing(message)


def model_environment(*, downloads: bool) -> dict[str, str]:
    allowed = RUN_VARIABLES + DOWNLOAD_VARIABLES if downloads else RUN_VARIABLES
    # Proxies are named in either case.
    kept = {name: text for name, text in os.environ.items() if any(fnmatchcase(name.upper(), each) for each in allowed)}
    # With this, torch unpickles only tensors and plain data, whatever the model's own code asks for.
    return kept | {"TORCH_FORCE_WEIGHTS_ONLY_LOAD": "1"}


def _path_in(variable: str) -> str:
    text = getattr(read_settings(), variable.removeprefix(PREFIX).lower())
    return os.path.expanduser(text)  # noqa: PTH111 (Path would make "." of an unset variable)


@cache
def _versions(python: str, packages: tuple[str, ...]) -> dict[str, str]:
    command = [python, "-I", "-c", PRINT_VERSIONS, *packages]
    done = subprocess.run(command, capture_output=True, check=True, env=model_environment(downloads=False))
    if versions := json.loads(done.stdout):
        return versions
    raise ValueError("None is installed.")  # An error is not cached, so a later installation is noticed.
