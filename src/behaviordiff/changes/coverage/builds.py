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
from posixpath import dirname

from behaviordiff.changes.files import Versions
from behaviordiff.changes.hunks import find_hunks
from behaviordiff.changes.kinds import PAGES

MAX_SECONDS = 20
"""Files that are left after this time count as differing, each in a way of its own."""
BYTES_TO_TELL_BINARY = 8000
MAX_PIECES = 20_000
"""The memory that aligning two pages takes grows with the square of this."""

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
        """Counts as shown the files that a compared page loaded, itself included."""
        for path in map(self.file_at, urls):
            if path and (file := self.files.get(path)):
                self._loaded.add(path)
                self._edits |= file.edits
                self._words |= file.words if file.is_page else set()

    def left(self) -> list[BuiltFile]:
        """Lists the files that nothing has shown, those with the most unseen edits first."""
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
    """Collects the words that came or went in any of these files."""
    return {word for old, new in versions for word in _diff_words(_decode(old), _decode(new))}


def compare_outputs(
    base: Output,
    pr: Output,
    renamed: Collection[str],
    traces: set[str],
    without_stamps: Callable[[str], str],
) -> dict[str, BuiltFile]:
    """Finds the built files that differ, by path.

    `renamed` has the names of the files and folders that only one side has, most of which hold a hash.
    Minifiers number and name things anew in each build, so scripts and style sheets are judged by the lines of their
    sources. They count here only for `traces`, the changed words of the sources whose lines are not counted.
    """

    def mask_generated(text: str) -> str:
        masked = _NAME.sub(lambda name: "*" if name[0] in renamed or _CHECKSUM.fullmatch(name[0]) else name[0], text)
        return without_stamps(_GENERATED.sub("*", masked))

    deadline = time.monotonic() + MAX_SECONDS
    files: dict[str, BuiltFile] = {}
    code: dict[str, tuple[Counter[str], Counter[str]]] = {}
    one_sided: dict[str, tuple[bool, bytes]] = {}
    """For each file that only one side has: whether that is the pr, and a digest of what it holds."""
    every = base.digests.keys() | pr.digests.keys()
    for path in sorted(every):
        is_derived = path.endswith(_SOURCE_MAPS) or (path.endswith(_DERIVED) and path.rpartition(".")[0] in every)
        if base.digests.get(path) == pr.digests.get(path) or is_derived or (path.endswith(_CODE) and not traces):
            continue
        if time.monotonic() > deadline:
            files[path] = BuiltFile(path, frozenset([path]))
            continue
        old, new = (side.read(path) if path in side.digests else None for side in (base, pr))
        before, after = _decode(old), _decode(new)
        if path.lower().endswith(PAGES):
            page = _compare_page(path, before, after, traces, mask_generated)
            if page.edits:
                files[path] = page
        elif path.endswith(_CODE) or _is_manifest(path, before + after):
            code[path] = _count_words(before, traces), _count_words(after, traces)
        else:
            if b"\0" in (old or b"")[:BYTES_TO_TELL_BINARY] + (new or b"")[:BYTES_TO_TELL_BINARY]:
                files[path], content = BuiltFile(path), old or new or b""
            elif (before := mask_generated(before)) != (after := mask_generated(after)):
                files[path], content = BuiltFile(path, words=_diff_words(before, after)), (before + after).encode()
            if path in files and (old is None or new is None):
                one_sided[path] = old is None, hashlib.sha256(content).digest()
    for path in _find_renamed(one_sided):
        del files[path]
    return files | _find_traced_code(code, pr)


def _compare_page(path: str, old: str, new: str, traces: set[str], mask_generated: Callable[[str], str]) -> BuiltFile:
    """Finds the edits between two versions of a page. Its inline code counts only for the words in `traces`."""
    before, after = (_TAG.split(_INLINE_CODE.sub(r"<\1\2>", text)) for text in (old, new))
    if not old or not new or max(len(before), len(after)) > MAX_PIECES:
        before, after = ([mask_generated("".join(pieces))] for pieces in (before, after))
        words = _diff_words(before[0], after[0])
        return BuiltFile(path, frozenset([path] if before != after else []), words)
    edits: set[Hashable] = set()
    words = frozenset()
    for hunk in find_hunks(before, after):
        gone, came = (
            _split_tags(map(mask_generated, pieces[span.start : span.stop]))
            for pieces, span in ((before, hunk.old), (after, hunk.new))
        )
        for part in find_hunks(gone, came):
            edits.add((tuple(gone[part.old.start : part.old.stop]), tuple(came[part.new.start : part.new.stop])))
        words |= _diff_words(" ".join(gone), " ".join(came))
    inline_code = (" ".join(found[3] for found in _INLINE_CODE.finditer(text)) for text in (old, new))
    was, now = (_count_words(code, traces) for code in inline_code)
    if traced := {*(was - now), *(now - was)} - words:
        edits.add((path, *sorted(traced)))
    return BuiltFile(path, frozenset(edits), words)


def _split_tags(pieces: Iterable[str]) -> list[str]:
    """Splits each tag into words, so that a class which changes on many elements is one edit. Texts stay whole."""
    parts: list[str] = []
    for piece in pieces:
        parts += re.findall(r"""[^\s"'<>]+""", piece) if piece.startswith("<") else [" ".join(piece.split())]
    return [part for part in parts if part]


def _is_manifest(path: str, text: str) -> bool:
    """Whether a file is a bundler's list of its scripts, whose numbers change from build to build."""
    return PurePosixPath(path).suffix in (".json", ".txt", ".rsc") and bool(_NAMES_A_SCRIPT.search(text))


def _find_traced_code(code: Mapping[str, tuple[Counter[str], Counter[str]]], pr: Output) -> dict[str, BuiltFile]:
    """Finds the scripts and sheets in which a traced word came or went.

    A chunk has another name on each side, so words are counted over all the code that differs.
    """
    before, after = (sum((counts[side] for counts in code.values()), Counter[str]()) for side in (0, 1))
    came, gone = set(after - before), set(before - after)
    files = {}
    for path, (old, new) in code.items():
        # A chunk that lost a word is named only if no chunk of the pull request can be.
        words = came & (new - old).keys() or (gone & (old - new).keys() if path in pr.digests or not came else set())
        if words:
            files[path] = BuiltFile(path, words=frozenset(words))
    return files


def _find_renamed(one_sided: Mapping[str, tuple[bool, bytes]]) -> list[str]:
    """Finds the files whose content the other side has under another name, in the same folder."""
    present = {(dirname(path), is_pr, digest) for path, (is_pr, digest) in one_sided.items()}
    return [path for path, (is_pr, digest) in one_sided.items() if (dirname(path), not is_pr, digest) in present]


def _count_words(code: str, wanted: set[str]) -> Counter[str]:
    if not wanted:
        return Counter()
    return Counter(word for word in _WORD.findall(_MADE_UP.sub(" ", code)) if word in wanted)


def _diff_words(old: str, new: str) -> frozenset[str]:
    before, after = Counter(_WORD.findall(old)), Counter(_WORD.findall(new))
    return frozenset([*(before - after), *(after - before)])


def _decode(content: bytes | None) -> str:
    return (content or b"").decode(errors="replace")
