"""Finds which node of one tree is which node of another."""

import bisect
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Set
from dataclasses import dataclass, field

from rapidfuzz.distance import Indel

from behaviordiff.diff.dom.tree import TEXT, Node, Tree

MAX_CANDIDATES = 10_000
"""Above this many possible pairs among siblings, they are paired by position and not by likeness."""
Pairs = dict[Node, Node]


@dataclass
class Matching:
    """The pairs of nodes in two trees, and the nodes that were added, removed or moved."""

    partner: Pairs = field(default_factory=dict)
    """In both directions."""
    differing: list[tuple[Node, Node]] = field(default_factory=list)
    """The pairs whose subtrees are not identical."""
    removed: list[Node] = field(default_factory=list)
    added: list[Node] = field(default_factory=list)
    moved: list[Node] = field(default_factory=list)
    """Nodes of the second tree."""
    unwrapped: list[Node] = field(default_factory=list)
    """Elements that only the first tree has, but whose content both have."""
    wrapped: list[Node] = field(default_factory=list)


def match(old: Tree, new: Tree) -> Matching:
    return _Matcher(old, new).run()


class _Matcher:
    """The state of a matching while it is built."""

    def __init__(self, old: Tree, new: Tree) -> None:
        self.old, self.new = old, new
        self.found = Matching()
        self._words: dict[Node, set[str]] = {}

    def run(self) -> Matching:
        """Pairs the trees from the root down, and then pairs what is left by its content, as moves."""
        found = self.found
        self._pair_subtrees([(self.old.root, self.new.root)])
        far: Pairs = {}
        _pair_by(lambda node: node.content if node.has_text else None, found.removed, found.added, far)
        taken = set(far.values())
        found.removed = [node for node in found.removed if node not in far]
        found.added = [node for node in found.added if node not in taken]
        found.moved += far.values()
        self._pair_subtrees(list(far.items()))
        for nodes in (found.removed, found.added, found.moved, found.wrapped, found.unwrapped):
            nodes.sort(key=lambda node: node.place)
        found.differing.sort(key=lambda pair: pair[1].place)
        return found

    def _pair_subtrees(self, pending: list[tuple[Node, Node]]) -> None:
        """Records these pairs, and goes on to pair their children."""
        partner = self.found.partner
        while pending:
            old, new = pending.pop()
            if old.exact == new.exact:
                olds, news = self.old.subtree(old), self.new.subtree(new)
                partner.update(zip(olds, news, strict=True))
                partner.update(zip(news, olds, strict=True))
            else:
                partner[old], partner[new] = new, old
                self.found.differing.append((old, new))
                if old.children or new.children:
                    pending += self._pair_children(old.children, new.children).items()

    def _pair_children(self, olds: list[Node], news: list[Node]) -> Pairs:
        """Pairs two lists of siblings, looking through wrappers, and records what is left over or has moved."""
        if len(olds) == len(news) == 1 and olds[0].tag == news[0].tag == TEXT:
            return {olds[0]: news[0]}
        while True:
            pairs = _pair_equal(olds, news)
            loose_old, loose_new = _list_unpaired(olds, news, pairs)
            wrapped = self._find_wrappers(loose_new, self.new, loose_old, self.old)
            unwrapped = [] if wrapped else self._find_wrappers(loose_old, self.old, loose_new, self.new)
            if not wrapped and not unwrapped:
                break
            self.found.wrapped += wrapped
            self.found.unwrapped += unwrapped
            olds, news = _replace_by_children(olds, set(unwrapped)), _replace_by_children(news, set(wrapped))
        if loose_old and loose_new:
            self._pair_alike(olds, news, pairs)
            loose_old, loose_new = _list_unpaired(olds, news, pairs)
        self.found.removed += loose_old
        self.found.added += loose_new
        still = _find_unmoved(olds, pairs)
        self.found.moved += [new for old, new in pairs.items() if old not in still]
        return pairs

    def _find_wrappers(self, candidates: list[Node], tree: Tree, others: list[Node], other_tree: Tree) -> list[Node]:
        """Returns the candidates that hold what the other tree has in their place."""
        if not others or len(candidates) * len(others) > MAX_CANDIDATES * 100:
            return []
        by_content = {other.content: other for other in others if other.has_text}
        by_content |= {other.exact: other for other in others if other.attributes or other.children}
        by_signature = defaultdict(list)
        for other in others:
            by_signature[_signature(other)].append(other)
        wrappers = []
        for candidate in candidates:
            held = set()
            moved = candidate.exact in other_tree.digests
            level = candidate.children
            for _ in range(3):
                for inner in level:
                    if same := by_content.get(inner.exact) or by_content.get(inner.content):
                        held.add(same)
                    elif inner.size > 2 and _signature(inner) != _signature(candidate) and not moved:
                        twins = by_signature.get(_signature(inner), [])[:3]
                        held.update(twin for twin in twins if self._score_likeness(inner, tree, twin, other_tree) > 0.7)
                level = level[0].children if len(level) == 1 else []
            # An element that looks the same and has some of the same children is the candidate itself.
            rivals, own = by_signature.get(_signature(candidate), []), {child.exact for child in candidate.children}
            itself = any(child.exact in own for rival in rivals[:20] for child in rival.children[:20])
            if held and held.issuperset(rivals) and not itself:
                wrappers.append(candidate)
        return wrappers

    def _pair_alike(self, olds: list[Node], news: list[Node], pairs: Pairs) -> None:
        """Adds to `pairs` the unpaired siblings that are most alike in text, attributes and position."""
        still = _find_unmoved(olds, pairs)
        gap = _count_anchors_before(olds, still) | _count_anchors_before(news, {pairs[old] for old in still})
        loose_old, loose_new = _list_unpaired(olds, news, pairs)
        if len(loose_old) * len(loose_new) > MAX_CANDIDATES:
            _pair_by(lambda node: (gap[node], node.tag), loose_old, loose_new, pairs)
            return
        scored = []
        for rank, old in enumerate(loose_old):
            for other_rank, new in enumerate(loose_new):
                near, text = gap[old] == gap[new], self._score_likeness(old, self.old, new, self.new)
                if old.tag == new.tag:
                    kept = _score_overlap(
                        *({child.exact for child in node.children[:50]} or {node.exact} for node in (old, new))
                    )
                    score = 2 * (text + kept) + _score_overlap(_marks(old), _marks(new)) + near
                    score *= near or text >= 0.6 or kept >= 0.5
                else:
                    score = text / 2 if near and text >= 0.8 and TEXT not in (old.tag, new.tag) else 0
                if score:
                    scored.append((-score, abs(rank - other_rank), rank, other_rank))
        taken: set[Node] = set()
        for score, _, rank, other_rank in sorted(scored):
            old, new = loose_old[rank], loose_new[other_rank]
            # Two large elements that share nothing but a tag are a removal and an addition, not a hundred edits.
            unrelated = -score == 1 and max(old.size, new.size) > 6 and min(old.size, new.size) > 1
            if old not in pairs and new not in taken and not unrelated:
                pairs[old] = new
                taken.add(new)

    def _score_likeness(self, first: Node, first_tree: Tree, second: Node, second_tree: Tree) -> float:
        """Returns the share of words that two subtrees have in common."""
        for node, tree in ((first, first_tree), (second, second_tree)):
            if node not in self._words:
                self._words[node] = {word for inner in tree.subtree(node, 400) for word in inner.text.split()}
        return _score_overlap(self._words[first], self._words[second]) if first.has_text or second.has_text else 0


