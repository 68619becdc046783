"""Works out what differs between the two builds, and which of it the compared pages have shown.

The sources' lines cannot tell this alone: a generator may make a page from any file, and one layout makes many pages.
"""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from behaviordiff.changes.files import Versions
from behaviordiff.changes.hunks import find_hunks

MOST_SECONDS = 20
"""Files that are left after this time count as differing, each in a way of its own."""
MOST_PIECES = 20_000
"""The memory that aligning two pages takes grows with the square of this."""
PAGES = (".html", ".htm")

_CODE = (".js", ".mjs", ".cjs", ".css")
_SOURCE_MAPS = tuple(f"{suffix}.map" for suffix in _CODE)
_DERIVED = (".map", ".gz", ".br")
_INLINE_CODE = re.compile(r"<(script|style)\b([^>]*)>(.*?)(?:</\1\s*>|\Z)", re.I | re.S)
_TAG = re.compile(r"(<[^<>]*>)")
_NAME = re.compile(r"[\w.~@+=-]{6,}")
_CHECKSUM = re.compile(r"[0-9a-f]{16,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|sha(256|384|512)-[\w+=-]+")
_NAMES_A_SCRIPT = re.compile(r"""\.m?js\\?["']""")
_WORD = re.compile(r"[^\W\d_]{3,}|\d+")
_MADE_UP = re.compile(r"(?<![\w$\\-])(?:(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{8,}|[A-Za-z_$][\w$]?\d+\b)")
"""A hash or a minifier's name, such as `index-B3x9kQ_a` and `e3`. Its digits are no number of a source's."""
_GENERATED = re.compile(
    r'(?<=<astro-island uid=")[^"]*|(?<=<lastmod>)[^<]*|(?<=<lastBuildDate>)[^<]*'
    r'|(?<=["\s#-])(?::[rR]\w{1,12}:|«[rR]\w{1,12}»|_[rR]_[0-9a-vH]{0,12}_)'
)
"""The ids that Astro and React make up, and the dates that a sitemap and a feed take from the checkout or the build."""


@dataclass(frozen=True)
class Output:
    """What one side's build wrote. Paths start at the folder that is served."""

    digests: Mapping[str, bytes]
    read: Callable[[str], bytes]


@dataclass(frozen=True)
class BuiltFile:
    """A built file that differs between the sides."""

    path: str
    edits: frozenset[Hashable] = frozenset()
    """For a page. Pages that share a changed layout have the same edits."""
    words: frozenset[str] = frozenset()
    """Those that came or went."""

    @property
    def is_page(self) -> bool:
        return self.path.lower().endswith(PAGES)


@dataclass
class Builds:
    """The differences between two builds, and how far the comparison has got with them."""

    folder: str
    """From the repository's root. Empty, or it ends in a slash."""
    files: dict[str, BuiltFile]
    file_at: Callable[[str], str | None]
    """Gives the file that is served for a page's or a request's address."""
    pages_naming: Callable[[str], list[str]]
    """Gives a few of the pages that have a file's name in them."""
    _loaded: set[str] = field(default_factory=set)
    _edits: set[Hashable] = field(default_factory=set)
    _words: set[str] = field(default_factory=set)

    def count(self, urls: Iterable[str]) -> None:
        """For what a page that was compared loaded, itself included."""
        for path in map(self.file_at, urls):
            if path and (file := self.files.get(path)):
                self._loaded.add(path)
                self._edits |= file.edits
                self._words |= file.words if file.is_page else set()

    def left(self) -> list[BuiltFile]:
        """What nothing has shown, with the most that is new first."""
        left = [file for file in self.files.values() if not self._is_shown(file)]
        return sorted(left, key=lambda file: (-len(file.edits - self._edits), len(file.path), file.path))

    def _is_shown(self, file: BuiltFile) -> bool:
        if file.path in self._loaded:
            return True
        if file.is_page:
            return file.edits <= self._edits
        # A search index or a feed repeats the text of the pages.
        return bool(file.words) and file.words <= self._words


def changed_words(versions: Iterable[Versions]) -> set[str]:
    """The words that came or went in any of these files."""
    return {word for old, new in versions for word in _words_between(_text(old), _text(new))}


