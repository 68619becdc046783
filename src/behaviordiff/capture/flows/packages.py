"""Fetches the helper's npm packages into the user's cache, once for each lock file."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs
import playwright

from behaviordiff.model.failure import RunError

SOURCES = Path(__file__).parent / "helper"
INSTALL_SECONDS = 600
_NPM_CI = ["npm", "ci", "--ignore-scripts", "--include=optional", "--no-audit", "--no-fund"]


def find_node() -> str:
    """Returns the path of Playwright's own Node, for our programs and for projects that have no suitable one."""
    return os.environ.get("PLAYWRIGHT_NODEJS_PATH") or str(Path(playwright.__file__).parent / "driver" / "node")


def install_packages() -> Path:
    """Fetches the packages unless the cache has them, and returns their folder, which is never written again."""
    lock = (SOURCES / "package-lock.json").read_bytes()
    name = hashlib.sha256(lock + f"{sys.platform} {platform.machine()}".encode()).hexdigest()[:16]
    cache = os.environ.get("BEHAVIORDIFF_CACHE") or platformdirs.user_cache_dir("behaviordiff")
    folder = Path(cache).absolute() / "helper" / name
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            fetched = _run_npm_ci(Path(work) / name)
            # The rename is atomic, and fails if another run got there first.
            with suppress(OSError):
                fetched.rename(folder)
    except OSError as error:
        raise RunError(
            f"The packages for flows and functions cannot be written to {folder.parent}: {error.strerror}.",
            advice="Set BEHAVIORDIFF_CACHE to a folder that can be written.",
        ) from None
    return folder


def _run_npm_ci(folder: Path) -> Path:
    if not shutil.which("npm"):
        raise RunError(
            "Flows and functions need npm, to fetch their packages once.", advice="Install Node.js, which brings npm."
        )
    folder.mkdir()
    for name in ("package.json", "package-lock.json"):
        shutil.copyfile(SOURCES / name, folder / name)
    try:
        subprocess.run(_NPM_CI, cwd=folder, check=True, capture_output=True, timeout=INSTALL_SECONDS)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        raise RunError(
            "The packages for flows and functions could not be fetched.",
            command=" ".join(_NPM_CI),
            log_tail=(error.stderr or b"").decode(errors="replace")[-2000:],
            advice="Run `behaviordiff install` where npm reaches its registry.",
        ) from None
    return folder
