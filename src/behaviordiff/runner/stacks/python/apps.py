"""The stacks for Django, Flask and FastAPI."""

import os
import re
import shlex
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from behaviordiff.runner.stacks.files import is_node_app, list_sources, read_text
from behaviordiff.runner.stacks.python.installing import install_packages, is_package, read_dependencies
from behaviordiff.runner.stacks.server import ServerStack

HELPERS = Path(__file__).parent / "helpers"
_GUARDED = "python -m behaviordiff_guard"
_SETTINGS = re.compile(r"""DJANGO_SETTINGS_MODULE["']\s*(?:,|\]\s*=)\s*["']([\w.]+)""")
_FOR_TRYING_OUT = re.compile(r"test|example|demo|sandbox")
_USUAL_MODULES = ("app", "wsgi", "asgi", "main", "application", "server")


class PythonApp(ServerStack):
    needed: ClassVar[list[str]] = []
    """The packages that it is served with."""

    @property
    def has_postgres_driver(self) -> bool:
        return bool(re.search(r"psycopg|asyncpg|pg8000", read_dependencies(self.folder)))

    async def install(self) -> None:
        await install_packages(self, self.needed)
        paths = [self.folder, self.folder / "src", HELPERS, self.shell.env.get("PYTHONPATH")]
        self.shell.env["PYTHONPATH"] = os.pathsep.join(str(path) for path in paths if path)


class Django(PythonApp):
    name = "Django"

    @staticmethod
    def detects(folder: Path) -> bool:
        manage = read_text(folder / "manage.py")
        # A reusable app has a project only to be tested in.
        is_library = (named := _SETTINGS.search(manage)) and _FOR_TRYING_OUT.search(named[1]) and is_package(folder)
        return "DJANGO_SETTINGS_MODULE" in manage and not is_library

    @property
    def helper(self) -> str:
        return "python -m behaviordiff_django"

    def environment(self, url: str) -> dict[str, str]:
        env = super().environment(url)
        usual = _SETTINGS.search(read_text(self.folder / "manage.py"))
        own = env.get("DJANGO_SETTINGS_MODULE") or (usual[1] if usual else "settings")
        return env | {"BEHAVIORDIFF_SETTINGS": own, "DJANGO_SETTINGS_MODULE": "behaviordiff_settings"}

    def find_server(self) -> str:
        return 'python -m behaviordiff_django "127.0.0.1:$PORT"'


class Flask(PythonApp):
    name = "Flask"

    @staticmethod
    def detects(folder: Path) -> bool:
        return bool(_find_app(folder, "Flask"))

    @cached_property
    def _target(self) -> str:
        named = re.search(
            r"""^(?:export )?FLASK_APP=["']?([^"'\s]+)""", read_text(self.folder / ".flaskenv"), re.MULTILINE
        )
        return shlex.quote(self.shell.env.get("FLASK_APP") or (named[1] if named else _find_app(self.folder, "Flask")))

    @property
    def helper(self) -> str:
        return f"{_GUARDED} behaviordiff_flask {self._target}"

    def environment(self, url: str) -> dict[str, str]:
        # In debug mode the toolbar and the debugger would be compared too.
        return super().environment(url) | {"FLASK_DEBUG": "0"}

    def find_server(self) -> str:
        return f'{_GUARDED} flask --app {self._target} run --no-reload --port "$PORT"'


class FastApi(PythonApp):
    name = "FastAPI"
    needed: ClassVar[list[str]] = ["uvicorn"]

    @staticmethod
    def detects(folder: Path) -> bool:
        return ":" in _find_app(folder, "FastAPI")

    @property
    def helper(self) -> str:
        return f"{_GUARDED} behaviordiff_fastapi {shlex.quote(_find_app(self.folder, 'FastAPI'))}"

    def find_server(self) -> str:
        return f'{_GUARDED} uvicorn {shlex.quote(_find_app(self.folder, "FastAPI"))} --port "$PORT"'


def _find_app(folder: Path, framework: str) -> str:
    """Returns `module:name` for the app's object, or the module that has its factory. Empty if there is neither."""
    if framework.lower() not in read_dependencies(folder) or is_node_app(folder):
        return ""
    factory = ""
    files = sorted(list_sources(folder, ".py", 2), key=lambda file: (len(file.parts), file.stem not in _USUAL_MODULES))
    if is_package(folder):
        # A library may have a dashboard or a plugin for the framework.
        files = [file for file in files if file.stem in (*_USUAL_MODULES, "__init__")]
    for file in files:
        text, parts = read_text(file), file.relative_to(folder).with_suffix("").parts
        module = ".".join(parts).removeprefix("src.").removesuffix(".__init__")
        if made := re.search(rf"^(\w+)(?:: \w+)? = (?:(?:\w+\.)?{framework}|create_app)\(", text, re.MULTILINE):
            return f"{module}:{made[1]}"
        if re.search(r"^def create_app\(", text, re.MULTILINE) and f"{framework}(" in text:
            factory = factory or module
    return factory
