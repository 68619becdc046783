"""Finds the edits that turn the base's tree into the pull request's, without those that are noise."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from behaviordiff.diff.dom.data import ChangedValue, find_changed_values, without_layout
from behaviordiff.diff.dom.spelling import same_meaning
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.dom.tree import Node, Tree
from behaviordiff.diff.noise.hashes import (
    BUILD_ID,
    COUNTED_ID,
    GENERATED_CLASS,
    has_hash,
    looks_random,
    same_but_for_hashes,
    same_files,
    unhashed_class,
    without_react_ids,
)
from behaviordiff.diff.noise.words import differs, varies

EditRule = Literal["text", "attribute", "value", "class", "tag", "added", "removed", "moved", "wrapped", "unwrapped"]
REFERENCES = {
    "for", "form", "list", "headers", "popovertarget", "aria-labelledby", "aria-describedby", "aria-controls",
    "aria-owns", "aria-activedescendant", "aria-errormessage", "aria-details",
}  # fmt: skip
# What a visitor reads, follows or sends. A link tag's `href` is none of these.
_VISITORS = {
    "href", "action", "formaction", "cite", "download", "content", "title", "alt", "aria-label", "placeholder", "label",
    "value", ":value",
}  # fmt: skip
_FRAGMENT = re.compile(r"^#([^\s/!]+)$|url\(\"?#([^\")]+)")
# An island's own bookkeeping, which a build writes anew.
_HYDRATION = {"astro-island": ("uid", "props", "prefix", "server-render-time", "client-render-time")}


@dataclass(frozen=True)
class Edit:
    """One change to one node."""

    rule: EditRule
    base: Node | None
    pr: Node | None
    name: str = ""
    before: str | None = None
    after: str | None = None
    values: tuple[ChangedValue, ...] = ()
    """What differs in a text that is JSON."""

    @property
    def node(self) -> Node:
        node = self.pr or self.base
        assert node
        return node

    def tree(self, trees: TreePair) -> Tree:
        return trees.pr.tree if self.pr else trees.base.tree


def find_edits(trees: TreePair) -> list[Edit]:
    """Lists what was changed, added, removed, wrapped and moved, apart from what is unstable."""
    matching = trees.matching
    edits = [edit for base, pr in matching.differing for edit in _diff_node(trees, base, pr)]
    edits += [Edit("added", None, node) for node in matching.added if _is_steadily_on_one_side(trees, node)]
    edits += [Edit("removed", node, None) for node in matching.removed if _is_steadily_on_one_side(trees, node)]
    edits += [Edit("wrapped", None, node) for node in matching.wrapped if _is_steadily_on_one_side(trees, node)]
    edits += [Edit("unwrapped", node, None) for node in matching.unwrapped if _is_steadily_on_one_side(trees, node)]
    for node in matching.moved:
        twin = matching.partner[node]
        unstable = "order" in trees.unstable(node.parent) | trees.unstable(twin.parent) or "presence" in trees.unstable(
            node
        )
        # The order of the head's tags means nothing to a visitor.
        if not unstable and not all(one.parent and one.parent.tag == "head" for one in (node, twin)):
            edits.append(Edit("moved", twin, node))
    return edits


def _is_steadily_on_one_side(trees: TreePair, node: Node) -> bool:
    """Whether a node that one side lacks is always on its own side, and never on the other."""
    holder = next((above for above in node.lineage() if above in trees.matching.partner), None)
    other = trees.matching.partner[holder].unstable if holder else frozenset()
    return "presence" not in node.unstable and f"extra:{node.tag}" not in other and "presence" not in other


def _diff_node(trees: TreePair, base: Node, pr: Node) -> Iterator[Edit]:
    """Yields the edits to the tag, the text and the attributes of a node that both sides have."""
    unstable = base.unstable | pr.unstable
    if "presence" in unstable:
        return
    if base.tag != pr.tag:
        yield Edit("tag", base, pr, before=base.tag, after=pr.tag)
    if base.text != pr.text:
        yield from _diff_text(trees, base, pr)
    # The fields by which Next.js tells its server actions apart hold the build's ids.
    if base.attributes == pr.attributes or all(
        one.attributes.get("name", "").startswith("$ACTION_") for one in (base, pr)
    ):
        return
    for name in sorted(base.attributes.keys() | pr.attributes.keys()):
        before, after = base.attributes.get(name), pr.attributes.get(name)
        if before == after or f"attribute:{name}" in unstable or name in _HYDRATION.get(pr.tag, ()):
            continue
        if name == "class":
            lost, gained = _diff_classes(before or "", after or "", unstable)
            if lost or gained:
                yield Edit("class", base, pr, name, " ".join(lost), " ".join(gained))
        elif name == ":value" and (before, after) == (base.attributes.get("value", ""), pr.attributes.get("value", "")):
            # A field's live value follows its `value` attribute, and one edit is enough.
            continue
        elif name.lstrip(":") == "value" and _is_typed_in(pr) and before and after and before.split() == after.split():
            # In a field, spaces are data and not formatting.
            yield Edit("value", base, pr, "value", before.replace(" ", "␣"), after.replace(" ", "␣"))
        elif same_meaning(pr.tag, name, before, after) or (
            before and after and _differs_only_by_build(pr, name, before, after)
        ):
            continue
        elif before is None or after is None or not _is_same_value(trees, name, before, after):
            yield Edit("value" if name.startswith(":") else "attribute", base, pr, name.lstrip(":"), before, after)


def _diff_text(trees: TreePair, base: Node, pr: Node) -> Iterator[Edit]:
    values = find_changed_values(base, pr, trees.noise)
    if values:
        yield Edit("text", base, pr, "", without_layout(base.text), without_layout(pr.text), tuple(values))
    elif values is None and differs(base.text, pr.text, trees.noise):
        yield Edit("text", base, pr, before=base.text, after=pr.text)


def _is_typed_in(node: Node) -> bool:
    return node.tag == "input" and node.attributes.get("type", "text") in ("text", "search", "email", "tel", "url")


def _differs_only_by_build(node: Node, name: str, before: str, after: str) -> bool:
    """Whether an attribute differs only in the build's own id, or in those of its files and elements."""
    if BUILD_ID.search(node.attributes.get("name", "") if (node.tag, name) == ("meta", "content") else name):
        return same_but_for_hashes(before, after)
    if name in REFERENCES or (name in _VISITORS and node.tag not in ("link", "use", "image")):
        return False
    return same_files(without_react_ids(before), without_react_ids(after))


