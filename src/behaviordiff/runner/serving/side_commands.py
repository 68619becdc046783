"""Starts one side's install, build and start commands, and turns a failed one into an error."""

import os
from collections.abc import Callable
from pathlib import Path

from behaviordiff.model.failure import RunError
from behaviordiff.model.record import Side
from behaviordiff.runner.serving.processes import Command, stop
from behaviordiff.runner.stacks.node.tools import install_advice


class SideCommands:
    """The commands that were started for one side. Each step has its own log."""

    def __init__(
        self, side: Side, root: Path, logs: Path, scrub: Callable[[str], str], on_failure: Callable[[], None]
    ) -> None:
        self.started: list[Command] = []
        self.scrub = scrub
        self._side, self._root, self._logs, self._on_failure = side, root, logs, on_failure

    def start(self, step: str, line: str, folder: Path, env: dict[str, str]) -> Command:
        self.started.append(Command(line, folder, env, self._logs / f"{self._side}-{step}.log", self.scrub))
        return self.started[-1]

    def failure(self, message: str, step: str, command: Command, advice: str | None = None) -> RunError:
        """Stops the command, and makes an error that quotes the end of its log."""
        stop([command])
        self._on_failure()
        tail = command.log_tail().replace(f"{self._root}{os.sep}", "")
        if command.status() == 127:
            advice = install_advice(tail) or advice
        return RunError(
            self.scrub(message), side=self._side, step=step, command=command.line, log_tail=tail, advice=advice
        )
