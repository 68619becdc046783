"""The stack for a web server in Go."""

import re
import shlex
from pathlib import Path

from behaviordiff.runner.stacks.files import is_node_app, list_sources, read_text
from behaviordiff.runner.stacks.server import ServerStack, list_addresses
from behaviordiff.runner.toolchains.conda import Tool

_SERVES = re.compile(r"ListenAndServe|http\.Serve\(|gin-gonic/gin|labstack/echo|gofiber/fiber")
_ROUTE = re.compile(r'\.(?:Handle|HandleFunc|GET|Get)\(\s*"(?:GET +)?(/[^"]*)"')


class Go(ServerStack):
    name = "Go"

    @staticmethod
    def detects(folder: Path) -> bool:
        return (folder / "go.mod").is_file() and not is_node_app(folder) and _find_main(folder) is not None

    def list_probed_languages(self) -> list[str]:
        return [".go"]

    async def install(self) -> None:
        # Any Go will do, since it fetches the version that go.mod asks for.
        await self.require(Tool("go", "go"))
        await super().install()

    async def build(self) -> None:
        await super().build()
        main = (_find_main(self.folder) or self.folder).relative_to(self.folder)
        await self.shell.run("build", f"go build -o behaviordiff-server {shlex.quote(f'./{main}')}", self.folder)
        routes = (route for file in list_sources(self.folder, ".go") for route in _ROUTE.findall(read_text(file)))
        self.routes = list_addresses(route.removesuffix("{$}") for route in routes)

    def find_server(self) -> str:
        return "./behaviordiff-server"


def _find_main(folder: Path) -> Path | None:
    """Returns the folder of the program that serves, or else of the first program, if some of the code serves."""
    texts = {file: read_text(file) for file in list_sources(folder, ".go") if not file.name.endswith("_test.go")}
    serving = {file.parent for file, text in texts.items() if _SERVES.search(text)}
    programs = [file.parent for file, text in texts.items() if re.search(r"^package main\b", text, re.MULTILINE)]
    return min(programs, key=lambda program: program not in serving) if serving and programs else None
