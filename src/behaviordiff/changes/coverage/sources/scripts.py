"""Counts JavaScript by V8's block coverage, less what exceptions skipped. Defaults and table entries need a probe."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import numpy as np

from behaviordiff.changes.coverage.placement import Placement, place_by_map, place_in, sources_of
from behaviordiff.changes.coverage.probes import Probes, plan_probes
from behaviordiff.changes.coverage.sources.interface import CoverageSource, Seen
from behaviordiff.changes.coverage.throws import Skip, find_skips
from behaviordiff.changes.coverage.v8 import ScriptCoverage
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.project import Project
from behaviordiff.changes.sourcemaps import Numbers, SourceMap
from behaviordiff.changes.syntax.tokens import Code, Text

MAX_FILES_WITH_IMPORTERS, MAX_IMPORTERS = 30, 5
"""Each importer that is followed costs time at every step."""
_DOUBTS = {
    "flood": "So many exceptions were thrown that what they skipped could not be told from what ran.",
    "skipped": "An exception was thrown before these lines each time that their block was entered.",
    "default": "The code around this default value ran, but nothing was seen to leave the value out.",
    "entry": "The table was made, but nothing was seen to read this entry.",
    "blurred": "The build's source map is too coarse here to tell whether these lines ran.",
    "unmeasured": "It cannot be measured whether this default value or this entry of a table was used.",
}
"""Why a piece does not count, though V8 counted its block."""


@dataclass
class LoadedScript:
    """A script that ran, with the changed files in it."""

    url: str
    text: Text
    source_map: SourceMap | None
    placements: dict[ChangedFile, Placement] = field(default_factory=dict)
    folded_in: list[ChangedFile] = field(default_factory=list)
    """Files of constants and re-exports that it imports. A bundler may leave no code of theirs."""
    importers: list[tuple[ChangedFile, Placement]] = field(default_factory=list)
    """For a changed file, where a file that imports it lies."""
    functions: set[tuple[int, int]] = field(default_factory=set)
    """The spans of those that V8 has reported so far."""
    probes: Probes = field(default_factory=Probes)


class V8Counts(CoverageSource[tuple[LoadedScript, ScriptCoverage]]):
    """For any V8: a page, a Node server, a build that prerenders, a function worker. `load` each script once."""

    def __init__(self, files: list[ChangedFile], project: Project) -> None:
        super().__init__(files, project)
        self.scripts: list[LoadedScript] = []
        self._has_unmapped_bundles = False
        self.mismatched: set[ChangedFile] = set()
        """Files that a source map names, but with another text."""
        self.too_costly: set[str] = set()
        """The addresses of huge scripts, beside which counting was given up."""
        self._doubts: dict[tuple[ChangedFile, int], str] = {}
        self._probed: dict[str, set[tuple[ChangedFile, int]]] = defaultdict(set)
        """By a probe's id, the files and places that it proves."""

    @property
    def lacks_source_maps(self) -> bool:
        return self._has_unmapped_bundles and not any(script.source_map for script in self.scripts)

    @property
    def is_reliable(self) -> bool:
        """Whether a piece that was not counted can be taken not to have run."""
        return not (self.lacks_source_maps or self.mismatched or self.too_costly or self._doubts)

    def list_blurred(self, file: ChangedFile) -> set[int]:
        """Lists the places of which no count will ever tell that they ran."""
        return {place for (own, place), doubt in self._doubts.items() if own is file and doubt == "blurred"}

    def load(self, url: str, source: str, source_map: SourceMap | None) -> LoadedScript:
        """Finds the changed files in a script, and plans its probes."""
        script = LoadedScript(url, Text(source), source_map)
        for file in self.files:
            if file.has_script_code:
                self._place(file, url, script)
        name = PurePosixPath(urlsplit(url).path).name
        if not source_map and re.search(r"\.[cm]?js$", name) and not script.placements:
            self._has_unmapped_bundles |= not self.project.has_script(name, source)
        script.probes = plan_probes(source, script.placements)
        for file, placement in script.placements.items():
            for place, proof in file.lazy_code.items():
                for offset in script.probes.ids.keys() & placement.find_offsets(proof):
                    self._probed[script.probes.ids[offset]].add((file, place))
        self.scripts.append(script)
        return script

    def read(self, evidence: tuple[LoadedScript, ScriptCoverage]) -> Seen:
        script, coverage = evidence
        seen = Seen()
        # An entry may be read while no code of its own script runs, so any script brings all the hits.
        for hit in coverage.events.hits:
            for file, place in self._probed.get(hit, ()):
                seen.ran[file].add(place)
        if any(count for (_, _, count), *_ in coverage.functions):
            for file in script.folded_in:
                seen.nearness[file] = 1
                seen.ran[file] |= set(range(len(file.changed))) - file.lazy_code.keys()
                self._doubts |= {(file, place): "unmeasured" for place in file.lazy_code}
        if not script.placements and not script.importers:
            return seen
        # V8 leaves out a function that was not called when the one around it was not called either, only resumed.
        reported = {ranges[0][:2] for ranges in coverage.functions}
        unreported = [(*span, 0) for span in script.functions - reported]
        ranges = np.array(unreported + [one for own in coverage.functions for one in own], np.int64).reshape(-1, 3)
        ranges = ranges[np.argsort(ranges[:, 0] - ranges[:, 1], kind="stable")]
        script.functions |= reported
        for file, placement in script.importers:
            share = float(placement.find_ran(placement.find_blocks(ranges)).mean())
            seen.around[file] = max(seen.around.get(file, 0), share)
        for file, placement in script.placements.items():
            blocks = placement.find_blocks(ranges)
            seen.nearness[file] = float(placement.find_ran(blocks).mean())
            if seen.nearness[file]:
                seen.ran[file].update(self._find_proven_places(file, script, coverage, blocks))
        return seen

    def explain(self, file: ChangedFile, left: list[int], total: Seen) -> Iterator[str]:
        doubts = {self._doubts.get((file, place)) for place in file.proofs(Code, left)}
        yield from (reason for doubt, reason in _DOUBTS.items() if doubt in doubts)
        if None in doubts and len(doubts) > 1:
            yield "Nothing reached the other lines."
        if doubts and self.too_costly:
            name = min(self.too_costly).partition("?")[0].rpartition("/")[2][:100]
            yield f"The script {name} is so large that counting what ran was given up on the pages that load it."

    def _place(self, file: ChangedFile, url: str, script: LoadedScript) -> None:
        """Notes in the script where the file and its importers lie."""
        source_map = script.source_map
        if placement := place_in(file, url, script.text, source_map):
            script.placements[file] = placement
        if not source_map:
            return
        for importer in self._importers.get(file, ()):
            if found := place_by_map(importer, script.text, source_map):
                script.importers.append((file, found))
        if not placement and file.only_declares:
            if any(sources_of(path, source_map) for path in (file.path, *self.project.list_importers(file.path))):
                script.folded_in.append(file)
        elif not placement and sources_of(file.path, source_map):
            self.mismatched.add(file)

    def _find_proven_places(
        self, file: ChangedFile, script: LoadedScript, coverage: ScriptCoverage, blocks: Numbers
    ) -> Iterator[int]:
        """Yields the places that ran, and notes a doubt for each other one whose block was entered."""
        placement, probes = script.placements[file], script.probes
        entered = placement.find_ran(blocks)
        ran = placement.find_ran(blocks, _count_skips(placement, blocks, coverage).items())
        for place, proof in file.proofs(Code).items():
            if placement.is_blurred_at(proof):
                self._doubts[file, place] = "blurred"
                continue
            pairs = placement.find_pairs(proof)
            is_folded = proof.at_top and pairs.start == pairs.stop
            if not is_folded and not entered[pairs].any():
                continue
            offsets = placement.generated[pairs][ran[pairs]].tolist()
            if coverage.events.too_many_throws:
                self._doubts[file, place] = "flood"
            elif not is_folded and not offsets:
                self._doubts[file, place] = "skipped"
            elif place in file.lazy_code and probes.counted.isdisjoint(offsets):
                self._doubts[file, place] = "unmeasured" if probes.ids.keys().isdisjoint(offsets) else proof.lazy
            else:
                yield place

    @cached_property
    def _importers(self) -> dict[ChangedFile, list[ChangedFile]]:
        def read_importer(path: str) -> ChangedFile:
            return ChangedFile(path, "script", Text(self.project.sources[path].replace("\r\n", "\n")))

        files = self.files if len(self.files) <= MAX_FILES_WITH_IMPORTERS else []
        return {one: [*map(read_importer, self.project.list_importers(one.path)[:MAX_IMPORTERS])] for one in files}


def _count_skips(placement: Placement, blocks: Numbers, coverage: ScriptCoverage) -> Counter[Skip]:
    @cache
    def precedes_own_code(offset: int) -> bool:
        return bool(((blocks[:, 0] <= offset) & (offset < placement.generated) & (blocks[:, 2] > 0)).any())

    skips: Counter[Skip] = Counter()
    for throw, times in Counter(coverage.events.throws).items():
        for skip in find_skips(coverage.id, throw, precedes_own_code):
            skips[skip] += times
    return skips
