"""Compares exports: those of a library, and the changed helpers of an app."""

import asyncio
import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from behaviordiff.changes.coverage.advice import Obstacles, write_log
from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.python_changes import compare_python
from behaviordiff.functions.diff.calls import HANG_SECONDS, describe_sides, diff_step
from behaviordiff.functions.diff.key_order import KeyOrder, SourceWords
from behaviordiff.functions.library.installing import app_libraries, find_pythons, install_libraries
from behaviordiff.functions.library.modules import is_included
from behaviordiff.functions.search.coverage import CallCoverage
from behaviordiff.functions.search.exports import CallRequest, call_exports, prepare_runtimes
from behaviordiff.functions.search.pair import WorkerPair
from behaviordiff.model.failure import RunError
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.functions import FunctionLog
from behaviordiff.model.record import SIDES
from behaviordiff.model.run import Run
from behaviordiff.redaction.redactor import for_commands
from behaviordiff.runner.checkout.changes import track_changes
from behaviordiff.runner.checkout.sides import Checkouts
from behaviordiff.runner.stacks.node.coverage.lines import ScriptFiles, write_probes

MOST_HELPER_FILES = 100


async def call_library(
    checkouts: Checkouts, folder: RunFolder, only: list[str], progress: Callable[[str], None]
) -> None:
    pythons = await asyncio.to_thread(find_pythons, checkouts, progress)
    # The pull request's Python reads both versions, since its worker has to find the same syntax tree.
    python = pythons.get("pr") or pythons.get("base")
    tracker = await asyncio.to_thread(
        track_changes, checkouts, partial(compare_python, python.read_tree) if python else None
    )
    assert tracker
    folder.clear()
    libraries = await install_libraries(checkouts, pythons, folder.root / "logs", progress)
    coverage = _coverage(tracker, checkouts) if tracker.files else None
    with tempfile.TemporaryDirectory(prefix="behaviordiff-") as scratch:
        request = CallRequest(
            libraries, checkouts.config, Path(scratch), coverage, progress, only, checkouts.changed_files
        )
        languages = {side: library.language for side, library in libraries.items()}
        log = FunctionLog(languages=languages, seed=checkouts.config.functions.seed)
        obstacles = Obstacles(only_calls=True)
        try:
            folder.save_functions(await call_exports(request))
        except asyncio.CancelledError:
            obstacles.ended_early = True
            folder.save_functions(log.model_copy(update={"exports": request.finished}))
            raise
        finally:
            folder.save_coverage(write_log(tracker, obstacles, for_commands().code))


async def call_helpers(
    checkouts: Checkouts,
    tracker: Tracker,
    folder: RunFolder,
    progress: Callable[[str], None],
    files: list[ChangedFile],
    seconds: float,
) -> None:
    base, root, app = checkouts.base.root, checkouts.pr.root, checkouts.pr.folder
    assert base and root and app
    scripts = (file for file in files if file.kind == "script" and file.has_code and (base / file.path).is_file())
    used = (file.path for file in scripts if tracker.is_of_the_app(file))
    paths = [path for path in used if is_included(os.path.relpath(root / path, app), checkouts.config.functions)]
    with tempfile.TemporaryDirectory(prefix="behaviordiff-") as scratch:
        try:
            libraries, coverage = app_libraries(checkouts, paths[:MOST_HELPER_FILES]), _coverage(tracker, checkouts)
            request = CallRequest(
                libraries, checkouts.config, Path(scratch), coverage, progress, in_app=True, seconds=seconds
            )
            if (log := await call_exports(request)).exports:
                folder.save_functions(log)
        except RunError as error:
            # The pages were compared, and the lines that they did not run are listed.
            progress(f"The changed exports were not called. {error}")


async def replay_calls(
    finding: Finding, folder: RunFolder, run: Run, checkouts: Checkouts, scratch: Path, progress: Callable[[str], None]
) -> list[str]:
    """The lines to print."""
    log, steps = folder.functions(), finding.witness.steps if finding.witness else []
    assert log
    stored = next(
        one for export in log.exports for one in export.witnesses if (export.module, one.steps) == (finding.page, steps)
    )
    if run.pages:
        only = checkouts.config.functions.model_copy(update={"include": [finding.page]})
        sides = (
            replace(one, config=one.config.model_copy(update={"functions": only}))
            for one in (checkouts.base, checkouts.pr)
        )
        checkouts = replace(checkouts, base=next(sides), pr=next(sides))
    libraries = await install_libraries(checkouts, find_pythons(checkouts, progress), scratch / "logs", progress)
    runtimes = await prepare_runtimes(libraries, scratch)
    with WorkerPair(runtimes) as pair:
        calls = {side: [[call.model_dump() for call in stored.calls[side]]] for side in SIDES}
        (outcomes,) = await pair.call(calls, log.seed, HANG_SECONDS)
    key_order = KeyOrder(SourceWords(text for one in libraries.values() for text in one.sources), stored.ranked_keys)
    outcomes = key_order.even_out(outcomes, any(call.arguments for call in stored.calls["pr"]))
    lines = [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    for number, (base, pr) in enumerate(zip(outcomes["base"], outcomes["pr"], strict=False), 1):
        if "skipped" in base or "skipped" in pr:
            raise RunError(f"The witness cannot be played: step {number} is not possible on both sides.")
        if difference := diff_step(number, base, pr, len(set(log.languages.values())) > 1):
            said = describe_sides(difference, {"base": base, "pr": pr}, log.languages)
            return [
                *lines,
                f"The sides still diverge, after step {number}:",
                *(f"{side}: {said[side]}" for side in SIDES),
            ]
    return [*lines, "The sides no longer diverge."]


def _coverage(tracker: Tracker, checkouts: Checkouts) -> CallCoverage:
    assert checkouts.pr.root
    root = checkouts.pr.root
    return CallCoverage(tracker, root, ScriptFiles(tracker, root).read, partial(write_probes, tracker.files, root))
