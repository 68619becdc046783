"""Completes the evidence that takes every page to know: the place of a repeated change, and links to a lost page."""

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from behaviordiff.analysis.causes.links import Identity, identity
from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.tree import Node, Tree
from behaviordiff.diff.network.links import link_targets
from behaviordiff.diff.noise.words import readable
from behaviordiff.diff.page import usable
from behaviordiff.diff.titles import describe, describe_link, describe_place
from behaviordiff.model.findings.evidence import Evidence, PageChange, PageLink, at_place, place_in, shared_place
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.run import Run

Address = tuple[str, str, str, str]
"""A URL's host, path, query and route."""
MAX_LISTED = 10


def with_shared_places(findings: list[Finding]) -> list[Finding]:
    """Cuts the place of a change that several pages have down to what they share, since it is one entry."""
    repeats: dict[Identity, list[Finding]] = defaultdict(list)
    for finding in findings:
        repeats[identity(finding)].append(finding)
    widened = {}
    for group in repeats.values():
        places = [place_in(finding.evidence) for finding in group]
        shared = shared_place(places)
        lines = [describe_place(f"{one.page}:", place) for one, place in zip(group, places, strict=True) if place]
        for finding in group:
            if finding.evidence and any(place != shared for place in places):
                widened[finding.id] = _with_evidence(finding, at_place(finding.evidence, shared), lines)
    return [widened.get(finding.id, finding) for finding in findings]


def with_links_to_lost_pages(findings: list[Finding], folder: RunFolder, run: Run) -> list[Finding]:
    """Gives each page that is gone the links that still lead to it from the pull request's pages."""
    lost = {one.id: seen for one in findings if isinstance(seen := one.evidence, PageChange) and seen.change == "gone"}
    if not lost:
        return findings
    links: dict[Address, dict[str, PageLink]] = defaultdict(dict)
    for address, link in _list_links(folder, run):
        links[address].setdefault(link.page, link)
    for id_, seen in lost.items():
        own = links[_address(_absolute(seen.url, run))]
        lost[id_] = seen.model_copy(update={"links": tuple(own.values())})

    def completed(finding: Finding) -> Finding:
        seen = lost[finding.id]
        lines = [describe_link(link) for link in seen.links] if len(seen.links) > 1 else []
        # Pages that are gone alike are one entry, whose title is that of the first.
        others = [describe(other) for id_, other in lost.items() if id_ != finding.id and other.problem == seen.problem]
        return _with_evidence(finding, seen, lines + others)

    return [completed(finding) if finding.id in lost else finding for finding in findings]


def _with_evidence(finding: Finding, seen: Evidence, lines: list[str]) -> Finding:
    """Returns a finding with other evidence, its new title, and these lines added to its details."""
    lines = list(dict.fromkeys(lines))
    more = [f"and {len(lines) - MAX_LISTED} more"] if len(lines) > MAX_LISTED else []
    details = [*finding.details, *lines[:MAX_LISTED], *more]
    return finding.model_copy(update={"evidence": seen, "title": describe(seen), "details": details})


def _list_links(folder: RunFolder, run: Run) -> Iterator[tuple[Address, PageLink]]:
    """Yields the links of each page that loads on the pull request, the visible ones first."""
    for page in run.pages:
        for viewport in run.viewports_of(page):
            sample = next(iter(usable(folder.samples(folder.place("pr", page.name, viewport.name)))), None)
            if not sample or not sample.snapshot:
                continue
            tree = Tree(sample.snapshot)
            targets = link_targets(tree, _absolute(sample.url, run), _absolute("", run))
            for node, url in sorted(targets, key=lambda target: not target[0].shown):
                yield _address(url), PageLink(page=page.name, text=_text(tree, node))


def _text(tree: Tree, link: Node) -> str:
    given = (node.attributes.get(name) for node in tree.subtree(link, 20) for name in ("aria-label", "alt", "title"))
    return readable(names.text_of(tree, link) or next(filter(None, given), ""), 50)


def _absolute(url: str, run: Run) -> str:
    """A stored URL lacks the origin, and the path under which a side given as a URL lives."""
    given = run.pr.label.startswith(("http://", "https://"))
    prefix = urlsplit(run.pr.label).path.rstrip("/") if given else ""
    return url if urlsplit(url).scheme else run.pr.origin + prefix + url


def _address(url: str) -> Address:
    """A fragment counts where it is a route."""
    parts = urlsplit(url)
    route = parts.fragment if parts.fragment.startswith(("/", "!/")) else ""
    return parts.netloc, unquote(parts.path) or "/", unquote(parts.query), route
