"""Works out which pieces of each changed file a run has to see."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import TypeVar

from behaviordiff.changes.hunks import Hunk, find_hunks, make_unified_diff
from behaviordiff.changes.kinds import COMPONENTS, PAGES, Kind, guess_role, kind_of
from behaviordiff.changes.project import Project
from behaviordiff.changes.syntax.markup import read_markup
from behaviordiff.changes.syntax.scripts import Script
from behaviordiff.changes.syntax.statements import ServerCode, Statement
from behaviordiff.changes.syntax.styles import read_styles
from behaviordiff.changes.syntax.tokens import Code, Markup, Rule, Text, Token, count_before
from behaviordiff.changes.uncounted import BY_NAME, is_misnamed
from behaviordiff.changes.uses import find_server_uses, find_uses
from behaviordiff.model.coverage import FileDiff, NotCounted

MAX_FILE_BYTES = 1_000_000
MAX_TOTAL_BYTES = 5_000_000
MINIFIED_LINE = 1000
"""The mean length of a line above which a file is taken for minified."""
MAX_RENAME_CANDIDATES = 40_000
MAX_SAMPLE_RULES = 20
REASONS: dict[Kind, str] = {
    "build": "It decides how the app is built, so its effect was seen only on what was tested.",
    "other": "Only code, style sheets and markup in the languages that the run knows can be measured.",
    "asset": "No tested page was seen to load it.",
}

GONE = "It was deleted or moved, and its address may still be asked for."
NO_FILE = "It is a link or a submodule, and what it leads to was not read."
_TEMPLATES = re.compile(r"(^|/)_?(templates|views|layouts|includes|partials)/")

Proof = TypeVar("Proof", Code, Rule, Markup)
Versions = tuple[bytes | None, bytes | None]
"""A file on the base and on the pull request. None where a side does not have it."""


@dataclass(eq=False)
class ChangedFile:
    """A file of the pull request, with what changed in it."""

    path: str
    kind: Kind
    text: Text = field(default_factory=lambda: Text(""))
    tokens: list[Token] = field(default_factory=list)
    """Everything in the pull request's version that can run."""
    changed: list[Token] = field(default_factory=list)
    """Those that are new, and those that stand for a place where something was removed."""
    removed: list[Token] = field(default_factory=list)
    """Of the base's version."""
    alters_logic: bool = False
    """Whether an operator or a value in a function was swapped for another, or whole lines came or went there."""
    scripts: list[Script] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    """Of server code."""
    diff: FileDiff | None = None
    unmeasurable: str = ""
    """Why nothing can be said of it."""

    @cached_property
    def wanted(self) -> list[Token]:
        """The changed tokens, and then their uses, which are sought but not reported. A *place* is an index here."""
        if self.kind == "server":
            return self.changed + find_server_uses(self.changed, self.statements)
        return self.changed + list(find_uses(self.changed, self.removed, self.tokens))

    @cached_property
    def has_code(self) -> bool:
        return any(isinstance(token.proof, Code) for token in self.changed)

    @property
    def has_script_code(self) -> bool:
        """Whether it has changed code that V8 runs."""
        return self.has_code and self.kind != "server"

    @cached_property
    def only_declares(self) -> bool:
        """Whether it has no function and no branch."""
        return all(isinstance(token.proof, Code) and token.proof.at_top for token in self.tokens)

    @cached_property
    def lazy_code(self) -> dict[int, Code]:
        """By place, the changed default values and entries of tables."""
        return {place: code for place, code in self.proofs(Code, range(len(self.changed))).items() if code.lazy}

    @cached_property
    def sample_rules(self) -> list[Rule]:
        """A few of its rules, by which a page shows that it loaded the file. Empty if no style changed."""
        if not any(isinstance(token.proof, Rule) for token in self.changed):
            return []
        proofs = (token.proof for token in self.tokens)
        rules = list(dict.fromkeys(proof for proof in proofs if isinstance(proof, Rule) and proof.selectors))
        return rules[:: len(rules) // MAX_SAMPLE_RULES + 1]

    def proofs(self, kind: type[Proof], places: Iterable[int] | None = None) -> dict[int, Proof]:
        """Picks the proofs of one kind, by place, from these places or from all."""
        wanted = self.wanted
        places = range(len(wanted)) if places is None else places
        return {place: proof for place in places if isinstance(proof := wanted[place].proof, kind)}

    def line_of(self, place: int) -> int:
        return self.text.line_at(self.wanted[place].start)


ComparePython = Callable[[str, bytes, bytes], ChangedFile]
"""Takes a path and both versions. Raises SyntaxError for what is not Python."""


def read_changes(
    versions: Mapping[str, Versions],
    project: Project | None = None,
    markdown_is_content: bool = False,
    compare_python: ComparePython | None = None,
    called: tuple[str, ...] = (),
) -> list[ChangedFile]:
    """Lists the files with a change that can show. A renamed file is compared with what it was.

    Where functions are called and no server runs, `compare_python` is given for Python, and `called` has the suffixes
    of a language whose worker reports statements.
    """
    origins = find_renames(versions)
    files, room = [], MAX_TOTAL_BYTES
    for path, (old, new) in sorted(versions.items()):
        kind = _classify(path, new or old or b"", project, markdown_is_content)
        if kind != "inert" and old is None and new is None:
            files.append(ChangedFile(path, "other", unmeasurable=NO_FILE))
            continue
        if kind in ("server", "other") and path.endswith(called):
            if new is None:
                continue
            kind = "server"
        elif kind == "server" and (compare_python or called or new is None):
            kind = "script" if compare_python and path.endswith(".py") else "other"
        old = versions[origins[path]][0] if path in origins else old
        if new is None and kind not in ("inert", "build", "other") and _may_be_missed(path, project):
            files.append(ChangedFile(path, "other", unmeasurable=GONE))
        if kind == "inert" or old == new or (new is None and kind not in ("build", "other")):
            continue
        old, new = old or b"", new or b""
        if kind in REASONS:
            files.append(ChangedFile(path, kind, unmeasurable=REASONS[kind]))
        elif len(new) > MAX_FILE_BYTES or len(new) > MINIFIED_LINE * (new.count(b"\n") + 2):
            files.append(ChangedFile(path, kind, unmeasurable="It is minified, or larger than 1 MB."))
        elif (room := room - len(new)) < 0:
            files.append(ChangedFile(path, kind, unmeasurable="Only the first 5 MB of changed files are read."))
        elif (file := _compare_versions(path, kind, old, new, compare_python)).changed or file.unmeasurable:
            files.append(file)
    return files


def explain_uncounted(
    versions: Mapping[str, Versions], files: list[ChangedFile], project: Project, markdown_is_content: bool = False
) -> dict[str, NotCounted]:
    """Accounts for each changed file that `read_changes` left out of `files`."""
    origins, explained = find_renames(versions), {}
    for path in sorted(versions.keys() - {file.path for file in files}):
        old, new = versions[path]
        is_inert = _classify(path, new or old or b"", project, markdown_is_content) == "inert"
        if is_inert and (role := guess_role(path, markdown_is_content)):
            reason = BY_NAME[role]
        elif path in origins.values():
            reason = "It was moved, and its edits count under its new name."
        elif new is None:
            reason = "It was deleted, and no source names it."
        elif path in origins or old == new:
            reason = "Only its name or its mode changed, or what cannot run."
        else:
            reason = "Only comments, types or layout changed."
        explained[path] = NotCounted(path=path, reason=reason, by_name=is_inert)
    return explained


def diff_deleted(versions: Mapping[str, Versions], project: Project, markdown_is_content: bool) -> list[FileDiff]:
    """Returns a diff for each file of the app's code, styles or markup that was deleted, and not moved.

    Any other file may be binary, or hold keys.
    """
    moved = set(find_renames(versions).values())
    diffs, room = [], MAX_TOTAL_BYTES
    for path, (old, new) in sorted(versions.items()):
        if not old or new is not None or path in moved:
            continue
        kind = _classify(path, old, project, markdown_is_content)
        if kind == "inert" or kind in REASONS:
            continue
        room -= len(old)
        diff = make_unified_diff(path, decode_source(old), "") if room >= 0 else FileDiff(path=path, cut=True)
        diffs.append(diff.model_copy(update={"deleted": True}))
    return diffs


def decode_source(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _classify(path: str, content: bytes, project: Project | None, markdown_is_content: bool) -> Kind:
    role = guess_role(path, markdown_is_content)
    used = bool(role and project and is_misnamed(path, role, content.decode(errors="replace"), project))
    return kind_of(path, markdown_is_content, used)


def _may_be_missed(path: str, project: Project | None) -> bool:
    """Whether a deleted file may still be asked for by its address or its name, which no build would notice."""
    if kind_of(path) == "markup" and not path.endswith(COMPONENTS):
        # Following compares a page that is gone. A server may find a template by a name that it puts together.
        return not path.endswith(PAGES) or bool(_TEMPLATES.search(path))
    name = re.compile(rf"[/\"']{re.escape(PurePosixPath(path).name)}[?#\"')]")
    is_named = bool(project and any(map(name.search, project.sources.values())))
    return is_named or bool(re.search(r"(^|/)(pages/api|public|static)/|(^|/)(route|\+server)\.\w+$", path))


def find_renames(versions: Mapping[str, Versions]) -> dict[str, str]:
    """Maps each new file that shares half its lines with a deleted one to that file."""
    gone = {path: set(old.splitlines()) for path, (old, new) in versions.items() if old and new is None}
    came = {path: set(new.splitlines()) for path, (old, new) in versions.items() if new and old is None}
    few = len(gone) * len(came) <= MAX_RENAME_CANDIDATES
    origins = {}
    for path, lines in came.items():
        near = [other for other in gone if few or PurePosixPath(other).name == PurePosixPath(path).name]
        near = [other for other in near if other.endswith(".py") == path.endswith(".py")]
        shares = {other: len(lines & gone[other]) / max(len(lines), len(gone[other])) for other in near}
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= 0.5:
            origins[path] = best
            del gone[best]
    return origins


def _compare_versions(path: str, kind: Kind, old: bytes, new: bytes, python: ComparePython | None) -> ChangedFile:
    try:
        if python and path.endswith(".py"):
            return python(path, old, new)
        return _compare_tokens(path, kind, decode_source(old), decode_source(new))
    except RecursionError:
        return ChangedFile(path, kind, unmeasurable="It is nested too deeply to be read.")
    except SyntaxError:
        return ChangedFile(path, kind, unmeasurable="One side's version does not parse.")


def _compare_tokens(path: str, kind: Kind, old: str, new: str) -> ChangedFile:
    """Parses both versions, and returns the new one with its changed and removed tokens filled in."""
    before, after = _parse_file(path, kind, old), _parse_file(path, kind, new)
    if [token.text for token in before.tokens] == [token.text for token in after.tokens]:
        return after
    hunks = find_hunks(before.text.lines, after.text.lines)
    # Lines come first, so that no token is paired with one far away. Tokens then tell what in them changed.
    for lines in _join_close_hunks(hunks):
        gone, came = _find_tokens_on(before, lines.old), _find_tokens_on(after, lines.new)
        for hunk in find_hunks([before.tokens[at].text for at in gone], [after.tokens[at].text for at in came]):
            lost = [before.tokens[gone[at]] for at in hunk.old]
            fresh = [after.tokens[came[at]] for at in hunk.new]
            after.removed += lost
            after.alters_logic |= _alters_logic(lost, fresh, not lines.new or (not lines.old and len(hunks) == 1))
            if major := [token for token in fresh if not token.minor]:
                after.changed += major
            else:
                after.changed += _mark_removal(after, came.start + hunk.new.start, lines.new, lost + fresh)
    after.changed = sorted(set(after.changed), key=lambda token: (token.start, token.text))
    after.diff = make_unified_diff(path, old, new)
    return after


def _alters_logic(lost: list[Token], fresh: list[Token], is_whole_lines: bool) -> bool:
    """Whether an edit in a function swaps an operator or value, or only adds or drops lines. Few refactorings do."""
    if not all(isinstance(token.proof, Code) and not token.proof.at_top for token in lost + fresh):
        return False
    is_swap = len(lost) == len(fresh) == 1 and not lost[0].minor
    return is_whole_lines or (is_swap and not re.fullmatch(r"(?!true$|false$)[A-Za-z_$][\w$]*", fresh[0].text))


def _parse_file(path: str, kind: Kind, source: str) -> ChangedFile:
    file, suffix = ChangedFile(path, kind, Text(source)), PurePosixPath(path).suffix.lower()
    if kind == "script":
        file.scripts = [Script(file.text.value, jsx=not suffix.endswith("ts"))]
        file.tokens = file.scripts[0].tokens
    elif kind == "server":
        code = ServerCode(file.text.value, suffix)
        file.statements, file.alters_logic = code.statements, True
        file.tokens = sorted([*code.list_tokens(), *_read_page_texts(file.text.value, code)], key=lambda one: one.start)
    elif kind == "style":
        file.tokens = read_styles(file.text.value, preprocessed=suffix != ".css")
    else:
        file.tokens, file.scripts = read_markup(file.text.value, suffix)
    return file


def _read_page_texts(source: str, code: ServerCode) -> list[Token]:
    """Reads the HTML of a PHP file, with the code blanked out."""
    blanked, end = "", 0
    for start, stop in code.page_texts:
        blanked, end = blanked + re.sub(r"[^\n]", " ", source[end:start]) + source[start:stop], stop
    return [token for token in read_markup(blanked, ".html")[0] if isinstance(token.proof, Markup)]


def _join_close_hunks(hunks: list[Hunk]) -> list[Hunk]:
    """Joins edits that are one line apart, since a blank line or a lone bracket may match by chance."""
    joined: list[Hunk] = []
    for hunk in hunks:
        if joined and hunk.new.start - joined[-1].new.stop <= 1 and joined[-1].old and hunk.old:
            last = joined.pop()
            hunk = Hunk(range(last.old.start, hunk.old.stop), range(last.new.start, hunk.new.stop))
        joined.append(hunk)
    return joined


def _find_tokens_on(file: ChangedFile, lines: range) -> range:
    """Finds the indexes of the tokens on these lines, and of the last ones before, which may reach into them."""
    first = count_before(file.tokens, _find_line_start(file, lines.start))
    if first:
        first = count_before(file.tokens, file.tokens[first - 1].start)
    return range(first, count_before(file.tokens, _find_line_start(file, lines.stop)))


def _find_line_start(file: ChangedFile, line: int) -> int:
    return file.text.starts[line] if line < len(file.text.starts) else len(file.text.value)


def _mark_removal(file: ChangedFile, place: int, lines: range, lost: list[Token]) -> Iterator[Token]:
    """Yields the tokens that stand for what was removed before the token at `place`."""
    following = file.tokens[place].start if place < len(file.tokens) else len(file.text.value)
    gap = min(following, max(_find_line_start(file, lines.start), _find_line_start(file, lines.stop) - 1))
    at = min(gap, max(0, len(file.text.value) - 1))
    for rule in dict.fromkeys(token.proof for token in lost if isinstance(token.proof, Rule)):
        yield Token(str(rule), at, replace(rule, removed=True))
    script = next((script for script in file.scripts if script.start <= gap <= script.end), None)
    depths = [len(token.proof.spans) for token in lost if isinstance(token.proof, Code)]
    if script and depths:
        yield from script.mark_gap(gap)
    elif file.kind == "server" and depths:
        # The code that follows stands for the gap, unless it lies outside the block that the removed code was in.
        near = [one.proof for one in file.tokens[max(0, place - 1) : place + 1] if isinstance(one.proof, Code)]
        inside = [proof for proof in near if len(proof.spans) >= min(depths)]
        yield Token("", at, (inside or near or [Code((), at_top=True)])[-1])
    elif not all(isinstance(token.proof, Rule) for token in lost):
        beside = (*file.tokens[place : place + 20], *reversed(file.tokens[max(0, place - 200) : place]))
        yield Token("", at, next((one.proof for one in beside if isinstance(one.proof, Markup)), Markup(())))
