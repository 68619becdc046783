"""Keeps count of which changed lines have run."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import urlsplit

import numpy as np

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.placement import Placement, place_as_is, place_by_map, sources_of
from behaviordiff.changes.project import Project
from behaviordiff.changes.rendered import RenderedMarkup
from behaviordiff.changes.routes import is_route_of, route_of
from behaviordiff.changes.sourcemaps import SourceMap
from behaviordiff.changes.syntax.tokens import Code, Markup, Rule, Text
from behaviordiff.model.coverage import LineRange, Range

RuleState = Literal["applied", "other-media", "other-state", "loaded"]
"""A rule applies, or would under its media query, or would once something is hovered or opened, or is only there."""
MOST_RANGES = 30
MOST_FILES_WITH_IMPORTERS, MOST_IMPORTERS = 30, 5


@dataclass
class Seen:
    """What one look at a page, or at the server, showed of the changed files."""

    ran: dict[ChangedFile, set[int]] = field(default_factory=lambda: defaultdict(set))
    """Places in each file's `wanted`."""
    nearness: dict[ChangedFile, float] = field(default_factory=dict)
    """For each file that was there, about how much of it was in use, from 0 to 1."""
    around: dict[ChangedFile, float] = field(default_factory=dict)
    """The same for the files that import each, since a dialog is closed where the page around it runs."""
    rules: dict[Rule, RuleState] = field(default_factory=dict)

    def __ior__(self, other: "Seen") -> "Seen":
        for file, places in other.ran.items():
            self.ran[file] |= places
        for own, theirs in ((self.nearness, other.nearness), (self.around, other.around)):
            own |= {file: max(share, own.get(file, 0)) for file, share in theirs.items()}
        self.rules |= other.rules
        return self

    @property
    def lines(self) -> list[LineRange]:
        ranges: list[LineRange] = []
        for file, places in self.ran.items():
            for line in sorted({file.line_of(place) for place in places if place < len(file.changed)}):
                joins = bool(ranges) and (ranges[-1].path, ranges[-1].last) == (file.path, line - 1)
                ranges.append(LineRange(path=file.path, first=ranges.pop().first if joins else line, last=line))
        return ranges[:MOST_RANGES]


@dataclass
class LoadedScript:
    """A script that ran, with the changed files in it."""

    text: Text
    source_map: SourceMap | None
    placements: dict[ChangedFile, Placement]
    folded_in: list[ChangedFile]
    """Files of constants and re-exports that it imports. A bundler may leave no code of theirs."""
    importers: list[tuple[ChangedFile, Placement]] = field(default_factory=list)
    """For a changed file, where a file that imports it lies."""
    functions: set[tuple[int, int]] = field(default_factory=set)


