"""Keeps the package managers' downloads between runs. Each checks what it takes from there against the lock file."""

import asyncio
import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from behaviordiff.model.failure import RunError
from behaviordiff.runner.cache import cache_folder, drop_least_used
from behaviordiff.runner.stacks.node.recipe import Project

MAX_STORES = 6
MAX_WAIT_SECONDS = 600
"""A run that was suspended keeps its turn."""

_DAMAGED = "damaged"


def open_store(project: Project, env: dict[str, str]) -> Path | None:
    """The store for this lock file, Node version and platform. None if there is no lock file or no usable cache."""
    if project.lock is None or not project.manager.store:
        return None
    try:
        node = subprocess.run(["node", "--version"], cwd=project.workspace, env=env, capture_output=True).stdout
        key = hashlib.sha256(project.lock.read_bytes() + node + f"{sys.platform} {platform.machine()}".encode())
        folder = cache_folder("dependencies") / f"{project.manager.name}-{key.hexdigest()[:16]}"
        if (folder / _DAMAGED).exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
        drop_least_used(folder.parent.iterdir(), MAX_STORES)
        return folder
    except OSError:
        return None


@asynccontextmanager
async def lock_store(store: Path) -> AsyncIterator[None]:
    """Keeps the other side, and other runs, waiting. The lock goes with its process, however that ends."""
    deadline = time.monotonic() + MAX_WAIT_SECONDS
    store.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(store, os.O_RDONLY)
    try:
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise RunError("Another run holds the dependency cache.")
            await asyncio.sleep(0.05)
        yield
    finally:
        os.close(descriptor)


def mark_damaged(store: Path) -> None:
    """Has the next run remove the store. The other side of this run may still be reading it."""
    with suppress(OSError):
        (store / _DAMAGED).touch()


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # A file system with no locks can at worst cause a second install.
        return not isinstance(error, BlockingIOError)
    return True
