"""The pull request's files, and which of them import which."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from os.path import commonpath
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from behaviordiff.changes.kinds import kind_of
from behaviordiff.model.coverage import FileDiff, NotCounted

MAX_SOURCES = 20_000
MAX_OWN_CHARACTERS = 300_000
_LIBRARY = re.compile(
    r"(^|/)(node_modules|bower_components|vendors?|third[_-]?party|libs|codemirror)/|[.-]min\.js$"
    r"|(^|/)(jquery|bootstrap|lodash|underscore|angular|backbone|moment)([.-][\w.-]*)?\.js$"
)
_REFERENCE = re.compile(
    r"""(?:\b(?:from|import|require|include|extends|render|use|url|URL|\w*Worker|register|importScripts)\s*\(?\s*|"""
    r"""\bsrc=|<link\b[^>]*href=)"""
    r"""["']([^"'\s?#]{1,200})"""
)
OTHER_LANGUAGES = (".py", ".rb", ".php", ".go", ".rs", ".java", ".kt", ".cs", ".ex")
_ALIAS = re.compile(r"^(?:[@~#]/?|\$|/)+")


class Project:
    """Paths start at the repository's root. Files are read only when something asks about them."""

    def __init__(
        self, paths: list[str], read: Callable[[str], str], app_folder: str = "", deleted: Sequence[str] = ()
    ) -> None:
        self.paths, self.read, self.deleted = paths, read, deleted
        self.app_folder = f"{app_folder}/" if app_folder else ""
        self.not_counted: dict[str, NotCounted] = {}
        """The changed files in which nothing has to run."""
        self.deleted_diffs: list[FileDiff] = []
        self.edited_examples: list[str] = []
        """The values that the diff adds to its tests, or takes out of them."""
        self.definitions: dict[str, list[str]] = {}
        """By path, the names and addresses of the classes and functions in which a server's code changed."""
        self._distances: dict[str, dict[str, int]] = {}
        self._own_by_name: dict[str, str | None] = {}

    @cached_property
    def sources(self) -> dict[str, str]:
        """The text of each script, style sheet and template. The app's own come first, in case there are too many."""
        own = (path for path in self.paths if kind_of(path) in ("script", "style", "markup"))
        nearest = sorted(own, key=lambda path: not path.startswith(self.app_folder))[:MAX_SOURCES]
        return {path: self.read(path) for path in nearest}

    @cached_property
    def own_code(self) -> dict[str, str]:
        """The scripts and templates among `sources` that do not look like a library or a bundle."""
        return {
            path: text
            for path, text in self.sources.items()
            if kind_of(path) != "style" and len(text) <= MAX_OWN_CHARACTERS and not _LIBRARY.search(path)
        }

    @cached_property
    def programs(self) -> dict[str, str]:
        """`sources`, and the code in languages whose imports are not read."""
        others = [
            path for path in self.paths if path.endswith(OTHER_LANGUAGES) and kind_of(path) in ("server", "other")
        ]
        return self.sources | {path: self.read(path) for path in others[:MAX_SOURCES]}

    @cached_property
    def manifest(self) -> str:
        """The text of the app's package.json, and of the repository's."""
        return "".join(
            self.read(path) for path in {f"{self.app_folder}package.json", "package.json"} if path in self.paths
        )

    def has_script(self, name: str, text: str) -> bool:
        """Whether a served script is one of the files, and not made by a build."""
        alike = (path for path in self.paths if path.rpartition("/")[2] == name)
        return any(self.read(path).split()[:20] == text.removeprefix("\ufeff").split()[:20] for path in alike)

    def find_own(self, name: str) -> str | None:
        """Returns the file of `own_code` whose path ends in this name."""
        if name not in self._own_by_name:
            matches = (path for path in self.own_code if f"/{path}".endswith(f"/{name}"))
            self._own_by_name[name] = min(
                matches, key=lambda path: (not path.startswith(self.app_folder), len(path)), default=None
            )
        return self._own_by_name[name]

    def find_served(self, url: str, script: str) -> tuple[str, int] | None:
        """Returns the file of a script that is served as it is, and how many lines of a page come before it."""
        name = urlsplit(url).path.lstrip("/")
        if not (path := self.find_own(name if "." in name.rpartition("/")[2] else posixpath.join(name, "index.html"))):
            return None
        if kind_of(path) == "script":
            return path, 0
        before, found, _ = self.own_code[path].replace("\r\n", "\n").partition(script[:200] or "\0")
        return (path, before.count("\n")) if found else None

    def distances(self, path: str) -> dict[str, int]:
        """Maps the file, and every file that leads to it, to the number of imports between them."""
        if path not in self._distances:
            found, queue = {path: 0}, [path]
            for current in queue:
                fresh = sorted(self._importers[current] - found.keys())
                found |= dict.fromkeys(fresh, found[current] + 1)
                queue += fresh
            self._distances[path] = found
        return self._distances[path]

    def list_importers(self, path: str) -> list[str]:
        return sorted(self._importers[path] - {path})

    @cached_property
    def _importers(self) -> dict[str, set[str]]:
        importers = defaultdict(set)
        for path, text in self.sources.items():
            for name in set(_REFERENCE.findall(text)):
                if target := self._resolve_import(name, path):
                    importers[target].add(path)
        return importers

    def _resolve_import(self, name: str, importer: str) -> str | None:
        """Finds the file that an import names. An alias leads to the nearest file whose path ends as it does."""
        if "//" in name or not re.search(r"[./$]", name):
            return None
        relative = name.startswith(".")
        wanted = posixpath.normpath(posixpath.join(posixpath.dirname(importer), name)) if relative else name
        wanted = _ALIAS.sub("", wanted)
        for spelling in (wanted, re.sub(r"\.[cm]?js$", "", wanted)):
            candidates = [
                path
                for form, path in self._by_name[spelling.rpartition("/")[2]]
                if form == spelling or (not relative and form.endswith(f"/{spelling}"))
            ]
            if candidates:
                return max(candidates, key=lambda path: len(commonpath([path, importer])))
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, str]]]:
        """Each way to spell a file, with the file, by the spelling's last part."""
        index = defaultdict(list)
        for path in self.paths:
            bare = path.removesuffix(PurePosixPath(path).suffix)
            for form in {path, bare, bare.removesuffix("/index")}:
                index[form.rpartition("/")[2]].append((form, path))
        return index
