"""Keeps count of which changed lines have run, from the evidence of all sources."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any, Protocol

from behaviordiff.changes.coverage.sources.assets import LoadedAssets
from behaviordiff.changes.coverage.sources.interface import CoverageSource, PageEvidence
from behaviordiff.changes.coverage.sources.interface import Seen as Seen
from behaviordiff.changes.coverage.sources.python_probes import PythonProbes
from behaviordiff.changes.coverage.sources.rendered import RenderedText
from behaviordiff.changes.coverage.sources.scripts import V8Counts
from behaviordiff.changes.coverage.sources.server_marks import ServerMarks
from behaviordiff.changes.coverage.sources.stylesheets import AppliedRules
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.routes import is_route_of, list_definitions, route_of
from behaviordiff.changes.kinds import SERVED_AS_IS
from behaviordiff.changes.project import Project
from behaviordiff.changes.syntax.tokens import Rule


class Tracker:
    """Evidence counts only where both sides were compared, so whoever compares them adds it to `total`."""

    def __init__(self, files: list[ChangedFile], project: Project) -> None:
        self.files, self.project = files, project
        project.definitions = {file.path: list_definitions(file) for file in files if file.kind == "server"}
        self.total = Seen()
        self.v8 = V8Counts(files, project)
        self.python = PythonProbes(files, project)
        self.server = ServerMarks(files, project)
        self.rules = AppliedRules(files, project)
        self.assets = LoadedAssets(files, project)
        self.page_sources = [self.rules, RenderedText(files, project), self.assets]
        self.sources: list[CoverageSource[Any]] = [self.v8, self.python, self.server, *self.page_sources]
        self.sees_server = False
        self.server_languages: set[str] = set()
        """The suffixes of the server code that the running server can report on."""
        self.list_built_sources: Callable[[], set[str]] = set
        """Gives the files that the build's source maps name. The first call reads them all."""

    def read_page(self, page: PageEvidence) -> Seen:
        seen = Seen()
        for source in self.page_sources:
            seen |= source.read(page)
        return seen

    def left(self, file: ChangedFile, with_uses: bool = False) -> list[int]:
        """Lists the places in the file that have not run."""
        ran = self.total.ran.get(file, ())
        places = [place for place in range(len(file.wanted if with_uses else file.changed)) if place not in ran]
        # A variable that no rule reads has no use to look for.
        unread = {at for at, rule in file.proofs(Rule, places).items() if rule.reads and rule not in self.total.rules}
        return [place for place in places if place not in unread]

    @property
    def lines_left(self) -> int:
        return sum(len({file.line_of(place) for place in self.left(file)}) for file in self.files)

    @property
    def has_lazy_code_left(self) -> bool:
        """Whether a default value or an entry of a table has yet to be seen in use."""
        return any(file.lazy_code.keys() - self.total.ran.get(file, ()) for file in self.files)

    def explain(self, file: ChangedFile) -> str:
        """Says why the evidence fell short for what is left of the file. Empty if that was simply not reached."""
        left = self.left(file)
        return " ".join(reason for source in self.sources for reason in source.explain(file, left, self.total))

    def is_of_the_app(self, file: ChangedFile) -> bool:
        """False for a file elsewhere in a monorepo that the app neither imports nor has loaded."""
        folder = self.project.app_folder
        if file.path.startswith(folder) or file in self.total.nearness:
            return True
        return any(path.startswith(folder) for path in self.project.distances(file.path))

    def is_left_out(self, file: ChangedFile) -> bool:
        """Whether the build's source maps show that it has none of this script, or the server runs no such code."""
        if file.kind == "server":
            return PurePosixPath(file.path).suffix not in self.server_languages
        if file.kind != "script" or file.only_declares or SERVED_AS_IS.search(file.path) or file in self.total.nearness:
            return False
        server_may_load = self.sees_server and self.project.list_importers(file.path)
        return not server_may_load and bool(built := self.list_built_sources()) and file.path not in built

    def prerendered_for(self, url: str, prerendered: Seen) -> Seen:
        """Narrows what the build ran to the files that this page's route imports."""
        seen = Seen()
        for file, places in prerendered.ran.items():
            routes = (route_of(path, self.project) for path in self.project.distances(file.path))
            if any(route and is_route_of(route, url) for route in routes):
                seen.ran[file], seen.nearness[file] = set(places), prerendered.nearness[file]
        return seen


class ServerLines(Protocol):
    """How a stack hands over what its server and its build ran, as read by one of the tracker's sources."""

    @property
    def is_active(self) -> bool:
        """Whether any process of the server is measured."""

    @property
    def built_sources(self) -> set[str]:
        """The project's own files that went into the build, from the repository's root. Empty if that is unknown."""

    async def take(self, tracker: Tracker) -> Seen:
        """Returns what the server ran since the last take."""

    async def prerendered(self, tracker: Tracker) -> Seen:
        """Returns what the build ran to write pages."""
