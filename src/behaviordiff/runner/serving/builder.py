"""Installs one side's dependencies and runs its build."""

import asyncio
import os
import shutil
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

from behaviordiff.model.failure import RunError
from behaviordiff.redaction.redactor import for_commands
from behaviordiff.runner.checkout.sides import Checkout
from behaviordiff.runner.environment import side_environment
from behaviordiff.runner.serving.access import read_access
from behaviordiff.runner.serving.processes import Command, describe_exit, stop
from behaviordiff.runner.serving.side_commands import SideCommands
from behaviordiff.runner.stacks.node.archives import Archives
from behaviordiff.runner.stacks.node.builds import BuildCache, Span
from behaviordiff.runner.stacks.node.cache import mark_damaged, open_store, turn_at
from behaviordiff.runner.stacks.node.coverage.measurement import Measurement
from behaviordiff.runner.stacks.node.node_modules import open_modules
from behaviordiff.runner.stacks.node.recipe import write_recipe
from behaviordiff.runner.stacks.node.tools import missing_program, search_path

STEP_TIMEOUT_SECONDS = 1800
"""For an install or a build. It is there for the command that watches for changes and never ends."""
RESET_TIMEOUT_SECONDS = 300


class Builder:
    """Runs one side's install and build, in the environment that its server then gets too."""

    def __init__(
        self, checkout: Checkout, origin: str, logs: Path, progress: Callable[[str], None], measure: bool
    ) -> None:
        assert checkout.root and checkout.folder
        self.side = checkout.side
        self.warnings: list[str] = []
        self.seconds: dict[str, float] = {}
        self.cached_build: Span | None = None
        """When the build was made, if it came from the cache."""
        self._checkout, self._folder, self._config = checkout, checkout.folder, checkout.config
        self._origin, self._progress = origin, progress
        self.recipe = write_recipe(checkout.root, self._folder, self._config)
        self._scratch = checkout.root.with_name(f"{checkout.root.name}-tools")
        self.measurement = Measurement(checkout, self.recipe.project, self._scratch / "coverage") if measure else None
        self.env = self._environment()
        self._store = open_store(self.recipe.project, self.env) if self.recipe.install else None
        self._archives: list[Archives] = []
        scrub = for_commands(self.env, known=read_access(self._config).secrets).log
        self.commands = SideCommands(self.side, checkout.root, logs, scrub, on_failure=self._discard_archives)

    def check_tools(self) -> None:
        """Raises if a program that the commands need is not installed."""
        lines = [self.recipe.install, self.recipe.build, self.recipe.start]
        if missing := missing_program(self.recipe.project, lines, self.env.get("PATH", os.defpath)):
            program, advice = missing
            message = f"The {self.side} side needs {program}, which is not installed."
            raise RunError(message, side=self.side, step="install", advice=advice)

    async def build(self, cached: bool = False) -> None:
        """With `cached`, the build may come from the cache, or go there."""
        recipe, project = self.recipe, self.recipe.project
        if project.framework:
            self._progress(f"{self.side}: found {project.framework.name} with {project.manager.name}")
        if recipe.install and not project.lock and self._config.commands.install is None:
            self.warnings.append("There is no lock file, so dependencies are installed at their newest versions.")
        if self.measurement:
            await self.measurement.open()
        await self._install()
        began = time.monotonic()
        builds = await asyncio.to_thread(self._open_builds) if cached and BuildCache.suits(recipe) else None
        if builds and (span := await asyncio.to_thread(builds.restore)):
            self.cached_build = span
            self._progress(f"{self.side}: build: taken from the cache")
        elif recipe.build:
            env = builds.watching(self.env) if builds else self.env
            if await self._build(env) and builds:
                await asyncio.to_thread(builds.keep)
        self.seconds["build"] = time.monotonic() - began

    async def reset(self) -> None:
        if line := (self._config.commands.reset or "").strip():
            command, status = await self._wait_for("reset", line, self._folder, seconds=RESET_TIMEOUT_SECONDS)
            if status != 0:
                how = describe_exit(status) if status else f"did not finish in {RESET_TIMEOUT_SECONDS // 60} minutes"
                raise self.commands.failure(f"The {self.side} side's reset {how}.", "reset", command)

    def _open_builds(self) -> BuildCache | None:
        with suppress(OSError):
            builds = BuildCache(self._checkout, self.recipe, self.env, self._scratch, bool(self.measurement))
            self._archives.append(builds.archives)
            return builds
        return None

    async def _build(self, env: dict[str, str]) -> bool:
        """False if it took a second try."""
        line, measurement = self.recipe.build, self.measurement
        if not measurement:
            await self._run("build", line, self._folder, env)
            return True
        self._progress(f"{self.side}: build: {self.commands.scrub(line)}")
        command, status = await self._wait_for("build", line, self._folder, measurement.build_env(line, env))
        if status is None:
            raise self._timed_out("build", command)
        if status:
            # Only a build that fails as the project wrote it is the project's own failure.
            stop([command])
            measurement.discard_build()
            self._progress(f"{self.side}: the build failed, and is tried again without source maps")
            await self._run("build", line, self._folder)
            self.warnings.append(
                f"With source maps turned on, the build {describe_exit(status)}. It was built again without them."
            )
        return not status

    def _environment(self) -> dict[str, str]:
        project = self.recipe.project
        defaults = dict(project.framework.env) if project.framework else {}
        env = side_environment(self.side, self._config, self._origin + (self._config.base_path or ""), defaults)
        if project.has_package:
            env["PATH"] = search_path(project, env.get("PATH", os.defpath), self._scratch / "bin")
        return env

    async def _install(self) -> None:
        recipe, store, plain = self.recipe, self._store, self.env
        self.env = self._store_variables(store) | plain if store else plain
        began, root = time.monotonic(), self._checkout.root
        modules = await asyncio.to_thread(open_modules, recipe, root, store, plain) if store and root else None
        install = partial(self._run, "install", folder=recipe.install_folder)

        async def succeeds(line: str) -> bool:
            _, status = await self._wait_for("install", line, recipe.install_folder)
            return status == 0

        try:
            if modules:
                self._archives.append(modules.archives)
                self._progress(f"{self.side}: install: {recipe.install}, or what the cache kept of it")
                await modules.provide(install, succeeds)
            else:
                async with turn_at(store) if store and recipe.project.manager.takes_turns else nullcontext():
                    await install(recipe.install)
        except RunError:
            if store is None or time.monotonic() - began >= STEP_TIMEOUT_SECONDS:
                raise
            # Only an install that fails with nothing cached is the project's own failure.
            self._progress(f"{self.side}: the install failed, and is tried again without the cache")
            await asyncio.to_thread(shutil.rmtree, recipe.project.workspace / "node_modules", ignore_errors=True)
            self.env = self._store_variables(self._scratch / "fresh") | plain
            await install(recipe.install)
            mark_damaged(store)
        self.seconds["install"] = time.monotonic() - began

    async def _wait_for(
        self, step: str, line: str, folder: Path, env: dict[str, str] | None = None, seconds: float | None = None
    ) -> tuple[Command, int | None]:
        """The status is None if the command was stopped for taking too long."""
        command = self.commands.start(step, line, folder, env or self.env)
        with suppress(TimeoutError):
            return command, await asyncio.wait_for(command.finish(), seconds or STEP_TIMEOUT_SECONDS)
        stop([command])
        return command, None

    def _store_variables(self, store: Path) -> dict[str, str]:
        scratch = self._scratch / store.name
        variables = self.recipe.project.manager.store
        return {name: value.format(store=store, scratch=scratch) for name, value in variables.items()}

    async def _run(self, step: str, line: str, folder: Path, env: dict[str, str] | None = None) -> None:
        if not line:
            return
        self._progress(f"{self.side}: {step}: {self.commands.scrub(line)}")
        command, status = await self._wait_for(step, line, folder, env)
        if status is None:
            raise self._timed_out(step, command)
        if status:
            chosen = getattr(self._config.commands, step) is None
            advice = f"If this is not the right command, set commands.{step} in the config." if chosen else None
            message = f"The {self.side} side's {step} {describe_exit(status)}."
            raise self.commands.failure(message, step, command, advice)

    def _timed_out(self, step: str, command: Command) -> RunError:
        message = f"The {self.side} side's {step} did not finish in {STEP_TIMEOUT_SECONDS // 60} minutes."
        return self.commands.failure(message, step, command, "The command must end by itself, with no watch mode.")

    def _discard_archives(self) -> None:
        """A manager passes over an optional package that it fails to download, which may show only as a failure."""
        for archives in self._archives:
            archives.discard()
