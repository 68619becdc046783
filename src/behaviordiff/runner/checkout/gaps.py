"""Says which of a pull request's changes no run of these two copies can compare."""

import json
from collections.abc import Iterator
from pathlib import Path

from behaviordiff.config.binding import binding_edits
from behaviordiff.config.settings import Config
from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.record import SIDES
from behaviordiff.runner.checkout.lfs import is_pointer


def missing_content(base: Path, pr: Path, changed_files: list[str]) -> Iterator[Remark]:
    for path in changed_files:
        files = dict(zip(SIDES, (base / path, pr / path), strict=True))
        if sides := " and ".join(side for side, file in files.items() if is_pointer(file)):
            yield Remark(page=path, text=f"it is in Git LFS, and its content could not be fetched for {sides}")
        elif sides := " and ".join(side for side, file in files.items() if is_empty_folder(file)):
            yield Remark(page=path, text=f"it is a submodule, and its files could not be fetched for {sides}")


def is_empty_folder(path: Path) -> bool:
    """Whether the path is an empty folder, which is what git leaves for a submodule that it does not fetch."""
    return path.is_dir() and not path.is_symlink() and not any(path.iterdir())


def config_gaps(name: str, base: Config, base_folder: Path, pr: Config, pr_folder: Path) -> Iterator[Remark]:
    """Lists the edits to the config file `name` that may hide a change. Each side's paths start at its folder."""
    edits = list(binding_edits(base, pr))
    if (har := pr.api.har) and har == base.api.har and _answers(base_folder / har) - _answers(pr_folder / har):
        edits.append(f"changes or drops answers in {har}")
    for edit in edits:
        text = f"the pull request {edit}, which applied to both sides, so what that hides was not seen"
        yield Remark(page=name, text=text, hidden_by=edit)


def _answers(recording: Path) -> set[str]:
    """The requests in a recording with their answers. Empty for a wrong file, which its loader reports."""
    try:
        exchanges = [(one["request"], one["response"]) for one in json.loads(recording.read_bytes())["log"]["entries"]]
        return {
            repr((request["method"], request["url"], response["status"], response.get("content", {}).get("text")))
            for request, response in exchanges
        }
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return set()
