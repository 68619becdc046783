"""Calls the exports of both sides, those that the diff reaches first."""

import asyncio
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from behaviordiff.capture.flows.packages import find_node, install_packages
from behaviordiff.changes.python_changes import probes_of
from behaviordiff.config.settings import Config
from behaviordiff.functions.diff.key_order import KeyOrder
from behaviordiff.functions.search.caller import Caller
from behaviordiff.functions.search.coverage import CallCoverage
from behaviordiff.functions.search.pair import WorkerPair
from behaviordiff.functions.search.search import Budget, ExportSearch, Key
from behaviordiff.functions.search.surface import Matching, local_name, match_exports, signature_of
from behaviordiff.functions.search.target import Sources, Target
from behaviordiff.functions.search.witnesses import Witnesses
from behaviordiff.functions.worker import Json, Runtime
from behaviordiff.model.failure import RunError
from behaviordiff.model.functions import Export, FunctionLog, Library, Surface, TestedExport
from behaviordiff.model.record import SIDES, Side

TIME_LIMIT = 600
REACHED_FACTOR, REACHED_SHARES, PLAIN_SHARES = 10, 60, 30
"""What the diff reaches gets up to ten budgets. Each group shares so many budgets, where it has more exports."""
FEWEST_PLAYS = 40
REACHED_SECONDS, PLAIN_SECONDS = 15, 3
MOST_NAMED = 20
_FOR_A_PAGE = re.compile(r"use[A-Z0-9]|[A-Z]")
"""Hooks and components, which need a page around them."""


@dataclass(frozen=True)
class CallRequest:
    libraries: Mapping[Side, Library]
    config: Config
    scratch: Path
    coverage: CallCoverage | None
    progress: Callable[[str], None]
    only: Sequence[str] = ()
    changed_files: Sequence[str] = ()
    in_app: bool = False
    """An app's exports are promised to nobody, so only those are called that changed and kept their signature."""
    seconds: float = TIME_LIMIT
    finished: list[TestedExport] = field(default_factory=list)
    """Fills as the search goes on, for a run that ends early."""


async def prepare_runtimes(libraries: Mapping[Side, Library], scratch: Path) -> dict[Side, Runtime]:
    needs_node = any(library.language == "javascript" for library in libraries.values())
    packages = await asyncio.to_thread(install_packages) if needs_node else None
    preparing = (Runtime.prepare(libraries[side], scratch / side[0], find_node(), packages) for side in SIDES)
    return dict(zip(SIDES, await asyncio.gather(*preparing), strict=True))


async def call_exports(request: CallRequest) -> FunctionLog:
    deadline, libraries, coverage = time.monotonic() + request.seconds, request.libraries, request.coverage
    sources = Sources(libraries)
    languages = {side: library.language for side, library in libraries.items()}
    log = FunctionLog(languages=languages, seed=request.config.functions.seed)
    if request.in_app and not _has_changed_helper(sources):
        return log

    def count_load(answer: Json) -> None:
        # That an app's module loads here says nothing of what its pages do with it.
        if coverage and (seen := coverage.seen_in(answer)) and not request.in_app:
            coverage.tracker.total |= seen

    runtimes = await prepare_runtimes(libraries, request.scratch)
    if coverage:
        await asyncio.to_thread(coverage.write_probes, runtimes["pr"].scratch / "probes.json")
    probes = probes_of(coverage.tracker.files) if coverage else None
    with WorkerPair(runtimes, on_load=count_load if coverage else None, probes=probes) as pair:
        await pair.start()
        surfaces = dict(
            zip(SIDES, await asyncio.gather(*(pair.workers[side].describe() for side in SIDES)), strict=True)
        )
        unloaded = [] if request.in_app else list(_load_failures(request, surfaces))
        matching = await match_exports(libraries, surfaces, pair.workers["pr"])
        targets = _chosen(request, [Target(base, pr, sources) for base, pr in matching.pairs], matching)
        results = await _search(request, targets, matching, pair, deadline)
    if request.in_app:
        return log.model_copy(update={"exports": [one for one in results if one.calls and not one.not_tested]})
    gone = [
        TestedExport(module=module, name=name, changed=True, gone=True)
        for (module, name), promised in matching.gone
        if promised and (not request.only or name in request.only)
    ]
    notes = [] if request.only else list(_notes(matching, sources))
    return log.model_copy(update={"exports": [*unloaded, *gone, *results], "notes": notes})


