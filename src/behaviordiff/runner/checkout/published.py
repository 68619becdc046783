"""Fetches one version of a package from npm or from PyPI, with the user's own settings for either."""

import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from behaviordiff.model.failure import RunError
from behaviordiff.runner.environment import inherited_environment

FETCH_SECONDS = 600
PIP = [sys.executable, "-P", "-m", "pip", "--disable-pip-version-check", "--no-input"]
FORMS = {
    "npm": (re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*@\w[\w.+-]*"), "npm:NAME@VERSION"),
    "pypi": (re.compile(r"\w[\w.-]*==\w[\w.+!-]*"), "pypi:NAME==VERSION"),
}


def fetch_package(registry: str, version: str, target: Path) -> None:
    """Unpacks a package into `target`, without its dependencies. `version` includes the package's name."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as work:
        if registry == "pypi":
            options = ["--no-deps", "--ignore-requires-python", "--no-compile", "--target", str(target)]
            _run([*PIP, "install", *options, version], work, version)
            return
        _run(["npm", "pack", "--ignore-scripts", "--loglevel=error", version], work, version)
        with tarfile.open(next(Path(work).glob("*.tgz"))) as archive:
            archive.extractall(Path(work, "files"), filter="data")
        next(Path(work, "files").iterdir()).rename(target)


def _run(words: list[str], folder: str, version: str) -> None:
    try:
        subprocess.run(
            words, cwd=folder, env=inherited_environment(), check=True, capture_output=True, timeout=FETCH_SECONDS
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        raise RunError(
            f"{version} could not be fetched.",
            step="checkout",
            command=shlex.join(words),
            log_tail=re.sub(r"(?<=://)[^/\s]*@", "", (error.stderr or b"").decode(errors="replace")[-1000:]),
            advice="Check the name and the version.",
        ) from None
