"""Checks what a step has made appear on the pull request alone: with axe, and for texts such as `NaN`."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from behaviordiff.capture.actions.player import Player
from behaviordiff.capture.driver.visit import PAGE_ERRORS, Visit
from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.project import Project
from behaviordiff.diff.dom.matching import match
from behaviordiff.diff.dom.tree import Node, Tree
from behaviordiff.model.sample import Snapshot
from behaviordiff.model.steps.trace import BrokenText

MAX_BROKEN_TEXTS = 5
MAX_ANSWERS_READ, MAX_CONTENT_FILES = 30, 2000
_BROKEN_VALUE = re.compile(r"undefined(?![a-z])|NaN|(?<![\w-])null(?![\w-])|Invalid Date|\[object Object\]")
_TEXT_OR_VALUE = re.compile(r'(?:<t\b[^>]*>|k=":value" v=")([^<]*)')
_WORD = re.compile(r"\s*[^\W\d]{2,}\s*")
_CONTENT = (".md", ".mdx", ".rst", ".json", ".yml", ".yaml", ".po")
_SHOWS_CODE = frozenset(("pre", "code", "kbd", "samp", "textarea", "script", "style"))


async def audit_step(
    pr: Player, known: Sequence[Snapshot], typed: Sequence[str], tracker: Tracker | None, with_axe: bool
) -> None:
    """Notes on the last step the flaws of what it shows and the `known` snapshots do not."""
    if not (snapshot := pr.steps[-1].snapshot) or snapshot in known:
        return
    tree, others = Tree(snapshot), [Tree(one) for one in known]
    old_texts = {text for other in others for _, text in _list_texts(other)}
    broken: list[BrokenText] = []
    for node, text in _list_texts(tree):
        found = _BROKEN_VALUE.search(text)
        if not found or text in old_texts or any(found[0] in value for value in typed):
            continue
        if len(broken) < MAX_BROKEN_TEXTS and not await _is_written(found, pr.visit, tracker):
            broken.append(BrokenText(element=tree.elements.index(node), text=text, value=found[0]))
    pr.amend_step(broken_texts=broken)
    if with_axe and (appeared := _find_appeared(tree, others)):
        pr.amend_step(violations=[one for one in await pr.find_violations() if one.element in appeared])


def list_broken_texts(snapshot: Snapshot | None) -> list[str]:
    # Attributes often hold such a word, and to parse a large page for nothing is slow.
    if not snapshot or not any(map(_BROKEN_VALUE.search, _TEXT_OR_VALUE.findall(snapshot.xml))):
        return []
    return [text for _, text in _list_texts(Tree(snapshot))]


def _list_texts(tree: Tree) -> Iterator[tuple[Node, str]]:
    """Yields each text and field value that has a broken value in it, with its element. Code on show is left out."""
    for node in tree.nodes:
        text = node.text or node.attributes.get(":value", "")
        is_candidate = node.shown and _BROKEN_VALUE.search(text) and node.attributes.get("type") != "hidden"
        if is_candidate and not any(map(_shows_code, node.lineage())):
            yield node.element, text


def _shows_code(node: Node) -> bool:
    return node.tag in _SHOWS_CODE or "contenteditable" in node.attributes


def _find_appeared(tree: Tree, others: list[Tree]) -> set[int]:
    """Returns the positions of the elements that this tree shows, and none of the others."""
    partners = [match(other, tree).partner for other in others]
    return {
        index
        for index, node in enumerate(tree.elements)
        if node.shown and not any(node in partner and partner[node].shown for partner in partners)
    }


async def _is_written(found: re.Match[str], visit: Visit, tracker: Tracker | None) -> bool:
    """Tells whether a person wrote the value: the source or the page's data has it, with the words around it."""
    before = "".join(re.findall(r"(?:\S+\s+)?\S*$", found.string[: found.start()])[:1])
    after = "".join(re.findall(r"^\S*(?:\s+\S+)?", found.string[found.end() :]))
    phrase = before + found[0] + after
    texts = [file.text.value for file in tracker.files] if tracker else []
    if phrase.strip() == found[0]:
        # On its own the word is everywhere in code, so only a changed file's literal counts, and not a comparison's.
        pattern = re.compile(rf"""(?<!== )(?<!==)(?<!!= )["'>]\s*{re.escape(found[0])}\s*["'<]""")
    else:
        # In "3 null values" the number is computed, and the word after it shows that the rest is not.
        words = [before + found[0] if _WORD.fullmatch(before) else phrase]
        words.append(found[0] + after if _WORD.fullmatch(after) else phrase)
        pattern = re.compile("|".join(r"\s+".join(map(re.escape, one.split())) for one in words))
        texts += [*tracker.project.programs.values(), *_read_content(tracker.project)] if tracker else []
    return any(map(pattern.search, texts)) or any(map(pattern.search, await _read_data(visit)))


def _read_content(project: Project) -> list[str]:
    paths = [path for path in project.paths if path.endswith(_CONTENT) and "lock" not in path]
    return [project.read(path) for path in paths[:MAX_CONTENT_FILES]]


async def _read_data(visit: Visit) -> list[str]:
    """Returns the latest answers to the page's requests for data."""
    entries = [one for one in visit.traffic.entries.values() if one.request.resource_type in ("fetch", "xhr")]
    answers = []
    for entry in entries[-MAX_ANSWERS_READ:]:
        with suppress(*PAGE_ERRORS):
            if entry not in visit.traffic.pending() and (response := await entry.request.response()):
                answers.append((await asyncio.wait_for(response.body(), 2)).decode(errors="replace"))
    return answers
