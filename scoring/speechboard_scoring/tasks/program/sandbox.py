"""Running a command under bubblewrap, and holding it to its limits. docs/programs.md says what it can see."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from speechboard_scoring.files.limits import GIB, MAX_MEMBERS
from speechboard_scoring.hooks import ModelMissing
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.sizes import format_size
from speechboard_scoring.tasks.program.environments import python_folders

WATCH_SECONDS = 0.1
LOG_BYTES = 16_000
BLOCK_BYTES = 4096
MAX_THREADS_PER_LIBRARY = 4

# The keys are folders of a job, and the values are where the program finds them.
MOUNTS = {"program": "/app/program", "input": "/app/input", "output": "/app/output", "tmp": "/tmp", "shm": "/dev/shm"}
ENVIRONMENT = "/opt/environment"

# The rest of /usr and /etc may hold an application's data or its passwords.
_SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/usr/local/lib"),
    *("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache"),
)
_FOR_GPUS = ("/sys", "/usr/local/cuda", "/usr/local/nvidia")
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
    *("--cap-drop", "ALL", "--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"),
)

NO_SANDBOX = Message("The scoring program cannot be run at the moment, as this machine has no sandbox for it.")
_INSTALL = Message("Programs run only on Linux, under bubblewrap. Install it, as with: apt install bubblewrap.")
_ALLOW = Message(
    "The system must let this user make user namespaces. A container needs the security options "
    "seccomp=unconfined, apparmor=unconfined and systempaths=unconfined."
)


@dataclass(frozen=True)
class Limits:
    """Each holds for all of the program's processes together."""

    seconds: float = 1800
    memory_mb: int = 4096
    threads: int = 512
    written_bytes: int = 4 * GIB


@dataclass(frozen=True)
class Host:
    """What the machine that runs a program has to say about that."""

    environments: Path
    limits: Limits = Limits()
    secrets: Sequence[Path] = ()  # These folders are covered, should they lie inside one that the program sees.


@dataclass(frozen=True)
class Exit:
    status: int
    log: str  # It is the end of all that was printed.
    excess: str  # It says which limit was passed, if one was.


def check_sandbox() -> None:
    """Raises `ModelMissing`, whose cause tells an operator what to do."""
    arguments = [_bwrap(), *_ISOLATION, *_read_only(map(Path, _SYSTEM)), "bash", "-c", "true"]
    ended = subprocess.run(arguments, env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True)
    if ended.returncode:
        raise ModelMissing(NO_SANDBOX) from OSError(sentences(f"{ended.stderr.strip().rstrip('.')}.", _ALLOW))


def run_sandboxed(command: str, job: Path, environment: Path, host: Host, with_gpu: bool) -> Exit:
    """`job` has a folder for each of `MOUNTS`. They are copies, so the program may write to them."""
    limits, log_path = host.limits, job / "log"
    # These two stop what is too quick for the watch, which then names the limit.
    ceilings = f"ulimit -c 0 -u {2 * limits.threads} -f {limits.written_bytes // 1024 + 1} 2>/dev/null"
    shell: list[str | bytes] = ["bash", "-c", f'{ceilings}; exec bash -e -o pipefail -c "$0"', command.encode()]
    arguments = [_bwrap(), *_ISOLATION, *_file_system(job, environment, host, with_gpu), *shell]
    watch = _Watch(job, limits)
    with log_path.open("wb") as log:
        # bubblewrap's own process is visible inside, so it must not have the worker's variables either.
        process = subprocess.Popen(
            arguments, env=_variables(with_gpu), stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        excess = watch.until_end(process)
    finally:
        process.kill()
        process.wait()
    if process.returncode and not excess:
        check_sandbox()
        if process.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL):
            excess = Message("It was killed, as happens when the machine runs out of memory.")
    with log_path.open("rb") as printed:
        printed.seek(max(0, log_path.stat().st_size - LOG_BYTES))
        return Exit(process.returncode, printed.read(LOG_BYTES).decode(errors="replace").replace("\0", ""), excess)


def _bwrap() -> str:
    if found := shutil.which("bwrap"):
        return found
    raise ModelMissing(NO_SANDBOX) from OSError(_INSTALL)


