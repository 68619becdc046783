"""Keeps `scripts/test --quick` quick: only a test that is marked `slow` may start Chromium or a package manager."""

import os
import shlex
import tempfile
from pathlib import Path

import pytest

SLOW_PROGRAMS = ("chromium-headless-shell", "npm", "npx")
STUBS = pytest.StashKey[Path]()
STARTED = "started"


def pytest_configure(config):
    """Make a stub for each slow program, which fails and leaves its name in a file."""
    temporary = tempfile.TemporaryDirectory(prefix="behaviordiff-stubs-")
    config.add_cleanup(temporary.cleanup)
    config.stash[STUBS] = stubs = Path(temporary.name)
    for program in SLOW_PROGRAMS:
        (stubs / program).write_text(f"#!/bin/sh\necho {program} > {shlex.quote(str(stubs / STARTED))}\nexit 1\n")
        (stubs / program).chmod(0o755)


def pytest_collection_modifyitems(items):
    """Files with slow tests go first, so that no worker is left with a long one at the end."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: (item.path not in slow, "sampling" not in item.path.parts))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Unlike a fixture, this also covers the fixtures of a module. The environment carries it into subprocesses."""
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("slow"):
            stubs = item.config.stash[STUBS]
            patch.setenv("PATH", str(stubs), prepend=os.pathsep)
            patch.setenv("BEHAVIORDIFF_CHROMIUM", str(stubs / "chromium-headless-shell"))
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    started = item.config.stash[STUBS] / STARTED
    if started.exists():
        report.outcome = "failed"
        report.longrepr = f"This test starts {started.read_text().strip()}. Mark it with @pytest.mark.slow."
        started.unlink()
    return report
