"""Speaks to the runner: the log, annotations, outputs and the job summary."""

import secrets
import sys
from typing import Literal

from behaviordiff.github.job import Job

# The runner drops a summary of over 1 MiB whole, and a character takes up to four bytes.
SUMMARY_CHARACTERS = 260_000
ANNOTATIONS_OF_A_KIND = 10


def log(text: str) -> None:
    """Print text in which the runner can find no command."""
    for line in text.splitlines():
        # "::" counts at the start of a line, even after spaces; "##[" counts anywhere.
        _write(f"| {line.replace('##[', '## [')}")


def annotate(
    level: Literal["error", "warning", "notice"], text: str, file: str | None = None, line: int | None = None
) -> None:
    properties = {"title": "BehaviorDiff", "file": file, "line": line}
    listed = ",".join(
        f"{name}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value is not None
    )
    _write(f"::{level} {listed}::{_escape(text[:4000])}")


def set_outputs(job: Job, outputs: dict[str, str]) -> None:
    delimiter = secrets.token_hex(16)
    with job.output.open("a", encoding="utf-8") as file:
        file.writelines(f"{name}<<{delimiter}\n{value}\n{delimiter}\n" for name, value in outputs.items())


def write_summary(job: Job, markdown: str) -> None:
    with job.step_summary.open("a", encoding="utf-8") as file:
        file.write(markdown)


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "## [")


def _write(line: str) -> None:
    # One write a line, as a second thread relays the comparison's output.
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()