def _file_system(job: Path, environment: Path, host: Host, with_gpu: bool) -> Iterator[str]:
    # A Python may lie below /tmp, so that is mounted first.
    for name, place in MOUNTS.items():
        yield from ("--bind", str(job / name), place)
    visible = sorted({*map(Path, [*_SYSTEM, *(_FOR_GPUS if with_gpu else ())]), *python_folders(environment)})
    yield from _read_only(visible)
    for secret in {path.resolve() for path in host.secrets if path.exists()}:
        for folder in (folder for folder in visible if secret.is_relative_to(folder.resolve())):
            covered = str(folder / secret.relative_to(folder.resolve()))
            yield from ("--tmpfs", covered, "--remount-ro", covered)
    for device in Path("/dev").glob("nvidia*") if with_gpu else ():
        yield from ("--dev-bind", str(device), str(device))
    # Whatever is not a folder of the job lies in memory, where no limit would count it.
    yield from ("--ro-bind", str(environment), ENVIRONMENT, "--remount-ro", "/dev", "--remount-ro", "/")
    yield from ("--chdir", MOUNTS["program"])


def _read_only(paths: Iterator[Path] | Sequence[Path]) -> list[str]:
    return [word for path in paths for word in ("--ro-bind-try", str(path), str(path))]


def _variables(with_gpu: bool) -> dict[str, str]:
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES") if with_gpu else None
    return {
        "PATH": f"{ENVIRONMENT}/bin:/usr/bin:/bin",
        "HOME": "/tmp",
        "USER": "program",
        "LANG": "C.UTF-8",
        "PYTHONUNBUFFERED": "1",
        "PYTHONHASHSEED": "0",  # The order of a set must not move a score.
        "OMP_NUM_THREADS": str(min(os.cpu_count() or 1, MAX_THREADS_PER_LIBRARY)),
    } | ({} if gpus is None else {"CUDA_VISIBLE_DEVICES": gpus})


class _Watch:
    def __init__(self, job: Path, limits: Limits) -> None:
        self._job, self._limits = job, limits
        self._first_files, self._first_bytes = _usage(job)
        self._deadline, self._next_count = time.monotonic() + limits.seconds, 0.0

    def until_end(self, process: subprocess.Popen[bytes]) -> str:
        """Returns the limit that was passed, as soon as one is."""
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(WATCH_SECONDS)
                return self._excess_on_disk()
            if time.monotonic() > self._deadline:
                return Message("It took longer than the limit of {seconds:g} seconds.", seconds=self._limits.seconds)
            is_disk_due = time.monotonic() >= self._next_count
            if excess := self._excess_in_memory(process.pid) or (is_disk_due and self._excess_on_disk()):
                return excess

    def _excess_in_memory(self, pid: int) -> str:
        limits, threads, resident = self._limits, 0, 0
        members = psutil.Process(pid).children(recursive=True)
        for member in members:
            with suppress(psutil.Error):
                threads, resident = threads + member.num_threads(), resident + member.memory_info().rss
        if threads > limits.threads:
            return Message("It started more than the limit of {limit} processes and threads.", limit=limits.threads)
        # Forked processes share most of their memory. To count that once is slow, so it is done only when it matters.
        if resident > limits.memory_mb << 20 and sum(map(_proportional_memory, members)) > limits.memory_mb << 20:
            return Message("It needed more memory than the limit of {memory_mb} MiB.", memory_mb=limits.memory_mb)
        return ""

    def _excess_on_disk(self) -> str:
        started = time.monotonic()
        files, size = _usage(self._job)
        self._next_count = started + 10 * (time.monotonic() - started)  # A submission may have thousands of files.
        if size - self._first_bytes > self._limits.written_bytes or files - self._first_files > MAX_MEMBERS:
            return Message(
                "It wrote or printed more than the limit of {size} in {files:,} files.",
                size=format_size(self._limits.written_bytes),
                files=MAX_MEMBERS,
            )
        return ""


def _proportional_memory(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except psutil.AccessDenied:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def _usage(job: Path) -> tuple[int, int]:
    """Returns the number of files and folders, and their bytes."""
    count = size = 0
    folders = [str(job)]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    count, size = count + 1, size + max(entry.stat(follow_symlinks=False).st_size, BLOCK_BYTES)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
    return count, size