def _pair_equal(olds: list[Node], news: list[Node]) -> Pairs:
    """Pairs the siblings that are identical, have the same content or have the same id."""
    # Equal ends come first. That is quick, and among identical siblings it keeps an edit in its place.
    shorter = min(len(olds), len(news))
    head = next((i for i in range(shorter) if olds[i].exact != news[i].exact), shorter)
    tail = next((i for i in range(shorter - head) if olds[~i].exact != news[~i].exact), shorter - head)
    pairs = dict(zip(olds[:head] + olds[len(olds) - tail :], news[:head] + news[len(news) - tail :], strict=True))
    olds, news = olds[head : len(olds) - tail], news[head : len(news) - tail]
    if not olds or not news:
        return pairs
    numbers: dict[int, int] = {}
    old_keys, new_keys = ([numbers.setdefault(node.exact, len(numbers)) for node in nodes] for nodes in (olds, news))
    for block in Indel.opcodes(old_keys, new_keys).as_matching_blocks():
        pairs.update(zip(olds[block.a : block.a + block.size], news[block.b : block.b + block.size], strict=True))
    _pair_by(lambda node: node.exact, *_list_unpaired(olds, news, pairs), pairs)
    _pair_by(lambda node: node.content if node.has_text else None, *_list_unpaired(olds, news, pairs), pairs)
    _pair_by(_identity, *_list_unpaired(olds, news, pairs), pairs)
    return pairs


def _pair_by(key: Callable[[Node], Hashable | None], olds: list[Node], news: list[Node], pairs: Pairs) -> None:
    """Adds to `pairs` the nodes with equal keys, in their order. A key of None pairs with nothing."""
    waiting: dict[Hashable, deque[Node]] = defaultdict(deque)
    for new in news:
        waiting[key(new)].append(new)
    for old in olds:
        if (value := key(old)) is not None and waiting[value]:
            pairs[old] = waiting[value].popleft()


def _list_unpaired(olds: list[Node], news: list[Node], pairs: Pairs) -> tuple[list[Node], list[Node]]:
    taken = set(pairs.values())
    return [old for old in olds if old not in pairs], [new for new in news if new not in taken]


def _find_unmoved(olds: list[Node], pairs: Pairs) -> set[Node]:
    """Returns the most paired nodes that kept their order. The others moved."""
    ends: list[int] = []
    last: list[Node] = []
    before: dict[Node, Node | None] = {}
    for old in olds:
        if new := pairs.get(old):
            length = bisect.bisect(ends, new.place)
            ends[length : length + 1], last[length : length + 1] = [new.place], [old]
            before[old] = last[length - 1] if length else None
    still = set()
    node = last[-1] if last else None
    while node:
        still.add(node)
        node = before[node]
    return still


def _count_anchors_before(nodes: list[Node], anchors: set[Node]) -> dict[Node, int]:
    """Maps each node to the number of anchors up to it, which names the gap that it lies in."""
    gaps, passed = {}, 0
    for node in nodes:
        passed += node in anchors
        gaps[node] = passed
    return gaps


def _replace_by_children(nodes: list[Node], wrappers: set[Node]) -> list[Node]:
    return [inner for node in nodes for inner in (node.children if node in wrappers else [node])]


def _identity(node: Node) -> Hashable | None:
    if node.tag in ("head", "body", "title"):
        return node.tag
    attributes = node.attributes
    name = attributes.get("id") or (node.tag == "meta" and (attributes.get("name") or attributes.get("property")))
    return (node.tag, name) if name else None


def _signature(node: Node) -> tuple[str, str | None, str | None]:
    return node.tag, node.attributes.get("id"), node.attributes.get("class")


def _marks(node: Node) -> set[str]:
    others = {f"{name}={value}" for name, value in node.attributes.items() if name != "class"}
    return others | set(node.attributes.get("class", "").split()) | {child.tag for child in node.children[:20]}


def _score_overlap(first: Set[object], second: Set[object]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1
