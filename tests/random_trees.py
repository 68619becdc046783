"""Random trees, written as snapshots."""

import itertools
from dataclasses import dataclass, field
from xml.sax.saxutils import escape, quoteattr

from behaviordiff.model.sample import Snapshot

TAGS = ("div", "section", "p", "li", "span", "a")
_serial = itertools.count()


@dataclass(eq=False)
class Item:
    tag: str
    attributes: dict = field(default_factory=dict)
    children: list = field(default_factory=list)


def word():
    """One that no other node has."""
    return "".join("bakedlimou"[int(digit)] + "a" for digit in str(next(_serial)))


def grow(dice, size):
    root = Item("body", children=[word()])
    items = [root]
    for _ in range(size):
        item = Item(dice.choice(TAGS), {"class": dice.choice(("row", "cell", "note"))}, [word()])
        dice.choice(items[-30:]).children.append(item) if len(items) % 20 else root.children.append(item)
        items.append(item)
    return items


def snapshot(root):
    def write(item):
        if isinstance(item, str):
            return f"<t>{escape(item)}</t>"
        attributes = "".join(f"<a k={quoteattr(k)} v={quoteattr(v)}/>" for k, v in sorted(item.attributes.items()))
        return f'<e t="{item.tag}">{attributes}{"".join(map(write, item.children))}</e>'

    return Snapshot(xml=write(root))
