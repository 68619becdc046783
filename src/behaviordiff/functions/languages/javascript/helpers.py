"""Calls the changed helpers of a web app outside the browser."""

import os
import re
from collections.abc import Callable

from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.files import ChangedFile
from behaviordiff.functions.languages.javascript.language import LANGUAGE
from behaviordiff.functions.library.modules import is_included
from behaviordiff.functions.search.exports import ExportQueue
from behaviordiff.functions.search.pair import open_workers
from behaviordiff.functions.search.surface import match_exports
from behaviordiff.functions.search.target import ExportTarget, LibrarySources
from behaviordiff.model.failure import RunError
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.functions import FunctionLog, Library, Module, TestedExport
from behaviordiff.model.record import SIDES
from behaviordiff.runner.checkout.sides import Checkout, Checkouts
from behaviordiff.search.queue import Budget

MAX_HELPER_FILES = 100
_HOOK_OR_COMPONENT = re.compile(r"use[A-Z0-9]|[A-Z]")


async def call_helpers(
    checkouts: Checkouts,
    tracker: Tracker,
    folder: RunFolder,
    progress: Callable[[str], None],
    files: list[ChangedFile],
    seconds: float,
) -> None:
    """Compares the changed exports of these files in an installed app, and saves those that could be tested."""
    base, root, app, config = checkouts.base.root, checkouts.pr.root, checkouts.pr.folder, checkouts.config
    assert base and root and app
    scripts = (file for file in files if file.kind == "script" and file.has_code and (base / file.path).is_file())
    used = (file.path for file in scripts if tracker.is_of_the_app(file))
    paths = [path for path in used if is_included(os.path.relpath(root / path, app), config.functions)]
    queue = ExportQueue(config, LANGUAGE.coverage(tracker, root), progress, Budget(seconds), drops_unseen=True)
    try:
        libraries = {one.side: _library_of(one, paths[:MAX_HELPER_FILES]) for one in (checkouts.base, checkouts.pr)}
        exports = await _compare_helpers(LibrarySources(libraries), queue)
    except RunError as error:
        # The pages were compared, and the lines that they did not run are listed.
        progress(f"The changed exports were not called. {error}")
        return
    if exports:
        languages = dict.fromkeys(SIDES, LANGUAGE.name)
        folder.save_functions(FunctionLog(languages=languages, seed=config.functions.seed, exports=exports))


def _library_of(checkout: Checkout, paths: list[str]) -> Library:
    """Makes a library of some files of the app. The paths start at the repository's root."""
    root, folder = checkout.root, checkout.folder
    assert root and folder
    modules = [Module(f"./{os.path.relpath(root / path, folder)}", root / path) for path in paths]
    sources = [module.file.read_text(encoding="utf-8-sig", errors="replace") for module in modules]
    node = LANGUAGE.installed_interpreter(checkout, None)
    return Library(checkout.side, LANGUAGE.name, root, modules, interpreter=node, sources=sources)


async def _compare_helpers(sources: LibrarySources, queue: ExportQueue) -> list[TestedExport]:
    if not _has_changed_helper(sources):
        return []
    # What runs as a module loads here does not count, since it says nothing of what the pages do with that module.
    async with open_workers(sources.libraries, queue.coverage, counts_loading=False) as pair:
        matching = await match_exports(sources.libraries, await pair.describe(), pair.workers["pr"])
        targets = (ExportTarget(base, pr, sources) for base, pr in matching.pairs)
        await queue.run(list(filter(_is_changed_helper, targets)), matching, pair)
    return [one for one in queue.results if one.calls and not one.not_tested]


def _has_changed_helper(sources: LibrarySources) -> bool:
    """Whether the diff reaches an exported function or class. It reads only text, so that no worker is started."""
    text = "\n".join(sources.libraries["pr"].sources)
    declared = re.findall(
        r"\bexport\s+(?:default\s+)?(?:async\s+)?(?:function\*?|const|let)\s+([\w$]+)|\bexports\.([\w$]+)", text
    )
    listed = re.findall(r"\b(?:export|exports\s*=)\s*\{([^{}]*)\}", text)
    names = [*map("".join, declared), *re.findall(r"[\w$]+", " ".join(listed))]
    functions = (name for name in names if re.search(r"=>|\bfunction\b", sources.definitions["pr"].text_of(name)))
    helpers = [name for name in functions if not _HOOK_OR_COMPONENT.match(name)]
    return bool(sources.changes_in(sources.reached_from(helpers + re.findall(r"\bexport\s+class\s+([\w$]+)", text))))


def _is_changed_helper(target: ExportTarget) -> bool:
    """Hooks and components need a page around them, and the app's callers change along with a signature."""
    export = target.base
    is_helper = export.kind == "function" and not _HOOK_OR_COMPONENT.match(export.local_name.rpartition(".")[2])
    return bool(target.changed_lines) and (is_helper or export.kind == "class") and target.keeps_signature
