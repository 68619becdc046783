"""Finds what the two builds wrote, and has it compared."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from behaviordiff.changes.coverage.builds import Builds, Output, changed_words, compare_outputs
from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.files import Versions
from behaviordiff.changes.kinds import PAGES
from behaviordiff.model.record import SIDES, Side
from behaviordiff.runner.checkout.changes import read_content
from behaviordiff.runner.checkout.files import list_files
from behaviordiff.runner.checkout.sides import Checkouts
from behaviordiff.runner.serving.site import Site

MAX_BYTES = 30_000_000
"""Of one file. A larger one is still told from its twin, by its digest."""
MAX_PAGES_NAMING = 3
_HASH = re.compile(r"(?<=\.)(?=[\w-]*[\dA-Z])[\w-]{8,}(?=\.(?:lean\.)?(?:m?js|css)$)")


def compare_builds(
    checkouts: Checkouts, sites: dict[Side, Site], tracker: Tracker, without_stamps: Callable[[str], str]
) -> Builds | None:
    """Finds the built files that differ between the sides. None if there is no folder of pages."""
    assert checkouts.base.root and checkouts.pr.root
    roots: dict[Side, Path] = {"base": checkouts.base.root, "pr": checkouts.pr.root}
    is_static = len(sites) == len(SIDES)
    if is_static:
        folders = {side: site.folder for side, site in sites.items()}
        paths = {side: list_files(folder) for side, folder in folders.items()}
        renamed = _renamed(paths.values())
    else:
        # Of a folder that the project's own server reads, only the pages are known to be served.
        every = {side: list_files(root) for side, root in roots.items()}
        if (found := _folder_of_pages(every["pr"] - set(tracker.project.paths), tracker.project.app_folder)) is None:
            return None
        folders = {side: root / found for side, root in roots.items()}
        paths = {side: {path for path in list_files(folders[side]) if path.endswith(PAGES)} for side in SIDES}
        renamed = _renamed(every.values())
    folder = "".join(f"{part}/" for part in folders["pr"].relative_to(roots["pr"]).parts)
    site, other = Site(folders["pr"]), Site(folders["base"])
    base, pr = _without_sources(
        _output(other, paths["base"]), _output(site, paths["pr"]), folder, roots.values(), tracker
    )

    def versions(names: Iterable[str]) -> list[Versions]:
        return [(read_content(roots["base"], name), read_content(roots["pr"], name)) for name in names]

    traces = changed_words(versions(path for path, file in tracker.project.not_counted.items() if file.by_name))
    if traces:
        # A test repeats the words of the code that it tests.
        counted = versions(file.path for file in tracker.files)
        traces -= changed_words((None, content) for pair in counted for content in pair)

    def file_at(url: str) -> str | None:
        path = unquote(urlsplit(url).path) if url.startswith("/") else None
        for own in (site, other) if path else ():
            if path and (file := own.file(path) or own.page(path)):
                return file.relative_to(own.folder).as_posix()
        shell = site.fallback(path, other) if path and is_static else None
        return shell.name if shell else None

    @cache
    def pages_naming(path: str) -> list[str]:
        name = PurePosixPath(path).name.encode()
        pages = sorted((page for page in pr.digests if page.endswith(PAGES)), key=lambda page: (len(page), page))
        return [page for page in pages if name in pr.read(page)][:MAX_PAGES_NAMING]

    return Builds(folder, compare_outputs(base, pr, renamed, traces, without_stamps), file_at, pages_naming)


def _folder_of_pages(written: set[str], app_folder: str) -> str | None:
    """The outermost folder in which the build put an index.html. An environment of Python has such files too."""
    homes = [PurePosixPath(path) for path in written if path.startswith(app_folder) and path.endswith("/index.html")]
    own = [home for home in homes if not {"site-packages", "vendor", "cache"}.intersection(home.parts)]
    return str(min(own, key=lambda home: (len(home.parts), home)).parent) if own else None


def _renamed(sides: Iterable[set[str]]) -> set[str]:
    """The names of files and folders that only one side has. Pages are left out, as a link to one is no hash.

    The hash in a script's name counts by itself too, since a bundler may keep a table of them.
    """
    base, pr = ({name for path in paths if not path.endswith(PAGES) for name in path.split("/")} for paths in sides)
    return {spelling for name in base ^ pr for spelling in (name, *_HASH.findall(name))}


def _output(site: Site, paths: set[str]) -> Output:
    def read(path: str) -> bytes:
        with (site.folder / path).open("rb") as stream:
            head = stream.read(MAX_BYTES)
        return head + digests[path] if len(head) == MAX_BYTES else head

    files = {path: site.file(path) for path in paths if path == os.fsencode(path).decode(errors="replace")}
    digests = {path: digest for path, file in files.items() if file and (digest := _digest(file))}
    return Output(digests, read)


def _without_sources(
    base: Output, pr: Output, folder: str, roots: Iterable[Path], tracker: Tracker
) -> tuple[Output, Output]:
    """Leaves out the changed sources that are served as they are, or copied, since each has its own account.

    One that was left out for its name stays in, unless the whole project is served, docs and tests with it.
    """
    by_name = {path for path, file in tracker.project.not_counted.items() if file.by_name}
    sources = {*(file.path for file in tracker.files), *tracker.project.not_counted}
    if folder != tracker.project.app_folder:
        sources -= by_name
    plain = (root / path for root in roots for path in sources)
    copies = {_digest(file) for file in plain if file.is_file() and not file.is_symlink()}
    known = {
        path
        for path in base.digests.keys() | pr.digests.keys()
        if folder + path in sources or (pr.digests.get(path) or base.digests[path]) in copies
    }
    old, new = ({path: digest for path, digest in side.digests.items() if path not in known} for side in (base, pr))
    return Output(old, base.read), Output(new, pr.read)


def _digest(file: Path) -> bytes | None:
    with suppress(OSError), file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
    return None
