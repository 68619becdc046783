"""A process that outlives a run which is killed outright, and ends the commands that the run had started."""

import subprocess
import sys
from contextlib import suppress
from functools import cache, partial

import psutil

from behaviordiff.runner.serving.descendants import find_descendants, in_session, is_alive

MAX_ROUNDS = 20


def watch(mark: str, shell: int) -> None:
    _send(f"{mark} {shell}")


def release(mark: str) -> None:
    _send(mark)


def _send(line: str) -> None:
    pipe = _start().stdin
    assert pipe
    with suppress(BrokenPipeError):
        pipe.write(f"{line}\n".encode())


@cache
def _start() -> subprocess.Popen[bytes]:
    """Starts the watchdog in a session of its own, so that a signal to the run's process group misses it."""
    quiet = subprocess.DEVNULL
    # -P keeps the app's files off Python's path.
    words = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(words, bufsize=0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)


def _kill_leftovers_at_exit() -> None:
    """Notes the commands that the run names on standard input. When that ends, kills those that are left."""
    shells: dict[str, tuple[int, psutil.Process | None]] = {}
    for mark, *pid in map(str.split, sys.stdin):
        shells.pop(mark, None)
        if pid:
            shells[mark] = int(pid[0]), None
            with suppress(psutil.Error):
                shells[mark] = int(pid[0]), psutil.Process(int(pid[0]))
    for mark, (number, shell) in shells.items():
        # A dying process may start another, so look again until none is found.
        for _ in range(MAX_ROUNDS):
            is_own = partial(in_session, shell=number, shell_runs=bool(shell and is_alive(shell)))
            if not (left := find_descendants(mark, is_own)):
                break
            for process in left:
                with suppress(psutil.Error):
                    process.kill()


if __name__ == "__main__":
    _kill_leftovers_at_exit()
