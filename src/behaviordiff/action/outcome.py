"""Runs a behaviordiff command in the sandbox, and reads what it wrote as untrusted."""

import os
import re
import shutil
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from behaviordiff.action.sandbox import Sandbox
from behaviordiff.model.failure import Failure
from behaviordiff.model.report import Report

MAX_REPORT_BYTES = 64 * 2**20
MAX_OUTPUT_BYTES = 8 * 2**30
# The artifact service refuses these characters, and a zip cannot name a file in anything but Unicode.
_REFUSED_IN_NAMES = re.compile(r'["\\:<>|*?\r\n\ud800-\udfff]')


@dataclass(frozen=True)
class CommandResult:
    """The report or failure that a behaviordiff command wrote, with its exit status and folder."""

    result: Report | Failure
    status: int
    folder: Path
    """Holds nothing but plain files, and only this process can write to it."""

    def add_warnings(self, warnings: list[str]) -> "CommandResult":
        """Add warnings to report.json, so that they reach the comment by way of a merge job or a fork's relay too."""
        if not isinstance(self.result, Report) or not warnings:
            return self
        merged = list(dict.fromkeys(self.result.warnings + warnings))
        return self.replace_report(self.result.model_copy(update={"warnings": merged}))

    def replace_report(self, report: Report) -> "CommandResult":
        """Write another report.json. The exit status follows a change in whether it blocks."""
        if report == self.result:
            return self
        (self.folder / "report.json").write_text(report.model_dump_json(indent=2), encoding="utf-8")
        is_same = isinstance(self.result, Report) and report.blocked == self.result.blocked
        status = self.status if is_same or report.ended_early else int(report.blocked)
        return CommandResult(report, status, self.folder)


def run_command(sandbox: Sandbox, words: Sequence[str], folder: Path, scratch: Path) -> CommandResult:
    """Run `behaviordiff` with these words in the sandbox, and collect what it wrote."""
    written = sandbox.make_folder("written") / "out"
    ended = sandbox.run_logged([sys.executable, "-I", "-m", "behaviordiff", *words, "--out", str(written)], folder)
    collected = scratch / "collected"
    warnings = copy_plain_files(written, sandbox.uid, collected)
    result = read_result(collected)
    if isinstance(result, Report) and (result.ended_early or ended.status in (0, 1)):
        return CommandResult(result, 2 if result.ended_early else ended.status, collected).add_warnings(warnings)
    if not isinstance(result, Failure):
        result = Failure(message=f"The comparison ended with status {ended.status} and no result.", log_tail=ended.tail)
    return save_failure(scratch, result)


def save_failure(scratch: Path, failure: Failure) -> CommandResult:
    """Write the failure as error.json, since shards and forks pass on nothing but files."""
    collected = scratch / "collected"
    collected.mkdir(mode=0o700, exist_ok=True)
    (collected / "error.json").write_text(failure.model_dump_json(), encoding="utf-8")
    return CommandResult(failure, 2, collected)


def copy_plain_files(written: Path, uid: int, collected: Path) -> list[str]:
    """Copy the sandbox's own plain files, and return a warning of any other. A link could name any file of root's."""
    collected.mkdir(mode=0o700)
    room, left_out = MAX_OUTPUT_BYTES, 0
    for file in _walk_without_following_links(written):
        name, facts = file.relative_to(written).as_posix(), file.lstat()
        plain = stat.S_ISREG(facts.st_mode) and facts.st_uid == uid
        if not plain or facts.st_size > room or _REFUSED_IN_NAMES.search(name):
            left_out += 1
            continue
        room -= facts.st_size
        (collected / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, collected / name)
    return [f"Links, special, oddly named or oversized files left out of the output: {left_out}."] if left_out else []


def read_result(folder: Path) -> Report | Failure | None:
    def read_file(name: str) -> bytes | None:
        if not (folder / name).is_file():
            return None
        with (folder / name).open("rb") as file:
            return file.read(MAX_REPORT_BYTES)

    return choose_result(read_file)


def choose_result(read: Callable[[str], bytes | None]) -> Report | Failure | None:
    """Parse a run's report.json or error.json. A run that ended early leaves both, and its report says more."""
    report = _parse_result(Report, "report.json", read("report.json"))
    failure = _parse_result(Failure, "error.json", read("error.json"))
    return report if isinstance(report, Report) and report.ended_early else failure or report


def _parse_result(model: type[Report | Failure], name: str, content: bytes | None) -> Report | Failure | None:
    try:
        return None if content is None else model.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        return Failure(message=f"{name} is not valid: {'.'.join(map(str, first['loc'])) or 'file'}: {first['msg']}.")


def _walk_without_following_links(folder: Path) -> Iterator[Path]:
    """Yield everything but real folders, the top level first."""
    if folder.is_symlink():
        return
    for parent, folders, files in os.walk(folder):
        yield from (Path(parent, name) for name in files)
        yield from (link for name in folders if (link := Path(parent, name)).is_symlink())
