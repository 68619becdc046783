"""Keeps count of which changed lines have run."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote, urlsplit

import numpy as np

from behaviordiff.changes.coverage.placement import Placement, longest_first, place_by_map, place_in, sources_of
from behaviordiff.changes.coverage.probes import Probes, plan_probes
from behaviordiff.changes.coverage.rendered import RenderedMarkup, texts_on
from behaviordiff.changes.coverage.stylesheets import FoundRules, RuleState, states_of
from behaviordiff.changes.coverage.throws import Skip, skips_in
from behaviordiff.changes.coverage.v8 import ScriptCoverage
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.routes import is_route_of, route_of
from behaviordiff.changes.project import Project
from behaviordiff.changes.sourcemaps import Numbers, SourceMap
from behaviordiff.changes.syntax.tokens import Code, Markup, Rule, Text
from behaviordiff.model.coverage import LineRange

Doubt = Literal["skipped", "flood", "default", "entry", "unmeasured"]
"""Why a piece does not count, though V8 counted its block."""
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg", ".ico")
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
    probes: Probes = field(default_factory=Probes)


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
        self.doubts: dict[tuple[ChangedFile, int], Doubt] = {}
        """By file and place in its `wanted`."""
        self.requested: set[ChangedFile] = set()
        """The pictures that a page asked for, whether or not it showed them."""
        self.too_costly: set[str] = set()
        """The addresses of huge scripts, beside which counting was given up."""
        self._probed: dict[str, set[tuple[ChangedFile, int]]] = defaultdict(set)
        """By a probe's id, the places that it speaks for."""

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
        return [rule for rule in rules if rule.can_be_sought]

    @property
    def has_lazy_code_left(self) -> bool:
        """Whether a default value or an entry of a table has yet to be seen in use."""
        proofs = (file.changed[at].proof for file in self.files for at in self.left(file))
        return any(isinstance(proof, Code) and proof.lazy for proof in proofs)

    def can_recognise(self, file: ChangedFile) -> bool:
        """Whether a page that was made from this markup could be told from any other."""
        return file in self.total.nearness or self._markup[file].can_be_recognised

    def load(self, url: str, source: str, source_map: SourceMap | None) -> LoadedScript:
        script = LoadedScript(Text(source), source_map, {}, [])
        for file in self.files:
            if not file.has_code:
                continue
            for importer in self._importers(file) if source_map else ():
                if source_map and (found := place_by_map(importer, script.text, source_map)):
                    script.importers.append((file, found))
            if placement := place_in(file, url, script.text, source_map):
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
        script.probes = plan_probes(source, script.placements)
        for file, placement in script.placements.items():
            for at, token in enumerate(file.changed if script.probes.ids else ()):
                if isinstance(token.proof, Code) and token.proof.lazy:
                    for offset in script.probes.ids.keys() & placement.generated[placement.points_of(token)].tolist():
                        self._probed[script.probes.ids[offset]].add((file, at))
        self.scripts.append(script)
        return script

    def in_script(self, script: LoadedScript, coverage: ScriptCoverage) -> Seen:
        seen, functions = Seen(), coverage.functions
        # An entry may be read while no code of its own script runs, so any script brings all the hits.
        for file, at in (one for hit in coverage.events.hits for one in self._probed.get(hit, ())):
            seen.ran[file].add(at)
        for file in script.folded_in if any(ranges[0][2] for ranges in functions) else ():
            seen.nearness[file] = 1
            for at, token in enumerate(file.changed):
                if isinstance(token.proof, Code) and token.proof.lazy:
                    self.doubts[file, at] = "unmeasured"
                else:
                    seen.ran[file].add(at)
        if not script.placements and not script.importers:
            return seen
        # V8 leaves out a function that was not called when the one around it was not called either, only resumed.
        reported = {ranges[0][:2] for ranges in functions}
        unreported = [(*span, 0) for span in script.functions - reported]
        ranges = longest_first(unreported + [one for own in functions for one in own])
        script.functions |= reported
        for file, placement in script.importers:
            share = float(np.mean(placement.ran(placement.blocks(ranges))))
            seen.around[file] = max(seen.around.get(file, 0), share)
        for file, placement in script.placements.items():
            blocks = placement.blocks(ranges)
            seen.nearness[file] = float(np.mean(placement.ran(blocks)))
            if seen.nearness[file]:
                seen.ran[file] |= self._places_run(file, script, coverage, blocks)
        return seen

    def _places_run(
        self, file: ChangedFile, script: LoadedScript, coverage: ScriptCoverage, blocks: Numbers
    ) -> set[int]:
        placement, probes = script.placements[file], script.probes
        entered, ran = placement.ran(blocks), placement.ran(blocks, _skips(placement, blocks, coverage))
        places = set()
        for at, token in enumerate(file.wanted):
            if not isinstance(proof := token.proof, Code):
                continue
            points = placement.points_of(token)
            is_folded = proof.at_top and points.start == points.stop
            if not is_folded and not entered[points].any():
                continue
            offsets = placement.generated[points][ran[points]].tolist()
            if coverage.events.too_many_throws:
                self.doubts[file, at] = "flood"
            elif not is_folded and not offsets:
                self.doubts[file, at] = "skipped"
            elif proof.lazy and at < len(file.changed) and probes.counted.isdisjoint(offsets):
                self.doubts[file, at] = "unmeasured" if probes.ids.keys().isdisjoint(offsets) else proof.lazy
            else:
                places.add(at)
        return places

    def on_page(self, url: str, xml: str, rules: FoundRules, requested: Iterable[str], shown: Iterable[str]) -> Seen:
        """`xml` is the page's snapshot, so that only what is compared counts. `shown` has the pictures in view."""
        seen = Seen()
        asked, in_view = ([PurePosixPath(unquote(urlsplit(one).path)) for one in own] for own in (requested, shown))
        page = texts_on(xml) if self._looks_for_text else ""
        for file in self.files:
            if file.kind == "asset" and _is_among(file, in_view if is_picture(file) else asked):
                seen.nearness[file] = 1
            if is_picture(file) and _is_among(file, asked):
                self.requested.add(file)
            if file in self._markup and (found := self._markup[file].on(url, page)):
                seen.nearness[file], seen.ran[file] = found
            for at, use in enumerate(file.wanted[len(file.changed) :], len(file.changed)):
                if isinstance(use.proof, Markup) and use.proof.texts[0] in page:
                    seen.ran[file].add(at)
            for at, phrase in self._phrases.get(file, {}).items():
                if phrase in page:
                    seen.ran[file].add(at)
            if states := states_of(file, rules, self.project):
                seen.rules |= states
                seen.nearness[file] = 0.7 if "other-state" in states.values() else 0.1
                for at, token in enumerate(file.wanted):
                    if isinstance(rule := token.proof, Rule):
                        own = [states.get(rule)] if rule.can_be_sought else states.values()
                        seen.ran[file] |= {at} if "applied" in own else set()
        return seen

    def _importers(self, file: ChangedFile) -> list[ChangedFile]:
        """Bounded, since each costs time at every step."""
        if len(self.files) > MOST_FILES_WITH_IMPORTERS:
            return []
        paths = [path for path, distance in self.project.distances(file.path).items() if distance == 1][:MOST_IMPORTERS]
        return [ChangedFile(path, "script", Text(self.project.sources[path].replace("\r\n", "\n"))) for path in paths]

    @cached_property
    def _looks_for_text(self) -> bool:
        has_markup = any(isinstance(token.proof, Markup) for file in self.files for token in file.wanted)
        return has_markup or bool(self._phrases)

    @cached_property
    def _phrases(self) -> dict[ChangedFile, dict[int, str]]:
        """By place, the phrases of changed entries that stand nowhere else in the project."""
        is_unique = cache(lambda phrase: sum(text.count(phrase) for text in self.project.sources.values()) == 1)
        found: dict[ChangedFile, dict[int, str]] = {}
        for file in self.files:
            for at, token in enumerate(file.changed):
                if isinstance(token.proof, Code) and token.proof.shows and is_unique(token.proof.shows):
                    found.setdefault(file, {})[at] = token.proof.shows
        return found

    @cached_property
    def _markup(self) -> dict[ChangedFile, RenderedMarkup]:
        files = (file for file in self.files if any(isinstance(token.proof, Markup) for token in file.changed))
        return {file: RenderedMarkup(file, self.project) for file in files}


