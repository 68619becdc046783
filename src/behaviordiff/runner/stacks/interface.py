"""What the run needs to know of a kind of project."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from behaviordiff.changes.coverage.tracker import ServerLines
from behaviordiff.changes.files import ChangedFile
from behaviordiff.model.run import Progress
from behaviordiff.runner.checkout.sides import Checkout
from behaviordiff.runner.environment import side_environment
from behaviordiff.runner.serving.processes import Command, stop
from behaviordiff.runner.serving.shell import Shell

RESET_TIMEOUT_SECONDS = 300
Span = tuple[datetime, datetime]


class Stack(ABC):
    """Installs, builds and starts one side. A subclass overrides what its kind of project does without being told."""

    def __init__(self, checkout: Checkout, origin: str, logs: Path, progress: Progress) -> None:
        assert checkout.root and checkout.folder
        self.checkout, self.root, self.folder, self.config = checkout, checkout.root, checkout.folder, checkout.config
        self.scratch = self.root.with_name(f"{self.root.name}-tools")
        """A folder for the side's tools, outside its checkout."""
        self.warnings: list[str] = []
        self.seconds: dict[str, float] = {}
        self.cached_build: Span | None = None
        """When the build began and ended, if it came from the cache."""
        env = self.environment(origin + (self.config.base_path or ""))
        self.shell = Shell(checkout, env, logs, progress, self.on_failure)

    @staticmethod
    @abstractmethod
    def detects(folder: Path) -> bool:
        """Whether the app in this folder is of this kind."""

    @abstractmethod
    def find_server(self) -> str | Path | None:
        """After the build: the command that serves the app on $PORT, or a folder to serve, or None for neither."""

    @staticmethod
    def publishes_docs(checkout: Checkout) -> bool:
        """Whether Markdown files are the site's pages, and so no mere documentation."""
        return False

    def environment(self, url: str) -> dict[str, str]:
        """The variables for the side's commands, with its toolchain on the PATH."""
        return side_environment(self.checkout.side, self.config, url, {})

    async def prepare(self) -> None:
        """Installs and then builds, and notes how long each took."""
        for name, step in (("install", self.install), ("build", self.build)):
            began = time.monotonic()
            await step()
            self.seconds[name] = time.monotonic() - began

    async def install(self) -> None:
        await self.shell.run("install", (self.config.commands.install or "").strip(), self.folder)

    async def build(self) -> None:
        await self.shell.run("build", (self.config.commands.build or "").strip(), self.folder)

    def start(self, line: str, env: dict[str, str]) -> Command:
        return self.shell.start("start", line, self.folder, env)

    async def reset(self) -> None:
        """Puts the app's data back."""
        if line := (self.config.commands.reset or "").strip():
            status = await self.shell.attempt("reset", line, self.folder, seconds=RESET_TIMEOUT_SECONDS)
            self.shell.require_success("reset", status)

    def measure(self, changed: Sequence[ChangedFile]) -> None:
        """Has the build and the server record which lines of these files run. By default, neither does."""
        return

    def server_lines(self) -> ServerLines | None:
        """Returns the reader of what `measure` recorded. None if nothing was measured."""
        return None

    def on_failure(self, command: Command) -> str | None:
        """Is called when a command has failed. Returns advice for the user, if the stack has any."""
        return None

    def close(self) -> None:
        stop(self.shell.started)
