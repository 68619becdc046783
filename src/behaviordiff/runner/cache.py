"""Keeps the package managers' downloads between runs.

Only stores are kept, never node_modules: a manager checks what it takes from its store against the lock file, and
runs the install scripts anew, so nothing that an earlier run left behind can reach a build.
"""

import asyncio
import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import platformdirs

from behaviordiff.runner.recipe import Project

MAX_STORES = 6

_DAMAGED = "damaged"


def open_store(project: Project, env: dict[str, str]) -> Path | None:
    """The store for this lock file, Node version and platform. None if there is no lock file or no usable cache."""
    if project.lock is None or not project.manager.store:
        return None
    try:
        node = subprocess.run(["node", "--version"], cwd=project.workspace, env=env, capture_output=True).stdout
        key = hashlib.sha256(project.lock.read_bytes() + node + f"{sys.platform} {platform.machine()}".encode())
        folder = dependencies_folder() / f"{project.manager.name}-{key.hexdigest()[:16]}"
        if (folder / _DAMAGED).exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
        _drop_least_used(folder.parent)
        return folder
    except OSError:
        return None


@asynccontextmanager
async def turn_at(store: Path) -> AsyncIterator[None]:
    """Keeps the other side, and other runs, waiting. The lock goes with its process, however that ends."""
    store.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(store, os.O_RDONLY)
    try:
        while not _try_lock(descriptor):
            await asyncio.sleep(0.05)
        yield
    finally:
        os.close(descriptor)


def mark_damaged(store: Path) -> None:
    """The other side may still be reading it, so it is the next run that removes it."""
    with suppress(OSError):
        (store / _DAMAGED).touch()


def dependencies_folder() -> Path:
    root = os.environ.get("BEHAVIORDIFF_CACHE") or platformdirs.user_cache_dir("behaviordiff")
    return Path(root).absolute() / "dependencies"


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # A file system with no locks can at worst cause a second install.
        return not isinstance(error, BlockingIOError)
    return True


def _drop_least_used(stores: Path) -> None:
    for store in sorted(stores.iterdir(), key=lambda store: store.stat().st_mtime)[:-MAX_STORES]:
        shutil.rmtree(store, ignore_errors=True)
