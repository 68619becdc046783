"""A visible change, before it becomes a finding."""

from dataclasses import dataclass

from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.tree import Box, Node, Tree
from behaviordiff.model.finding import Finding, Kind, Region, Shots
from behaviordiff.model.record import Side

MOST_REGIONS = 30


@dataclass
class VisualChange:
    rule: str
    title: str
    side: Side
    nodes: list[Node]
    boxes: list[Box]
    kind: Kind = "change"
    key: str = ""
    before: str | None = None
    after: str | None = None

    def finding(self, tree: Tree, shots: Shots) -> Finding:
        twins = [box for node in self.nodes[:MOST_REGIONS] if node.twin and node.twin.shown and (box := node.twin.seen)]
        elements = list(dict.fromkeys(node.element for node in self.nodes))
        return Finding(
            category="visual",
            kind=self.kind,
            rule=self.rule,
            title=self.title,
            key=self.key or self.title,
            subjects=names.subjects(self.nodes),
            element=names.describe(tree, self.nodes[0]),
            before=self.before,
            after=self.after,
            count=len(elements),
            details=names.listing(tree, elements) if len(elements) > 1 else [],
            regions=_regions(self.boxes, self.side, shots.viewport),
            counterparts=_regions(twins, "base" if self.side == "pr" else "pr", shots.viewport),
            shots=[shots],
        )


def _regions(boxes: list[Box], side: Side, viewport: str) -> list[Region]:
    regions = []
    for box in boxes[:MOST_REGIONS]:
        x, y = max(0, round(box.x)), max(0, round(box.y))
        width, height = round(box.right) - x, round(box.bottom) - y
        if width > 0 and height > 0:
            regions.append(Region(viewport=viewport, side=side, x=x, y=y, width=width, height=height))
    return regions