async def _search(
    request: CallRequest, targets: list[Target], matching: Matching, pair: WorkerPair, deadline: float
) -> list[TestedExport]:
    settings, told, results = request.config.functions, set[Key](), request.finished
    budget, changed = settings.scenario_budget, sum(bool(target.changed_lines) for target in targets)
    edited = sum(target.is_edited for target in targets)
    fewer = max(FEWEST_PLAYS, budget * PLAIN_SHARES // max(1, len(targets) - changed))
    request.progress(f"Calling {len(targets)} export{'s' * (len(targets) != 1)}; the diff reaches {changed}")
    # A class comes before the functions that return it, so that its members are reported under its own name.
    for target in sorted(targets, key=lambda one: (not one.is_edited, not one.changed_lines, one.base.kind != "class")):
        result = TestedExport(module=target.pr.module, name=target.pr.name, changed=bool(target.changed_lines))
        if (left := deadline - time.monotonic()) <= 0:
            results.append(result.model_copy(update={"not_tested": "the time for calls was up"}))
            continue
        result = result.model_copy(update={"not_tested": target.unseen_effect})
        spellers = {side: matching.speller(side, target.base) for side in SIDES}
        caller = Caller(spellers, settings.seed, KeyOrder(target.sources.words))
        witnesses = Witnesses(caller, pair, request.config.confirmation_runs)
        search = ExportSearch(result, *target.plan(pair.members, settings.seed), witnesses, request.coverage, told)
        share = min(REACHED_FACTOR, max(1, REACHED_SHARES / max(1, edited if target.is_edited else changed)))
        plain = Budget(min(budget, fewer), min(left, PLAIN_SECONDS))
        result = await search.run(plain, Budget(int(budget * share), min(left, REACHED_SECONDS)), budget)
        # A helper that only shows a toast, or fills a store, has to be seen on a page.
        is_seen = search.has_shown and not search.unseen and not target.unseen_effect
        if request.in_app and not (is_seen or result.witnesses):
            continue
        results.append(result)
        if request.coverage:
            request.coverage.tracker.total |= search.seen
        if result.witnesses:
            request.progress(f"{target.pr.module}: {local_name(target.pr)} differs")
    return results


def _has_changed_helper(sources: Sources) -> bool:
    """From the text alone, so that an app with none starts no worker."""
    text = "\n".join(module.file.read_text(errors="replace") for module in sources.libraries["pr"].modules)
    declared = re.findall(
        r"\bexport\s+(?:default\s+)?(?:async\s+)?(?:function\*?|const|let)\s+([\w$]+)|\bexports\.([\w$]+)", text
    )
    listed = re.findall(r"\b(?:export|exports\s*=)\s*\{([^{}]*)\}", text)
    names = [*map("".join, declared), *re.findall(r"[\w$]+", " ".join(listed))]
    helpers = [
        name
        for name in names
        if not _FOR_A_PAGE.match(name) and re.search(r"=>|\bfunction\b", sources.definitions["pr"].text_of(name))
    ]
    return bool(sources.changes_in(sources.reached_from(helpers + re.findall(r"\bexport\s+class\s+([\w$]+)", text))))


def _chosen(request: CallRequest, targets: list[Target], matching: Matching) -> list[Target]:
    if request.in_app:
        return [target for target in targets if target.changed_lines and _is_same_helper(target)]
    targets = [target for target in targets if target.base.promised or _keeps_signature(target)]
    known = {name for target in targets for name in _spellings(target.pr)} | {name for (_, name), _ in matching.gone}
    if unknown := [name for name in request.only if name not in known]:
        advice = f"Both sides have: {', '.join(sorted({target.pr.name for target in targets})[:MOST_NAMED])}."
        raise RunError(f"There is no export named {unknown[0]}.", advice=advice)
    return [target for target in targets if not request.only or not _spellings(target.pr).isdisjoint(request.only)]


def _spellings(export: Export) -> set[str]:
    return {export.name, local_name(export), export.name.partition(".")[0], f"{export.module}.{export.name}"}


def _is_same_helper(target: Target) -> bool:
    is_helper = target.base.kind == "function" and not _FOR_A_PAGE.match(local_name(target.base).rpartition(".")[2])
    return (is_helper or target.base.kind == "class") and _keeps_signature(target)


def _keeps_signature(target: Target) -> bool:
    old, new = (
        signature_of(one, target.sources.guessers[side])
        for side, one in zip(SIDES, (target.base, target.pr), strict=True)
    )
    return old == new or (new.startswith(old[:-1]) and new.endswith("?)"))


def _load_failures(request: CallRequest, surfaces: Mapping[Side, Surface]) -> Iterator[TestedExport]:
    for side, surface in surfaces.items():
        if surface.failures and not surface.exports:
            first = next(iter(surface.failures.values()))
            advice = "If it needs other packages or a build, set commands.install or commands.build in the config."
            raise RunError(f"The {side} side does not load: {first}", side=side, step="load", advice=advice)
    before, after = (surfaces[side].failures for side in SIDES)
    earlier = {module.name for module in request.libraries["base"].modules}
    for module in request.libraries["pr"].modules if not request.only else ():
        changed = str(module.file.relative_to(request.libraries["pr"].root)) in request.changed_files
        if module.name in after and module.name in earlier and module.name not in before:
            yield TestedExport(module=module.name, name="", changed=True, load_error=after[module.name])
        elif error := after.get(module.name) or before.get(module.name):
            where = "" if module.name in after else " on the base"
            yield TestedExport(
                module=module.name, name="", changed=changed, not_tested=f"it does not load{where}: {error}"
            )


def _notes(matching: Matching, sources: Sources) -> Iterator[tuple[str, str]]:
    for export in matching.came:
        yield export.module, f"{export.name} is new, so there is nothing to compare it with."
    for (module, name), promised in matching.gone:
        if not promised:
            yield module, f"The helper {name} is gone. Its package did not offer it."
    for base, pr in matching.pairs:
        old, new = signature_of(base, sources.guessers["base"]), signature_of(pr, sources.guessers["pr"])
        if old != new and not matching.libraries["pr"].is_snippet:
            yield pr.module, f"{local_name(pr)} changed its signature: {old} → {new}."