def is_picture(file: ChangedFile) -> bool:
    return file.kind == "asset" and file.path.lower().endswith(_PICTURES)


def _skips(placement: Placement, blocks: Numbers, coverage: ScriptCoverage) -> list[Skip]:
    @cache
    def matters(offset: int) -> bool:
        return bool(((blocks[:, 0] <= offset) & (offset < placement.generated) & (blocks[:, 2] > 0)).any())

    skips: list[Skip] = []
    for throw, times in Counter(coverage.events.throws).items():
        skips += [*skips_in(coverage.id, throw, matters)] * times
    return skips


def _is_among(file: ChangedFile, served: list[PurePosixPath]) -> bool:
    return any(_is_named_after(one, PurePosixPath(file.path)) for one in served)


def _is_named_after(served: PurePosixPath, file: PurePosixPath) -> bool:
    """A bundler adds a hash to an asset's name. A file that is served as it is keeps its folders too."""
    if served.name == file.name or re.search(r"(^|/)(public|static)/", str(file)):
        return f"/{file}".endswith(str(served)) or str(served).endswith(re.sub(r".*(public|static)/", "/", f"/{file}"))
    return served.suffix == file.suffix and bool(
        re.fullmatch(rf"{re.escape(file.stem)}([.-][\w-]{{6,}})?", served.stem)
    )
