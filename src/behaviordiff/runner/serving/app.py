"""Starts the server of a side that the run builds itself, and checks that it stays up."""

import asyncio
import os
import re
import shlex
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from behaviordiff.model.failure import RunError
from behaviordiff.model.run import Access, Server
from behaviordiff.runner.checkout.sides import Checkout
from behaviordiff.runner.serving.builder import Builder
from behaviordiff.runner.serving.descendants import is_alive
from behaviordiff.runner.serving.health import Health, find_ready
from behaviordiff.runner.serving.ports import Listener, answering_hosts, listeners, reserve_port
from behaviordiff.runner.serving.processes import POLL_SECONDS, Command, describe_exit, stop
from behaviordiff.runner.serving.site import Site
from behaviordiff.runner.stacks.node.builds import Span
from behaviordiff.runner.stacks.node.recipe import find_output, is_dev_server, tool_command

_CONTAINER_CLIENTS = {"docker", "docker-compose", "podman", "podman-compose"}


class App:
    """One side's app: it is built, and then served on a port of its own."""

    def __init__(
        self,
        checkout: Checkout,
        origin: str,
        port: int | None,
        logs: Path,
        progress: Callable[[str], None],
        measure: bool,
    ) -> None:
        assert checkout.root and checkout.folder
        self.side = checkout.side
        self._builder = Builder(checkout, origin, logs, progress, measure)
        self.measurement = self._builder.measurement
        self.commands = self._builder.commands
        self._scrub = self.commands.scrub
        self.warnings: list[str] = []
        self.seconds: dict[str, float] = {}
        self.site: Site | None = None
        self._root, self._folder, self._config = checkout.root, checkout.folder, checkout.config
        self._origin, self._progress = origin, progress
        self._prefix = self._config.base_path or ""
        self._recipe = self._builder.recipe
        self._start = self._recipe.start
        self._server: Command | None = None
        self._serving: set[psutil.Process] = set()
        self.reset = self._builder.reset
        if self._config.static:
            self._inside_checkout(self._folder / self._config.static)
        self._builder.check_tools()
        self.reservation = reserve_port(self.side, port)
        self.port: int = self.reservation.getsockname()[1]

    @property
    def cached_build(self) -> Span | None:
        return self._builder.cached_build

    async def build(self) -> None:
        """Installs and builds, and settles what is to be served."""
        await self._builder.build(cached=self.side == "base")
        self.warnings += self._builder.warnings
        self.seconds |= self._builder.seconds
        self._choose_server()

    async def start(self, other: "App | None", access: Access) -> Server:
        began = time.monotonic()
        self.reservation.close()
        env = self._builder.env | {"PORT": str(self.port)}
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
            if self.measurement:
                env = self.measurement.server_env(self._start, env)
        self._server = command = self.commands.start("start", self._start, self._folder, env)
        health = Health(self._config.health_check)
        try:
            async with asyncio.timeout(self._config.health_check.timeout):
                server = await self._await_health(command, health, other, access)
        except TimeoutError:
            raise self._timed_out(command, health) from None
        self.seconds["start"] = time.monotonic() - began
        return server

    def check(self, thorough: bool) -> None:
        """Raises if the server is gone. Only a thorough check looks at sockets, which takes some milliseconds."""
        alive = all(map(is_alive, self._serving))
        if alive and (not thorough or answering_hosts(self.port)):
            return
        command = self._server
        assert command
        # One worker of several may go, or be replaced, while the port stays open.
        if serving := {each.process for each in listeners(command.processes()) if each.port == self.port}:
            self._serving = serving
            return
        # The shell and the package manager take a moment to pass the server's status on.
        deadline = time.monotonic() + 0.3
        while command.status() is None and time.monotonic() < deadline:
            time.sleep(0.01)
        how = f": it {describe_exit(status)}" if (status := command.status()) else ""
        raise self.commands.failure(f"The {self.side} server died during the run{how}.", "serve", command)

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

    async def _await_health(self, command: Command, health: Health, other: "App | None", access: Access) -> Server:
        while True:
            self._require_running(command)
            if (hosts := answering_hosts(self.port)) and (host := self._own_host(command, hosts, other)):
                server = Server(self.side, self._origin, (host, self.port), self._prefix, access)
                asking = asyncio.ensure_future(find_ready(server, health))
                try:
                    while not (await asyncio.wait([asking], timeout=0.1))[0]:
                        self._require_running(command)
                finally:
                    asking.cancel()
                if ready := asking.result():
                    return ready
            await asyncio.sleep(POLL_SECONDS)

    def _require_running(self, command: Command) -> None:
        status = command.status()
        # A command may succeed and leave its server in the background.
        if status is None or (status == 0 and command.processes()):
            return
        stop([command])
        taken = re.search(r"EADDRINUSE|already in use", command.log_tail(), re.IGNORECASE)
        message = f"The {self.side} server {describe_exit(status)} before it was ready."
        raise self.commands.failure(message, "start", command, self._port_advice() if taken or status == 0 else None)

    def _own_host(self, command: Command, hosts: list[str], other: "App | None") -> str | None:
        """The address at which this side's own server answers. A side is never compared with a stranger."""
        processes = command.processes()
        own: list[Listener] = listeners(processes)
        for host in hosts:
            if serving := {each.process for each in own if each.serves(host, self.port)}:
                self._serving = serving
                return host
        theirs = other._server if other else None
        if other and theirs and any(each.port == self.port for each in listeners(theirs.processes())):
            message = f"The {other.side} server took port {self.port}, which is the {self.side} side's."
            raise other.commands.failure(message, "start", theirs, other._port_advice())
        # A container's port is opened by its engine, which is no child of ours.
        self._serving = {process for process in processes if _name(process) in _CONTAINER_CLIENTS}
        return hosts[0] if self._serving else None

    def _timed_out(self, command: Command, health: Health) -> RunError:
        check = self._config.health_check
        ports = sorted({each.port for each in listeners(command.processes())})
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
        return self.commands.failure(message, "start", command, advice)

    def _port_advice(self) -> str:
        return f"The command must keep running and listen on the port in $PORT, here {self.port}."


def _name(process: psutil.Process) -> str:
    with suppress(psutil.Error):
        return process.name()
    return ""