def compare_outputs(
    base: Output,
    pr: Output,
    renamed: Collection[str],
    traces: set[str],
    without_stamps: Callable[[str], str],
) -> dict[str, BuiltFile]:
    """`renamed` has the names of the files and folders that only one side has, most of which hold a hash.

    Minifiers number and name things anew in each build, so scripts and style sheets are judged by the lines of their
    sources. They count here only for `traces`, the changed words of the sources whose lines are not counted.
    """

    def evened(text: str) -> str:
        masked = _NAME.sub(lambda name: "*" if name[0] in renamed or _CHECKSUM.fullmatch(name[0]) else name[0], text)
        return without_stamps(_GENERATED.sub("*", masked))

    deadline = time.monotonic() + MOST_SECONDS
    files: dict[str, BuiltFile] = {}
    code: dict[str, tuple[Counter[str], Counter[str]]] = {}
    one_sided: tuple[dict[str, str], dict[str, str]] = ({}, {})
    every = base.digests.keys() | pr.digests.keys()
    for path in sorted(every):
        is_derived = path.endswith(_SOURCE_MAPS) or (path.endswith(_DERIVED) and path.rpartition(".")[0] in every)
        if base.digests.get(path) == pr.digests.get(path) or is_derived or (path.endswith(_CODE) and not traces):
            continue
        if time.monotonic() > deadline:
            files[path] = BuiltFile(path, frozenset([path]))
            continue
        old, new = (side.read(path) if path in side.digests else None for side in (base, pr))
        before, after = _text(old), _text(new)
        if path.lower().endswith(PAGES):
            page = _compare_page(path, before, after, traces, evened)
            if page.edits:
                files[path] = page
        elif path.endswith(_CODE) or _is_manifest(path, before + after):
            code[path] = _count(before, traces), _count(after, traces)
        elif b"\0" in (old or b"")[:8000] + (new or b"")[:8000]:
            files[path] = BuiltFile(path)
            if old is None or new is None:
                one_sided[old is None][path] = hashlib.sha256(old or new or b"").hexdigest()
        elif (before := evened(before)) != (after := evened(after)):
            files[path] = BuiltFile(path, words=frozenset(_words_between(before, after)))
            if old is None or new is None:
                one_sided[old is None][path] = hashlib.sha256((before + after).encode()).hexdigest()
    for path in _only_renamed(*one_sided):
        del files[path]
    return files | _traced(code, pr)


def _compare_page(path: str, old: str, new: str, traces: set[str], evened: Callable[[str], str]) -> BuiltFile:
    before, after = (_TAG.split(_INLINE_CODE.sub(r"<\1\2>", text)) for text in (old, new))
    if not old or not new or max(len(before), len(after)) > MOST_PIECES:
        before, after = ([evened("".join(pieces))] for pieces in (before, after))
        words = _words_between(before[0], after[0])
        return BuiltFile(path, frozenset([path] if before != after else []), frozenset(words))
    edits: set[Hashable] = set()
    words = set()
    for hunk in find_hunks(before, after):
        gone, came = (
            _in_parts(map(evened, pieces[span.start : span.stop]))
            for pieces, span in ((before, hunk.old), (after, hunk.new))
        )
        for part in find_hunks(gone, came):
            edits.add((tuple(gone[part.old.start : part.old.stop]), tuple(came[part.new.start : part.new.stop])))
        words |= _words_between(" ".join(gone), " ".join(came))
    was, now = (_count(" ".join(found[3] for found in _INLINE_CODE.finditer(text)), traces) for text in (old, new))
    if traced := {*(was - now), *(now - was)} - words:
        edits.add((path, *sorted(traced)))
    return BuiltFile(path, frozenset(edits), frozenset(words))


def _in_parts(pieces: Iterable[str]) -> list[str]:
    """A text stays whole. A tag is split, so that a class which changes on many elements is one edit."""
    parts: list[str] = []
    for piece in pieces:
        parts += re.findall(r"""[^\s"'<>]+""", piece) if piece.startswith("<") else [" ".join(piece.split())]
    return [part for part in parts if part]


def _is_manifest(path: str, text: str) -> bool:
    """Bundlers and frameworks keep lists of their scripts, with numbers that change from build to build."""
    return PurePosixPath(path).suffix in (".json", ".txt", ".rsc") and bool(_NAMES_A_SCRIPT.search(text))


def _traced(code: Mapping[str, tuple[Counter[str], Counter[str]]], pr: Output) -> dict[str, BuiltFile]:
    """A chunk has another name on each side, so words are counted over all the code that differs."""
    before, after = (sum((counts[side] for counts in code.values()), Counter[str]()) for side in (0, 1))
    came, gone = set(after - before), set(before - after)
    files = {}
    for path, (old, new) in code.items():
        # A chunk that lost a word is named only if no chunk of the pull request can be.
        words = came & (new - old).keys() or (gone & (old - new).keys() if path in pr.digests or not came else set())
        if words:
            files[path] = BuiltFile(path, words=frozenset(words))
    return files


def _only_renamed(gone: Mapping[str, str], came: Mapping[str, str]) -> set[str]:
    """The files whose content the other side has under another name, in the same folder."""
    places = [{(str(PurePosixPath(path).parent), digest) for path, digest in side.items()} for side in (gone, came)]
    both = places[0] & places[1]
    return {path for path, digest in {**gone, **came}.items() if (str(PurePosixPath(path).parent), digest) in both}


def _count(code: str, wanted: set[str]) -> Counter[str]:
    if not wanted:
        return Counter()
    return Counter(word for word in _WORD.findall(_MADE_UP.sub(" ", code)) if word in wanted)


def _words_between(old: str, new: str) -> set[str]:
    before, after = Counter(_WORD.findall(old)), Counter(_WORD.findall(new))
    return {*(before - after), *(after - before)}


def _text(content: bytes | None) -> str:
    return (content or b"").decode(errors="replace")
