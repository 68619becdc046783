"""Runs the reporters that the config names."""

import runpy
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from typing import cast

from behaviordiff.model.report import Report

Reporter = Callable[[Report], tuple[str, str | bytes]]
"""Takes the report, and returns a file's name and content."""

GROUP = "behaviordiff.reporters"
RESERVED = {"report.json", "report.md", "report.html", "run.json", "error.json"}


def run_reporters(report: Report, folder: Path, names: list[str], config_folder: Path) -> list[str]:
    """Write each reporter's file into the folder, and return a warning for each that failed."""
    warnings = []
    for name in names:
        try:
            # Standard output may be carrying the JSON report, and the report's lists can be changed in place.
            with redirect_stdout(sys.stderr):
                file, content = _load(name, config_folder)(report.model_copy(deep=True))
            if Path(file).name != file or file.lower() in RESERVED:
                raise ValueError(f"{file!r} must be a plain file name that BehaviorDiff does not use itself")
            (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)
        except (Exception, SystemExit) as error:
            warnings.append(f"The reporter {name} failed: {type(error).__name__}: {error}")
    return warnings


def _load(name: str, config_folder: Path) -> Reporter:
    if name.endswith(".py"):
        # Unlike an import, this leaves no __pycache__ in the user's repository.
        namespace = runpy.run_path(str(config_folder / name))
        if "report" not in namespace:
            raise LookupError("the file defines no function named report")
        return cast(Reporter, namespace["report"])
    installed = entry_points(group=GROUP)
    if name not in installed.names:
        raise LookupError(f"it is neither a .py file nor one of {', '.join(sorted(installed.names))}")
    return cast(Reporter, installed[name].load())
