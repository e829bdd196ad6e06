"""COMET, CometKiwi and XCOMET. Their package pins old libraries, so they run in a process of their own."""

import atexit
import json
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock

from speechboard_scoring.inference.local import runtime
from speechboard_scoring.inference.settings import read_settings
from speechboard_scoring.inference.stages import Stage, run_stage
from speechboard_scoring.task import Hooks, ModelUnavailable

PYTHON_VARIABLE = "SPEECHBOARD_COMET_PYTHON"
SCRIPT = Path(__file__).with_name("comet_script.py")
SAMPLES_AT_ONCE = 256
LOG_TAIL_BYTES = 4000
FAULTS = {
    "import": f"COMET is not installed for the interpreter in {PYTHON_VARIABLE}.",
    "load": "The COMET model could not be found or loaded.",
    "run": "The COMET model failed while it ran, or ran out of memory.",
}

Sample = Mapping[str, str]  # `src`, `mt` and perhaps `ref`


class Child:
    """Started when first needed, and kept with its models loaded until something goes wrong."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self._lock = Lock()

    def predict(self, name: str, samples: Sequence[Sample]) -> list[float]:
        request = {"model": name, "samples": samples, "batch_size": read_settings().batch_size}
        with self._lock:
            try:
                return self._exchange(json.dumps(request).encode())
            except BaseException as error:
                # A late reply would be taken for the next request's, and a failed run can leave CUDA unusable.
                # One model that does not load is no reason to unload the others.
                if error.args != (FAULTS["load"],):
                    self.stop()
                raise

    def stop(self) -> None:
        if process := self.process:
            self.process = None
            with suppress(BrokenPipeError), process, self._log:
                process.kill()

    def _start(self) -> subprocess.Popen[bytes]:
        python = read_settings().comet_python
        if not python:
            raise ModelUnavailable(f"Set {PYTHON_VARIABLE} to a Python that has unbabel-comet, where the models run.")
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (it lasts as long as the process)
        # -I keeps this folder off the import path, where this file would hide the real `comet`.
        command = [Path(python).expanduser(), Path("-I"), SCRIPT]
        try:
            return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)
        except OSError as error:
            self._log.close()
            raise ModelUnavailable(f"The interpreter in {PYTHON_VARIABLE} could not be started.") from error

    def _exchange(self, request: bytes) -> list[float]:
        if self.process is None or self.process.poll() is not None:
            self.stop()
            self.process = self._start()
        assert self.process.stdin and self.process.stdout
        self._log.truncate(0)
        try:
            self.process.stdin.write(request + b"\n")
            self.process.stdin.flush()
            reply = json.loads(self.process.stdout.readline())
        except (OSError, ValueError):
            reply = {"fault": "run"}
        if "fault" in reply:
            self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
            raise ModelUnavailable(FAULTS[reply["fault"]]) from RuntimeError(self._log.read().decode(errors="replace"))
        if not all(map(math.isfinite, reply["scores"])):
            raise ModelUnavailable("The COMET model gave a result that is not a number.")
        return reply["scores"]


child = Child()
atexit.register(child.stop)


def score(samples: Sequence[Sample], name: str, metric: str, hooks: Hooks) -> list[float]:
    def compute(wanted: Sequence[Sample]) -> Iterator[tuple[int, float]]:
        for indices in runtime.batches(range(len(wanted)), SAMPLES_AT_ONCE):
            yield from zip(indices, child.predict(name, [wanted[index] for index in indices]), strict=True)

    stage = Stage("comet", revision=1, title=f"Scoring {metric}", released_as=f"Scoring {metric}")
    return run_stage(hooks, stage, name, samples, lambda sample: sample, compute)


def library_versions() -> dict[str, str]:
    """Empty where COMET cannot run, as when all its results came from the cache."""
    python = read_settings().comet_python
    program = "from importlib.metadata import version; print(version('unbabel-comet'))"
    try:
        command: list[Path | str] = [Path(python).expanduser(), "-I", "-c", program]
        return {"unbabel-comet": subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()}
    except (OSError, subprocess.CalledProcessError):
        return {}