class Tracker:
    """Judges what V8 and the pages show. What counts as run is added to `total` by whoever compares it."""

    def __init__(self, files: list[ChangedFile], project: Project) -> None:
        self.files, self.project = files, project
        self.total = Seen()
        """All that was seen while the sides were compared."""
        self.scripts: list[LoadedScript] = []
        self.has_maps = self.has_unmapped_bundles = self.sees_server = False
        self.built: Callable[[], set[str]] = set
        """Gives the files that the build's source maps name, which takes reading them all."""
        self.mismatched: set[ChangedFile] = set()
        """Files that a source map names, but with another text."""

    def left(self, file: ChangedFile, with_uses: bool = False) -> list[int]:
        ran = self.total.ran.get(file, ())
        places = [place for place in range(len(file.wanted if with_uses else file.changed)) if place not in ran]
        # A variable that no rule reads has no use to look for.
        proofs = ((place, file.wanted[place].proof) for place in places)
        return [
            at
            for at, proof in proofs
            if not (isinstance(proof, Rule) and proof.reads and proof not in self.total.rules)
        ]

    def is_of_the_app(self, file: ChangedFile) -> bool:
        """False for a file elsewhere in a monorepo that the app neither imports nor has loaded."""
        folder = self.project.app_folder
        if file.path.startswith(folder) or file in self.total.nearness:
            return True
        return any(path.startswith(folder) for path in self.project.distances(file.path))

    def is_left_out(self, file: ChangedFile) -> bool:
        """Whether the build's source maps show that it has none of this script."""
        as_is = re.search(r"(^|/)(public|static)/", file.path)
        if file.kind != "script" or file.only_declares or as_is or file in self.total.nearness:
            return False
        server_may_load = self.sees_server and len(self.project.distances(file.path)) > 1
        return not server_may_load and bool(built := self.built()) and file.path not in built

    def prerendered_for(self, url: str, prerendered: Seen) -> Seen:
        """Of what the build ran, that in the files which this page's route imports."""
        seen = Seen()
        for file, places in prerendered.ran.items():
            routes = (route_of(path, self.project) for path in self.project.distances(file.path))
            if any(route and is_route_of(route, url) for route in routes):
                seen.ran[file], seen.nearness[file] = set(places), prerendered.nearness[file]
        return seen

    @property
    def lines_left(self) -> int:
        return sum(len({file.line_of(place) for place in self.left(file)}) for file in self.files)

    @cached_property
    def rules(self) -> list[Rule]:
        """Those to look for on a page: the changed ones, and a few more that show whether their file is loaded."""
        tokens = (token for file in self.files for token in (*file.wanted, *file.sample_rules))
        rules = dict.fromkeys(one.proof for one in tokens if isinstance(one.proof, Rule))
        return [rule for rule in rules if rule.selectors or rule.reads]

    def load(self, url: str, source: str, source_map: SourceMap | None) -> LoadedScript:
        script = LoadedScript(Text(source), source_map, {}, [])
        for file in self.files:
            if not file.has_code:
                continue
            for importer in self._importers(file) if source_map else ():
                if source_map and (found := place_by_map(importer, script.text, source_map)):
                    script.importers.append((file, found))
            placement = source_map and place_by_map(file, script.text, source_map)
            if placement := placement or place_as_is(file, url, script.text):
                script.placements[file] = placement
            elif source_map and file.only_declares:
                near = (path for path, distance in self.project.distances(file.path).items() if distance <= 1)
                script.folded_in += [file] * any(sources_of(path, source_map) for path in near)
            elif source_map and sources_of(file.path, source_map):
                self.mismatched.add(file)
        name = PurePosixPath(urlsplit(url).path).name
        self.has_maps |= source_map is not None
        if not source_map and re.search(r"\.[cm]?js$", name) and not script.placements:
            self.has_unmapped_bundles |= not self.project.has_script(name, source)
        self.scripts.append(script)
        return script

    def in_script(self, script: LoadedScript, functions: list[list[Range]]) -> Seen:
        seen = Seen()
        for file in script.folded_in if any(ranges[0][2] for ranges in functions) else ():
            seen.ran[file], seen.nearness[file] = set(range(len(file.changed))), 1
        if not script.placements and not script.importers:
            return seen
        # V8 leaves out a function that was not called when the one around it was not called either, only resumed.
        reported = {ranges[0][:2] for ranges in functions}
        ranges = [(*span, 0) for span in script.functions - reported] + [one for own in functions for one in own]
        script.functions |= reported
        for file, placement in script.importers:
            seen.around[file] = max(seen.around.get(file, 0), float(np.mean(placement.ran(ranges))))
        for file, placement in script.placements.items():
            ran = placement.ran(ranges)
            seen.nearness[file] = float(np.mean(ran))
            for place, token in enumerate(file.wanted if ran.any() else ()):
                if isinstance(token.proof, Code):
                    points = placement.points_of(token)
                    if ran[points].any() or (token.proof.at_top and points.start == points.stop):
                        seen.ran[file].add(place)
        return seen

    def in_lines(self, ran: Mapping[str, list[int]]) -> Seen:
        """For Python, which reports whole lines of each file."""
        seen = Seen()
        for file in self.files:
            if starts := {
                file.text.starts[line - 1] for line in ran.get(file.path, ()) if 0 < line <= len(file.text.starts)
            }:
                proofs = enumerate(token.proof for token in file.changed)
                seen.ran[file] = {at for at, proof in proofs if isinstance(proof, Code) and proof.spans[0][0] in starts}
                seen.nearness[file] = 1
        return seen

    def on_page(self, url: str, xml: str, rules: Mapping[Rule, RuleState], requested: Iterable[str]) -> Seen:
        """`xml` is the page's snapshot, so that only what is compared counts."""
        seen = Seen(rules=dict(rules))
        names = [PurePosixPath(urlsplit(address).path) for address in requested]
        page = Text(" ".join(html.unescape(xml).split())).value if self._looks_for_text else ""
        for file in self.files:
            if file.kind == "asset" and any(_is_named_after(name, PurePosixPath(file.path)) for name in names):
                seen.nearness[file] = 1
            if file in self._markup and (found := self._markup[file].on(url, page)):
                seen.nearness[file], seen.ran[file] = found
            for place, use in enumerate(file.wanted[len(file.changed) :], len(file.changed)):
                seen.ran[file] |= {place} if isinstance(use.proof, Markup) and use.proof.texts[0] in page else set()
            proofs = (one.proof for one in (*file.wanted, *file.sample_rules) if isinstance(one.proof, Rule))
            if states := [rules[proof] for proof in proofs if proof in rules]:
                seen.nearness[file] = max(0.7 if state == "other-state" else 0.1 for state in states)
                for place, token in enumerate(file.wanted):
                    if isinstance(rule := token.proof, Rule):
                        applied = rules.get(rule) == "applied" if rule.selectors or rule.reads else "applied" in states
                        seen.ran[file] |= {place} if applied else set()
        return seen

    def _importers(self, file: ChangedFile) -> list[ChangedFile]:
        """Bounded, since each costs time at every step."""
        if len(self.files) > MOST_FILES_WITH_IMPORTERS:
            return []
        paths = [path for path, distance in self.project.distances(file.path).items() if distance == 1][:MOST_IMPORTERS]
        return [ChangedFile(path, "script", Text(self.project.sources[path].replace("\r\n", "\n"))) for path in paths]

    @cached_property
    def _looks_for_text(self) -> bool:
        return any(isinstance(token.proof, Markup) for file in self.files for token in file.wanted)

    @cached_property
    def _markup(self) -> dict[ChangedFile, RenderedMarkup]:
        files = (file for file in self.files if any(isinstance(token.proof, Markup) for token in file.changed))
        return {file: RenderedMarkup(file, self.project) for file in files}


def _is_named_after(served: PurePosixPath, file: PurePosixPath) -> bool:
    """A bundler adds a hash to an asset's name. A file that is served as it is keeps its folders too."""
    if served.name == file.name or re.search(r"(^|/)(public|static)/", str(file)):
        return f"/{file}".endswith(str(served)) or str(served).endswith(re.sub(r".*(public|static)/", "/", f"/{file}"))
    return served.suffix == file.suffix and bool(
        re.fullmatch(rf"{re.escape(file.stem)}([.-][\w-]{{6,}})?", served.stem)
    )
