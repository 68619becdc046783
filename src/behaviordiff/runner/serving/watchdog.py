"""A process that outlives a run which is killed outright, and ends the commands that the run had started."""

import subprocess
import sys
from contextlib import suppress
from functools import cache, partial

import psutil

from behaviordiff.runner.serving.descendants import find_descendants, in_session, is_alive

MOST_ROUNDS = 20


def watch(mark: str, shell: int) -> None:
    _tell(f"{mark} {shell}")


def release(mark: str) -> None:
    _tell(mark)


def _tell(line: str) -> None:
    pipe = _start().stdin
    assert pipe
    with suppress(BrokenPipeError):
        pipe.write(f"{line}\n".encode())


@cache
def _start() -> subprocess.Popen[bytes]:
    """In a session of its own, which a signal to the run's group misses. `-P` keeps the app's files off its path."""
    quiet = subprocess.DEVNULL
    words = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(words, bufsize=0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)


def _stand_by() -> None:
    """The pipe ends when the run does, whichever way."""
    shells: dict[str, tuple[int, psutil.Process | None]] = {}
    for mark, *pid in map(str.split, sys.stdin):
        shells.pop(mark, None)
        if pid:
            shells[mark] = int(pid[0]), None
            with suppress(psutil.Error):
                shells[mark] = int(pid[0]), psutil.Process(int(pid[0]))
    for mark, (number, shell) in shells.items():
        # A dying process may start another, so look again until none is found.
        for _ in range(MOST_ROUNDS):
            is_own = partial(in_session, shell=number, shell_runs=bool(shell and is_alive(shell)))
            if not (left := find_descendants(mark, is_own)):
                break
            for process in left:
                with suppress(psutil.Error):
                    process.kill()


if __name__ == "__main__":
    _stand_by()
