"""Finds the links that a pull request changes or adds, and judges what the servers answered for them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urljoin

from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.tree import Node, Tree
from behaviordiff.diff.keys import key_of
from behaviordiff.diff.noise.words import readable, varies
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import Result, capped
from behaviordiff.model.findings.evidence import RequestChange
from behaviordiff.model.findings.finding import Finding, Remark
from behaviordiff.model.links import CheckedLink, LinkChecks
from behaviordiff.model.sample import MISSING


@dataclass(frozen=True)
class EditedLink:
    """A link of the pull request's page that the base's page lacks, or has with another address."""

    node: Node
    label: str
    old: Node | None


def edited_links(pair: SamplePair) -> list[EditedLink]:
    """Lists the links that the pull request adds to a page, or points elsewhere."""
    if not pair.trees:
        return []
    tree, partner = pair.trees.pr.tree, pair.trees.matching.partner
    nodes = [edit.pr for edit in pair.edits if edit.pr and (edit.name == "href" or edit.rule == "wrapped")]
    nodes += [inner for edit in pair.edits if edit.pr and edit.rule == "added" for inner in tree.subtree(edit.pr)]
    links = []
    for node in filter(is_link, nodes):
        old = partner.get(node)
        links.append(EditedLink(node, names.label(tree, node), old if old and is_link(old) else None))
    return links


def link_targets(tree: Tree, page_url: str, app_url: str) -> Iterator[tuple[Node, str]]:
    """Each link with its whole URL. `app_url` is what a snapshot calls `{origin}`."""
    base = next((node.attributes.get("href", "") for node in tree.elements if node.tag == "base"), "")
    for node in filter(is_link, tree.elements):
        # A page may hold any text as an address.
        with suppress(ValueError):
            url = page_url
            for step in (base, node.attributes["href"]):
                url = urljoin(url, step.strip().replace("{origin}", app_url))
            yield node, url


def is_link(node: Node) -> bool:
    """Tells whether a link can be checked. One in a frame has no known base address, and a varying one no target."""
    if node.tag not in ("a", "area") or "href" not in node.attributes or varies(node.attributes["href"]):
        return False
    return all(above.tag != "iframe" for above in node.lineage())


def diff_links(checks: LinkChecks) -> Result:
    result = Result(capped([_finding(link) for link in checks.links if _broke(link)], "dead links"))
    for link in checks.links:
        if link.status is None:
            text = f"The {link.label} leads to {readable(link.url, 120)}, which gave no answer to check."
            result.notes.append(Remark(text=text))
    if checks.unchecked:
        result.notes.append(Remark(text=f"{checks.unchecked} more changed links were not checked."))
    return result


def _broke(link: CheckedLink) -> bool:
    """Tells whether a link newly fails. If it fails on base too, another server answers it in production."""
    if link.status is None or link.base_status is None or link.base_status >= 400:
        return False
    # A new page may need a backend that the run does not have.
    return link.status in MISSING or (link.status >= 500 and not link.is_new)


def _finding(link: CheckedLink) -> Finding:
    seen = RequestChange(
        endpoint=f"The {link.label} to {readable(link.url, 120)}",
        change="failed",
        before=None if link.is_new else str(link.base_status),
        after=str(link.status),
    )
    return Finding(
        category="dom",
        kind="regression",
        rule="dead-link",
        evidence=seen,
        key=key_of(seen),
        subjects=link.subjects,
        url=link.url,
    )
