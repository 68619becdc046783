"""Runs what a pull request controls: as another user, with no token, and unable to write workflow commands."""

import ctypes
import os
import pwd
import subprocess
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import psutil

from behaviordiff.github import workflow

GRACE_S = 4.5  # The runner waits 7.5 s between its signals.
MAX_TAIL_LINES = 40
MAX_LINE_BYTES = 8192
_PR_SET_CHILD_SUBREAPER = 36
_RUNNER_PREFIXES = ("INPUT_", "ACTIONS_", "STATE_", "XDG_")
_RUNNER_NAMES = {
    *("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"),
    *("GITHUB_ARTIFACTS", "GITHUB_ARTIFACTS_LIST"),
    *("GITHUB_EVENT_PATH", "GITHUB_WORKSPACE", "RUNNER_TEMP", "GITHUB_TOKEN", "GH_TOKEN"),
}


@dataclass(frozen=True)
class ProcessExit:
    status: int
    tail: str
    """The last lines that it printed."""


class Sandbox:
    """Runs commands as an unprivileged user.

    The image names the user in BEHAVIORDIFF_USER. Without that, commands keep this process's own.
    """

    def __init__(self, scratch: Path, environment: Mapping[str, str], tokens: list[str]) -> None:
        name = environment.get("BEHAVIORDIFF_USER")
        self._user = pwd.getpwnam(name) if name else None
        self._scratch = scratch
        self.environment = _drop_runner_variables(environment, tokens)
        if self._user:
            scratch.chmod(0o711)
            self.environment |= {"HOME": str(self.make_folder("home")), "USER": self._user.pw_name}
        else:
            workflow.annotate("warning", "Outside its image, the action builds with its own privileges and Node.")
        # Orphans then pass to this process in place of init, so no daemon escapes `_end_descendants`.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    @property
    def in_image(self) -> bool:
        return self._user is not None

    @property
    def uid(self) -> int:
        return self._user.pw_uid if self._user else os.getuid()

    def make_folder(self, name: str) -> Path:
        """Make a folder in the scratch folder that the sandbox's user may write to."""
        folder = self._scratch / name
        folder.mkdir()
        self.hand_over(folder)
        return folder

    def hand_over(self, folder: Path) -> None:
        """Make the sandbox's user the owner of a folder."""
        if self._user:
            change_owner(folder, self._user.pw_uid, self._user.pw_gid)

    def run_logged(self, words: Sequence[str], folder: Path) -> ProcessExit:
        """Run a command to its end, and show its output."""
        tail: deque[str] = deque(maxlen=MAX_TAIL_LINES)
        with self._start_process(words, folder, subprocess.DEVNULL, subprocess.PIPE, subprocess.STDOUT) as process:
            reader = threading.Thread(target=_log_output, args=(process.stdout, tail), daemon=True)
            reader.start()
            process.wait()
        reader.join()
        return ProcessExit(process.returncode, "".join(tail))

    def run_tool(self, *words: str, stdin: IO[bytes] | None = None, stdout: IO[bytes] | None = None) -> ProcessExit:
        """Run one of our own tools. `tail` is all that it printed, or its complaint if it failed."""
        streams = (stdin or subprocess.DEVNULL, stdout or subprocess.PIPE, subprocess.PIPE)
        with self._start_process(words, self._scratch, *streams) as process:
            printed, complaint = process.communicate()
        output = complaint if process.returncode else printed or b""
        return ProcessExit(process.returncode, output.decode(errors="replace"))

    @contextmanager
    def _start_process(
        self, words: Sequence[str], folder: Path, stdin: IO[bytes] | int, stdout: IO[bytes] | int, stderr: int
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """Start a command as the sandbox's user, and end it with all its descendants when the block is left."""
        user = self._user
        process = subprocess.Popen(
            words,
            cwd=folder,
            env=self.environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            user=user.pw_uid if user else None,
            group=user.pw_gid if user else None,
            extra_groups=[] if user else None,
            start_new_session=True,
        )
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(GRACE_S)
            _end_descendants()


def change_owner(folder: Path, uid: int, gid: int) -> None:
    os.lchown(folder, uid, gid)
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            os.lchown(Path(parent, name), uid, gid)


def _drop_runner_variables(environment: Mapping[str, str], tokens: list[str]) -> dict[str, str]:
    kept = {}
    for name, value in environment.items():
        if name.startswith(_RUNNER_PREFIXES) or name in _RUNNER_NAMES:
            continue
        if any(token and token in value for token in tokens):
            workflow.annotate("warning", f"The variable {name} holds the action's token, so the build does not get it.")
        else:
            kept[name] = value
    return kept


def _log_output(stream: IO[bytes], tail: deque[str]) -> None:
    with stream:
        for raw in iter(partial(stream.readline, MAX_LINE_BYTES), b""):
            tail.append(raw.decode(errors="replace"))
            workflow.log(tail[-1])


def _end_descendants() -> None:
    """Kill every process below this one. A survivor could change the output while it is being read."""
    while survivors := psutil.Process().children(recursive=True):
        for survivor in survivors:
            with suppress(psutil.NoSuchProcess):
                survivor.kill()
        psutil.wait_procs(survivors, timeout=0.1)
