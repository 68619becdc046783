"""Finds the processes that a command started, wherever they have gone."""

import os
from collections.abc import Callable
from contextlib import suppress

import psutil

MARK = "BEHAVIORDIFF_JOB"
"""The variable whose value names the command that a process comes from."""


def find_descendants(mark: str, is_own: Callable[[psutil.Process], bool]) -> set[psutil.Process]:
    """The live processes that have the mark or pass `is_own`, with their children.

    Both tests are needed: a daemon leaves its session but keeps its environment, and `env -i` does the opposite.
    """
    children: dict[int, list[psutil.Process]] = {}
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
            if is_own(process) or process.environ().get(MARK) == mark:
                found.append(process)
    for process in found:
        found.extend(children.pop(process.pid, []))
    return set(filter(is_alive, found))


def in_session(process: psutil.Process, shell: int, shell_runs: bool) -> bool:
    # Once the shell is gone and its session empty, the number may go to a stranger.
    return os.getsid(process.pid) == shell and (shell_runs or not psutil.pid_exists(shell))


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
