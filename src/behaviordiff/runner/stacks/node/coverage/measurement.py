"""Everything that is added to one side's build and server so that its coverage can be measured."""

import asyncio
import shutil
from functools import cached_property
from pathlib import Path

from behaviordiff.changes.files import ChangedFile
from behaviordiff.runner.checkout.sides import Checkout
from behaviordiff.runner.stacks.node.coverage.lines import write_probes
from behaviordiff.runner.stacks.node.coverage.preloads import Preloads
from behaviordiff.runner.stacks.node.coverage.server import ServerCoverage
from behaviordiff.runner.stacks.node.coverage.sources import built_sources, list_files
from behaviordiff.runner.stacks.node.recipe import Project


class Measurement:
    """Both sides make maps and count, so that they stay alike. Only the pr's results are read."""

    def __init__(self, checkout: Checkout, project: Project, scratch: Path, changed: list[ChangedFile]) -> None:
        assert checkout.root
        self.server_coverage = ServerCoverage(scratch) if checkout.side == "pr" else None
        self.changed_files = changed
        """Those for which the server gets probes."""
        self._root, self._project = checkout.root, project
        self._preloads = Preloads(project, checkout.root, scratch)
        self._own_files: set[str] = set()

    async def open(self) -> None:
        """To be called before anything is installed or built."""
        if self.server_coverage:
            self._own_files = await asyncio.to_thread(list_files, self._root)
            await self.server_coverage.open()

    def close(self) -> None:
        if self.server_coverage:
            self.server_coverage.close()

    def build_env(self, line: str, env: dict[str, str]) -> dict[str, str]:
        coverage = self.server_coverage
        return self._preloads.for_build(line, env, coverage.prerendered_folder if coverage else None)

    def server_env(self, line: str, env: dict[str, str]) -> dict[str, str]:
        if not (coverage := self.server_coverage):
            return self._preloads.for_server(line, env)
        if not coverage.planned.exists():
            write_probes(self.changed_files, self._root, coverage.planned)
        paths = {"socket": coverage.socket, "saved": coverage.ended_folder, "planned": coverage.planned}
        return self._preloads.for_server(line, env, **paths)

    def discard_build(self) -> None:
        """Forgets what a build that failed has prerendered."""
        if self.server_coverage:
            shutil.rmtree(self.server_coverage.prerendered_folder, ignore_errors=True)

    @cached_property
    def built_sources(self) -> set[str]:
        folders = [self._project.folder, self._project.workspace, self._root]
        return built_sources(self._root, folders, self._own_files)