def _diff_classes(before: str, after: str, unstable: frozenset[str]) -> tuple[list[str], list[str]]:
    """Returns the classes that were lost and gained, without those that a build makes up."""
    old, new = ([unhashed_class(name) for name in names.split()] for names in (before, after))
    if any(name.startswith("sc-") or "-sc-" in name for name in old + new):
        # Beside its own class, styled-components writes one of five to seven random letters.
        old, new = (
            [name for name in names if not re.fullmatch(r"[A-Za-z]{5,7}", name) or _is_word(name)]
            for names in (old, new)
        )
    lost = [name for name in old if name not in new and f"class:{name}" not in unstable]
    gained = [name for name in new if name not in old and f"class:{name}" not in unstable]
    for name in lost[:]:
        if renamed := next((other for other in gained if same_but_for_hashes(name, other)), None):
            lost.remove(name)
            gained.remove(renamed)
    lost, gained = (
        [name for name in names if not GENERATED_CLASS.fullmatch(name) and not looks_random(name.lstrip("_"))]
        for names in (lost, gained)
    )
    return lost, gained


def _is_word(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z]*[aeiouy][a-z]*", name)) and not re.search(r"[^aeiouy]{4}|q[^u]", name)


def _is_same_value(trees: TreePair, name: str, before: str, after: str) -> bool:
    """Tells whether two values of an attribute mean the same, following those that refer to an id."""
    if name == "id":
        return _is_same_id(trees, before, after)
    old, new = _list_referred_ids(name, before), _list_referred_ids(name, after)
    if old and len(old) == len(new) and (name in REFERENCES or _FRAGMENT.sub("", before) == _FRAGMENT.sub("", after)):
        return all(_is_same_id(trees, a, b) and _lead_alike(trees, a, b) for a, b in zip(old, new, strict=True))
    return not differs(before, after, trees.noise)


def _lead_alike(trees: TreePair, before: str, after: str) -> bool:
    """Whether two ids lead to the same element, or both to none. One that varies cannot be followed."""
    if varies(before) or varies(after):
        return True
    base, pr = trees.base.tree.ids.get(before), trees.pr.tree.ids.get(after)
    return trees.matching.partner.get(base) is pr if base and pr else base is pr


def _is_same_id(trees: TreePair, before: str, after: str) -> bool:
    """Tells whether two ids are the same but for what a build or a counter made up."""
    if (
        without_react_ids(before) == without_react_ids(after)
        or not differs(before, after, trees.noise)
        or (has_hash(before + "/" + after) and same_but_for_hashes(before, after))
    ):
        return True
    if re.sub(r"\d+", "0", before) != re.sub(r"\d+", "0", after):
        return False
    # A counter made it, if its name says so or if what refers to it was renumbered too.
    return bool(COUNTED_ID.match(after)) or (
        _is_referred_to(trees.base.tree, before) and _is_referred_to(trees.pr.tree, after)
    )


def _is_referred_to(tree: Tree, name: str) -> bool:
    if tree.references is None:
        values = ((key, value) for node in tree.elements for key, value in node.attributes.items() if key != "href")
        tree.references = {target for key, value in values for target in _list_referred_ids(key, value)}
    return name in tree.references


def _list_referred_ids(name: str, value: str) -> list[str]:
    if name in REFERENCES:
        return value.split()
    return [whole or inner for whole, inner in _FRAGMENT.findall(value)] if "#" in value else []
