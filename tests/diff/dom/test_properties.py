"""Seeded properties that every differ must have."""

import random

import pytest
from random_trees import TAGS, Item, grow, snapshot, word

from behaviordiff.config.settings import Thresholds
from behaviordiff.diff.dom.edits import find_edits
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.pair import DiffContext
from behaviordiff.diff.view import diff_view
from behaviordiff.model.sample import Exchange, Message, Sample, Violation

SETTING = DiffContext(Thresholds(), BuildNoise(), pictures={}.__getitem__)


def random_sample(dice, tree):
    return Sample(
        snapshot=tree,
        messages=[Message(level="error", text=text) for text in dice.sample(("no ink", "no paper", "jam", "late"), 2)],
        requests=[Exchange(url=url, status=dice.choice((200, 500))) for url in ("/ink", "/paper", "/glue")]
        + [Exchange(url="/app.js", type="script", status=200, raw_bytes=dice.choice((10_000, 20_000)))],
        violations=[Violation(rule="label", impact="minor", help="", element=dice.randrange(10)) for _ in range(2)],
    )


def findings(base, pr):
    return diff_view(base, pr, "small", SETTING).findings


@pytest.mark.parametrize("seed", range(30))
def test_captures_against_themselves_have_no_findings(seed):
    dice = random.Random(seed)
    samples = [random_sample(dice, snapshot(grow(dice, 15)[0])) for _ in range(dice.randint(1, 3))]
    assert findings(samples, samples) == []


@pytest.mark.parametrize("seed", range(30))
def test_swapping_the_sides_swaps_new_and_resolved(seed):
    dice = random.Random(seed)
    tree = snapshot(grow(dice, 15)[0])
    base, pr = [random_sample(dice, tree)] * 2, [random_sample(dice, tree)] * 2

    def listed(found, kind):
        return sorted((one.category, one.url or "", one.subjects, one.count) for one in found if one.kind == kind)

    forward, backward = findings(base, pr), findings(pr, base)
    assert forward
    assert listed(forward, "regression") == listed(backward, "improvement")
    assert listed(forward, "improvement") == listed(backward, "regression")


def edit(dice, items, rule):
    """Make one edit, and return the text by which its node is known."""
    parent = dice.choice([item for item in items if len(item.children) > 1])
    place = dice.randrange(1, len(parent.children))
    item = parent.children[place]
    if rule == "text":
        item.children[0] = word()
    elif rule == "attribute":
        item.attributes["title"] = word()
    elif rule == "added":
        parent.children.insert(place, item := Item(dice.choice(TAGS), children=[word()]))
    elif rule == "removed":
        del parent.children[place]
    elif rule == "wrapped":
        parent.children[place] = Item("div", children=[item])
    else:
        inside = snapshot(item).xml
        targets = [other for other in items if other is not parent and other.children[0] + "<" not in inside]
        dice.choice(targets or [parent]).children.insert(1, parent.children.pop(place))
    return item.children[0]


@pytest.mark.parametrize("rule", ["text", "attribute", "added", "removed", "wrapped", "moved"])
def test_one_random_edit_is_found_as_that_edit(rule):
    for seed in range(150):
        dice = random.Random(seed)
        items = grow(dice, dice.randint(25, 60))
        before = snapshot(items[0])
        text = edit(dice, items, rule)
        trees = TreePair.of([before], [snapshot(items[0])], BuildNoise())
        edits = find_edits(trees)
        assert [one.rule for one in edits] == [rule], seed
        assert next(node.text for node in edits[0].tree(trees).subtree(edits[0].node) if node.text) == text, seed


def test_a_reference_whose_counter_slips_in_one_capture_is_no_change():
    def sample(menu, other):
        button = Item("button", {"aria-controls": f"radix-:r{menu}:"}, ["Menu"])
        return Sample(
            snapshot=snapshot(Item("body", children=[button, Item("p", {"id": f"radix-:r{other}:"}, ["Hi"])]))
        )

    assert findings([sample("7", "a")] * 3, [sample("a", "d"), *[sample("7", "a")] * 2]) == []
