"""Checks both sides out for as long as a command needs them, and begins the record of its run."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from behaviordiff.model.run import Build, Run
from behaviordiff.runner.checkout.sides import Checkouts, check_out


@dataclass(frozen=True)
class ChosenSides:
    """The two sides and the config, as the user named them."""

    cwd: Path
    base: str | None = None
    pr: str | None = None
    config: Path | None = None


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="behaviordiff-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def checked_out(sides: ChosenSides) -> Iterator[Checkouts]:
    with temporary_folder() as work:
        yield check_out(sides.base, sides.pr, sides.cwd, work, sides.config)


def begin_run(checkouts: Checkouts, started: datetime | None = None, **overrides: object) -> Run:
    """What is known of a run before anything is built. `overrides` replace settings of the config."""
    started = started or datetime.now().astimezone()
    return Run(
        tool_version=version("behaviordiff"),
        base=Build(label=checkouts.base.label, commit=checkouts.base.commit),
        pr=Build(label=checkouts.pr.label, commit=checkouts.pr.commit),
        config=checkouts.config.model_copy(update=overrides),
        config_edited=checkouts.config_edited,
        kept_rules=[rule for rule in checkouts.kept_rules if not (rule.key == "failOn" and "fail_on" in overrides)],
        changed_files=checkouts.changed_files,
        gaps=checkouts.gaps,
        written_times=checkouts.written_times,
        warnings=checkouts.warnings,
        started=started,
        clock_start=started,
    )
