"""One side that the run builds and serves itself."""

import asyncio
import os
import re
import shlex
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

import psutil

from behaviordiff.model.failure import RunError
from behaviordiff.model.run import Server
from behaviordiff.runner.checkout.sides import Checkout
from behaviordiff.runner.environment import side_environment
from behaviordiff.runner.log_scrubber import scrubber
from behaviordiff.runner.project.cache import mark_damaged, open_store, turn_at
from behaviordiff.runner.project.node_modules import open_modules
from behaviordiff.runner.project.recipe import find_output, is_dev_server, tool_command, write_recipe
from behaviordiff.runner.project.tools import install_advice, missing_program, search_path
from behaviordiff.runner.serving.health import Health
from behaviordiff.runner.serving.ports import Listener, answering_hosts, listeners, reserve_port
from behaviordiff.runner.serving.processes import POLL_SECONDS, Command, describe_exit, is_alive, stop
from behaviordiff.runner.serving.site import Site

STEP_TIMEOUT_SECONDS = 1800
"""For an install or a build. It is there for the command that watches for changes and never ends."""

_CONTAINER_CLIENTS = {"docker", "docker-compose", "podman", "podman-compose"}


class App:
    def __init__(
        self, checkout: Checkout, origin: str, port: int | None, logs: Path, progress: Callable[[str], None]
    ) -> None:
        assert checkout.root and checkout.folder
        self.side = checkout.side
        self.jobs: list[Command] = []
        self.warnings: list[str] = []
        self.seconds: dict[str, float] = {}
        self.site: Site | None = None
        self._root, self._folder, self._config = checkout.root, checkout.folder, checkout.config
        self._origin, self._logs, self._progress = origin, logs, progress
        self._prefix = self._config.base_path or ""
        self._recipe = write_recipe(self._root, self._folder, self._config)
        self._start = self._recipe.start
        self._scratch = self._root.with_name(f"{self._root.name}-tools")
        self._env = self._environment()
        self._store = open_store(self._recipe.project, self._env) if self._recipe.install else None
        self._modules = open_modules(self._recipe, self._store, self._env) if self._store else None
        self._scrub = scrubber(os.environ, self._env)
        self._serving: set[psutil.Process] = set()
        self._check_setup()
        self.reservation = reserve_port(self.side, port)
        self.port: int = self.reservation.getsockname()[1]

    async def build(self) -> None:
        """Installs and builds, and settles what is to be served."""
        recipe, project = self._recipe, self._recipe.project
        if project.framework:
            self._progress(f"{self.side}: found {project.framework.name} with {project.manager.name}")
        if recipe.install and not project.lock and self._config.commands.install is None:
            self.warnings.append("There is no lock file, so dependencies are installed at their newest versions.")
        await self._install()
        await self._run("build", recipe.build, self._folder)
        self._choose_server()

    async def start(self, other: "App | None") -> Server:
        began = time.monotonic()
        self.reservation.close()
        if self.site:
            self._progress(f"{self.side}: serving the folder {os.path.relpath(self.site.folder, self._folder)}")
            words = [sys.executable, "-P", "-m", "behaviordiff.runner.serving.static", str(self.site.folder)]
            words += [
                f"--base-path={self._prefix}",
                *([f"--other={other.site.folder}"] if other and other.site else []),
            ]
            self._start = f"exec {shlex.join(words)}"
        else:
            self._progress(f"{self.side}: start: {self._scrub(self._start)}")
        job = self._spawn("start", self._start, self._folder, self._env | {"PORT": str(self.port)})
        health = Health(self._config.health_check)
        try:
            async with asyncio.timeout(self._config.health_check.timeout):
                server = await self._await_health(job, health, other)
        except TimeoutError:
            raise self._timed_out(job, health) from None
        self.seconds["start"] = time.monotonic() - began
        return server

    def check(self, thorough: bool) -> None:
        """Raises if the server is gone. Only a thorough check looks at sockets, which takes some milliseconds."""
        alive = all(map(is_alive, self._serving))
        if alive and (not thorough or answering_hosts(self.port)):
            return
        job = self.jobs[-1]
        # One worker of several may go, or be replaced, while the port stays open.
        if serving := {each.process for each in listeners(job.processes()) if each.port == self.port}:
            self._serving = serving
            return
        # The shell and the package manager take a moment to pass the server's status on.
        deadline = time.monotonic() + 0.3
        while job.status() is None and time.monotonic() < deadline:
            time.sleep(0.01)
        how = f": it {describe_exit(status)}" if (status := job.status()) else ""
        raise self._failure(f"The {self.side} server died during the run{how}.", "serve", job)

    def _environment(self) -> dict[str, str]:
        project = self._recipe.project
        defaults = dict(project.framework.env) if project.framework else {}
        env = side_environment(self.side, self._config, self._origin + self._prefix, defaults)
        if project.has_package:
            env["PATH"] = search_path(project, env.get("PATH", os.defpath), self._scratch / "bin")
        return env

    def _check_setup(self) -> None:
        if self._config.static:
            self._inside_checkout(self._folder / self._config.static)
        commands = [self._recipe.install, self._recipe.build, self._recipe.start]
        if missing := missing_program(self._recipe.project, commands, self._env.get("PATH", os.defpath)):
            program, advice = missing
            message = f"The {self.side} side needs {program}, which is not installed."
            raise RunError(message, side=self.side, step="install", advice=advice)

    async def _install(self) -> None:
        recipe, store, plain = self._recipe, self._store, self._env
        self._env = self._store_variables(store) | plain if store else plain
        began = time.monotonic()
        install = partial(self._run, "install", folder=recipe.install_folder)
        try:
            if self._modules:
                self._progress(f"{self.side}: install: {recipe.install}, or what the cache kept of it")
                await self._modules.provide(install, self._succeeds)
            else:
                async with turn_at(store) if store and recipe.project.manager.takes_turns else nullcontext():
                    await install(recipe.install)
        except RunError:
            if store is None or time.monotonic() - began >= STEP_TIMEOUT_SECONDS:
                raise
            # Only an install that fails with nothing cached is the project's own failure.
            self._progress(f"{self.side}: the install failed, and is tried again without the cache")
            await asyncio.to_thread(shutil.rmtree, recipe.project.workspace / "node_modules", ignore_errors=True)
            self._env = self._store_variables(self._scratch / "fresh") | plain
            await install(recipe.install)
            mark_damaged(store)
        self.seconds["install"] = time.monotonic() - began

    async def _succeeds(self, command: str) -> bool:
        return (await self._wait_for("install", command, self._recipe.install_folder))[1] == 0

    async def _wait_for(self, step: str, command: str, folder: Path) -> tuple[Command, int | None]:
        """The status is None if the command was stopped for taking too long."""
        job = self._spawn(step, command, folder, self._env)
        with suppress(TimeoutError):
            return job, await asyncio.wait_for(job.finish(), STEP_TIMEOUT_SECONDS)
        stop([job])
        return job, None

    def _store_variables(self, store: Path) -> dict[str, str]:
        scratch = self._scratch / store.name
        variables = self._recipe.project.manager.store
        return {name: value.format(store=store, scratch=scratch) for name, value in variables.items()}

    async def _run(self, step: str, command: str, folder: Path) -> None:
        if not command:
            return
        self._progress(f"{self.side}: {step}: {self._scrub(command)}")
        began = time.monotonic()
        job, status = await self._wait_for(step, command, folder)
        if status is None:
            message = f"The {self.side} side's {step} did not finish in {STEP_TIMEOUT_SECONDS // 60} minutes."
            raise self._failure(message, step, job, "The command must end by itself, with no watch mode.")
        self.seconds[step] = time.monotonic() - began
        if status:
            chosen = getattr(self._config.commands, step) is None
            advice = f"If this is not the right command, set commands.{step} in the config." if chosen else None
            raise self._failure(f"The {self.side} side's {step} {describe_exit(status)}.", step, job, advice)

    def _spawn(self, step: str, command: str, folder: Path, env: dict[str, str]) -> Command:
        self.jobs.append(Command(command, folder, env, self._logs / f"{self.side}-{step}.log", self._scrub))
        return self.jobs[-1]

    def _choose_server(self) -> None:
        project = self._recipe.project
        if self._config.static:
            self._serve_folder(self._folder / self._config.static)
        elif found := find_output(self._recipe):
            output, folder = found
            if output.start:
                self._start = tool_command(project, output.start)
            else:
                self._serve_folder(folder)
        elif not self._start:
            raise RunError(
                f"Nothing says how to serve the {self.side} side: it has no start script and no index.html.",
                side=self.side,
                step="start",
                advice="In the config, set commands.start to a command that listens on $PORT, or static to a folder.",
            )
        elif is_dev_server(self._start, project.scripts):
            self.warnings.append(
                f"`{self._scrub(self._start)}` runs a development server, whose sizes, timings and messages are not "
                "those of production. Set commands.start or static to serve a production build."
            )

    def _serve_folder(self, folder: Path) -> None:
        self.site = Site(self._inside_checkout(folder))
        if not self.site.folder.is_dir():
            raise RunError(
                f"The {self.side} side has no folder {self._config.static} to serve.",
                side=self.side,
                step="start",
                advice="`static` names the folder that the build writes. Files that git ignores are not checked out.",
            )
        if self._config.base_path is None and (prefix := self.site.base_path()):
            self._prefix = prefix
            self._progress(f"{self.side}: the build lives under {prefix}")
        if (script := self.site.deployed_script()) and not script.startswith(self._origin):
            self.warnings.append(
                f"The build loads {self._scrub(script)} from another host in place of its own copy, so changes to it "
                "are not seen. Build with $BEHAVIORDIFF_URL, or a path, as the base URL."
            )

    def _inside_checkout(self, folder: Path) -> Path:
        real = Path(os.path.realpath(folder))
        if not real.is_relative_to(self._root):
            message = f"The {self.side} side's static folder, {self._config.static or folder.name}, leads out of it."
            raise RunError(message, side=self.side, step="start", advice="Serve a folder inside the checkout.")
        return real

    async def _await_health(self, job: Command, health: Health, other: "App | None") -> Server:
        while True:
            self._require_running(job)
            if (hosts := answering_hosts(self.port)) and (host := self._own_host(job, hosts, other)):
                server = Server(self.side, self._origin, (host, self.port), self._prefix)
                asking = asyncio.ensure_future(health.passes(server))
                try:
                    while not (await asyncio.wait([asking], timeout=0.1))[0]:
                        self._require_running(job)
                finally:
                    asking.cancel()
                if asking.result():
                    return server
            await asyncio.sleep(POLL_SECONDS)

    def _require_running(self, job: Command) -> None:
        status = job.status()
        # A command may succeed and leave its server in the background.
        if status is None or (status == 0 and job.processes()):
            return
        stop([job])
        taken = re.search(r"EADDRINUSE|already in use", job.log_tail(), re.IGNORECASE)
        message = f"The {self.side} server {describe_exit(status)} before it was ready."
        raise self._failure(message, "start", job, self._port_advice() if taken or status == 0 else None)

    def _own_host(self, job: Command, hosts: list[str], other: "App | None") -> str | None:
        """The address at which this side's own server answers. A side is never compared with a stranger."""
        processes = job.processes()
        own: list[Listener] = listeners(processes)
        for host in hosts:
            if serving := {each.process for each in own if each.serves(host, self.port)}:
                self._serving = serving
                return host
        if other and other.jobs and any(each.port == self.port for each in listeners(other.jobs[-1].processes())):
            message = f"The {other.side} server took port {self.port}, which is the {self.side} side's."
            raise other._failure(message, "start", other.jobs[-1], other._port_advice())
        # A container's port is opened by its engine, which is no child of ours.
        self._serving = {process for process in processes if _name(process) in _CONTAINER_CLIENTS}
        return hosts[0] if self._serving else None

    def _timed_out(self, job: Command, health: Health) -> RunError:
        check = self._config.health_check
        ports = sorted({each.port for each in listeners(job.processes())})
        advice = self._port_advice()
        if self._serving and answering_hosts(self.port):
            reason = f"{self._prefix}{check.path} {health.last_answer}"
            advice = "Check healthCheck.path, or raise healthCheck.timeout."
        elif answering_hosts(self.port):
            reason = f"a program that the run did not start listens on port {self.port}"
        elif self.port in ports:
            reason = f"it listens on port {self.port}, but not on localhost"
        elif ports:
            reason = f"it listens on port {', '.join(map(str, ports))} in place of {self.port}"
        else:
            reason = f"nothing listens on port {self.port}"
            advice += " If it is only slow, raise healthCheck.timeout."
        message = f"The {self.side} server was not ready after {check.timeout:g} s: {reason}."
        return self._failure(message, "start", job, advice)

    def _port_advice(self) -> str:
        return f"The command must keep running and listen on the port in $PORT, here {self.port}."

    def _failure(self, message: str, step: str, job: Command, advice: str | None = None) -> RunError:
        stop([job])
        if self._modules:
            self._modules.discard()
        tail = job.log_tail().replace(f"{self._root}{os.sep}", "")
        if job.status() == 127:
            advice = install_advice(tail) or advice
        return RunError(
            self._scrub(message), side=self.side, step=step, command=job.command, log_tail=tail, advice=advice
        )


def _name(process: psutil.Process) -> str:
    with suppress(psutil.Error):
        return process.name()
    return ""
