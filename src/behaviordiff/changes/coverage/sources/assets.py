"""Counts a picture once it is in view on a compared page, and any other asset once a page requests it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from behaviordiff.changes.coverage.sources.interface import CoverageSource, PageEvidence, Seen
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.kinds import SERVED_AS_IS
from behaviordiff.changes.project import Project

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg", ".ico")


class LoadedAssets(CoverageSource[PageEvidence]):
    def __init__(self, files: list[ChangedFile], project: Project) -> None:
        super().__init__([file for file in files if file.kind == "asset"], project)
        self.pictures = {file for file in self.files if file.path.lower().endswith(_PICTURES)}
        self._requested: set[ChangedFile] = set()

    def read(self, evidence: PageEvidence) -> Seen:
        requested, in_view = self._find_served(evidence.requested), self._find_served(evidence.pictures_in_view)
        self._requested |= requested
        return Seen(nearness=dict.fromkeys((requested - self.pictures) | (in_view & self.pictures), 1))

    def explain(self, file: ChangedFile, left: list[int], total: Seen) -> Iterator[str]:
        if file in self.pictures and file in self._requested:
            yield "A page requested it, but it was not seen in a screenshot that was compared."

    def _find_served(self, urls: list[str]) -> set[ChangedFile]:
        paths = [PurePosixPath(unquote(urlsplit(url).path)) for url in urls]
        return {file for file in self.files if any(_is_named_after(path, PurePosixPath(file.path)) for path in paths)}


def _is_named_after(served: PurePosixPath, file: PurePosixPath) -> bool:
    """Whether an address is the file's. A bundler adds a hash to the name. A file served as it is keeps its folders."""
    if served.name == file.name or SERVED_AS_IS.search(str(file)):
        return f"/{file}".endswith(str(served)) or str(served).endswith(re.sub(r".*(public|static)/", "/", f"/{file}"))
    with_hash = rf"{re.escape(file.stem)}([.-][\w-]{{6,}})?"
    return served.suffix == file.suffix and bool(re.fullmatch(with_hash, served.stem))
