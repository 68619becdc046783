"""Finds a program on the PATH, or else installs it from conda-forge into the cache."""

import fcntl
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from behaviordiff.model.failure import RunError
from behaviordiff.model.record import Side
from behaviordiff.runner.cache import cache_folder
from behaviordiff.runner.environment import inherited_environment

ASK_SECONDS, FETCH_SECONDS = 60, 900
RATTLER = "py-rattler>=0.15,<1"
LOG_CHARACTERS = 1000


@dataclass(frozen=True)
class Tool:
    """A program, and the version that the project asks for, such as `3.2`. Without one, any will do."""

    program: str
    package: str
    version: str = ""
    version_option: str = "--version"


def provide(tool: Tool, path: str, side: Side, say: Callable[[str], None]) -> Path | None:
    """Returns the folder to put before `path`, or None if the program there will do."""
    if (found := shutil.which(tool.program, path=path)) and _has_version(found, tool):
        return None
    name = f"{tool.package} {tool.version}".strip()
    try:
        return fetch(f"{name}.*" if tool.version else name, lambda: say(f"fetching {name} from conda-forge")) / "bin"
    except FetchError as error:
        raise RunError(
            f"The {side} side needs {name}, which is not installed and could not be fetched.",
            side=side,
            step="install",
            log_tail=str(error),
            advice=f"Install {name}, and put {tool.program} on the PATH.",
        ) from None


class FetchError(Exception):
    """Its text is the end of the installer's output."""


def fetch(spec: str, announce: Callable[[], None]) -> Path:
    """Returns the folder that has this conda package, which is installed unless the cache has it."""
    prefix = cache_folder("toolchains") / re.sub(r"[^\w.]+", "-", spec).strip("-.")
    prefix.mkdir(parents=True, exist_ok=True)
    # Both sides, and other runs, may want the same at once.
    with prefix.with_name(f"{prefix.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done := prefix / ".installed").exists():
            announce()
            uv = [find_uv_bin(), "run", "--quiet", "--no-project", "--no-config", "--python", sys.executable]
            script = Path(__file__).with_name("install.py")
            installed = run_outside([*uv, "--with", RATTLER, str(script), spec, str(prefix)], FETCH_SECONDS)
            if installed.returncode:
                log = re.sub(r"(?<=://)[^/\s]*@", "", installed.stderr[-LOG_CHARACTERS:])
                raise FetchError(f"{log}The installer ended with status {installed.returncode}.")
            done.touch()
    return prefix


def _has_version(program: str, tool: Tool) -> bool:
    if not tool.version:
        return True
    found = re.search(r"\d+(\.\d+)+", run_outside([program, tool.version_option]).stdout)
    return bool(found) and f"{found[0] if found else ''}.".startswith(f"{tool.version}.")


def run_outside(words: list[str], seconds: float = ASK_SECONDS) -> subprocess.CompletedProcess[str]:
    """Runs a program outside the project, whose files must not choose what is run."""
    try:
        return subprocess.run(
            words, cwd="/", env=inherited_environment(), capture_output=True, text=True, timeout=seconds, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(words, 1, "", str(error))
