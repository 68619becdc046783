"""Writes down which changed lines ran, and for the others why not."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from behaviordiff.changes.coverage.builds import Builds
from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.routes import relevance
from behaviordiff.changes.syntax.tokens import Code, Rule
from behaviordiff.model.coverage import CoverageLog, FileDiff, MeasuredFile

MIN_RELEVANCE = 0.25
"""What a page behind a sign-in needs, to be blamed for the lines of a file that other pages load."""
_SERVER_CODE = re.compile(r"""(from |require\()["'](node:\w+|https?|fs|express|fastify|koa|hono)["']""")
_BUNDLED = "It is named like a test, documentation or tooling, but the build puts it into the app."
_CONSUMED_BY_ASTRO = "Astro runs this code during the build, or puts it into the page without a source map."


@dataclass
class Obstacles:
    """What kept the search from lines, as far as it knows."""

    turned_off: bool = False
    only_calls: bool = False
    """Whether the run had no pages."""
    ended_early: bool = False
    time_limit_hit: bool = False
    pages_not_loaded: int = 0
    """How many pages were known of and never looked at."""
    exhausted: set[ChangedFile] = field(default_factory=set)
    """The files for which an exploration ran out of things to try, and not out of time."""
    page_limit_hit: bool = False
    sign_in_pages: list[str] = field(default_factory=list)
    """The addresses that led to a password form."""
    held_writes: set[ChangedFile] = field(default_factory=set)
    """The files in search of which a writing request was held back."""
    explored: dict[ChangedFile, str] = field(default_factory=dict)
    """The first page that was explored for each file."""


def write_log(
    tracker: Tracker, obstacles: Obstacles, scrub: Callable[[str], str], builds: Builds | None = None
) -> CoverageLog:
    """Builds the coverage log, which accounts for every changed file and every built file that differs."""
    files = []
    for file in tracker.files:
        ran = sorted(place for place in tracker.total.ran.get(file, ()) if place < len(file.changed))
        measured = MeasuredFile(
            path=file.path,
            lines=[file.line_of(place) for place in range(len(file.changed))],
            ran=ran,
            advice=_advise(file, tracker, obstacles) if len(ran) < len(file.changed) else "",
            not_measured="" if ran or file in tracker.total.nearness else _explain_unmeasured(file, tracker, obstacles),
            diff=file.diff and _scrub_diff(file.diff, scrub),
        )
        files.append(measured)
    built = _list_built_files(builds, obstacles) if builds else []
    by_name = {path for path, file in tracker.project.not_counted.items() if file.by_name}
    if bundled := by_name and by_name & tracker.list_built_sources():
        built += [MeasuredFile(path=path, not_measured=_BUNDLED) for path in sorted(bundled)]
    files += built
    listed = {file.path for file in files}
    uncounted = []
    for path in sorted(tracker.project.not_counted.keys() - listed):
        entry = tracker.project.not_counted[path]
        if builds and entry.by_name:
            entry = entry.model_copy(update={"reason": f"{entry.reason} The two builds were compared instead."})
        uncounted.append(entry)
    # More time would not help with a file for which there was nothing left to try.
    is_left = any(tracker.left(file) and file not in obstacles.exhausted for file in tracker.files)
    is_left |= any(file.not_measured for file in built)
    return CoverageLog(
        files=files,
        not_counted=uncounted,
        deleted=[_scrub_diff(diff, scrub) for diff in tracker.project.deleted_diffs],
        time_limit_hit=obstacles.time_limit_hit and is_left,
    )


def _list_built_files(builds: Builds, obstacles: Obstacles) -> list[MeasuredFile]:
    reason = "The two builds differ here, and no page that was compared showed the difference."
    if obstacles.turned_off:
        reason += " Following is off (follow: false)."
    elif obstacles.page_limit_hit:
        reason += " The search added as many pages as follow.pages allows."
    left = {file.path for file in builds.left()}
    return [
        MeasuredFile(path=builds.folder + path, not_measured=reason if path in left else "")
        for path in sorted(builds.files)
    ]


def _explain_unmeasured(file: ChangedFile, tracker: Tracker, obstacles: Obstacles) -> str:
    """Says why a file that nothing loaded cannot be measured. Empty if it could have been."""
    is_called = file.kind == "script" or (file.kind == "server" and not tracker.is_left_out(file))
    if obstacles.only_calls and not is_called and file.kind != "build":
        return "Only code is measured when functions are called."
    if file.unmeasurable:
        return tracker.explain(file) or file.unmeasurable
    if obstacles.only_calls:
        return ""
    if file.kind == "server":
        return "No server that could be measured runs code in this language." if tracker.is_left_out(file) else ""
    if not tracker.is_of_the_app(file):
        return "It lies outside the app's folder, and the app was not seen to use it."
    if file in tracker.v8.mismatched:
        return "The build's source map for it is broken, or holds another text than the file."
    if file.kind == "style" and not file.sample_rules:
        return "It has only variables or mixins, which apply to no element themselves."
    if _is_consumed_by_astro(file, tracker):
        return _CONSUMED_BY_ASTRO
    if file.kind == "script" and _SERVER_CODE.search(file.text.value):
        return "It is server code, and no Node process that could be measured was seen to load it."
    if file.has_code and tracker.v8.lacks_source_maps:
        return "The build has no usable source maps, so what ran cannot be traced to this file."
    return ""


def _advise(file: ChangedFile, tracker: Tracker, obstacles: Obstacles) -> str:
    """Says what kept the run from a file's lines, or what would reach them."""
    if obstacles.ended_early:
        return "The run ended before they were reached."
    unproven = tracker.explain(file)
    if obstacles.only_calls and file in tracker.total.nearness:
        return unproven or "No generated call reached them. An example in the docs or tests, or a narrower type, may."
    if obstacles.only_calls:
        return "No module that was tested loads this file. The key functions.include can name it."
    if obstacles.turned_off:
        advice = "Following is off (follow: false). Turn it on, or add a page or a flow that reaches them."
        return f"{unproven} {advice}".lstrip()
    if _is_consumed_by_astro(file, tracker):
        return _CONSUMED_BY_ASTRO
    if tracker.is_left_out(file):
        return "The build leaves this file out, since the app uses nothing in it."
    left = tracker.left(file)
    loaded = file in tracker.total.nearness
    guarded = sorted(obstacles.sign_in_pages, key=lambda url: -relevance(url, file.path, tracker.project))
    if guarded and (not loaded or relevance(guarded[0], file.path, tracker.project) > MIN_RELEVANCE):
        return f"A sign-in page stopped the search at {guarded[0]}. Set the key setup to a flow that signs in."
    ran_out_of_time = obstacles.time_limit_hit and file not in obstacles.exhausted
    if file in obstacles.held_writes and file.proofs(Code, left):
        return ("Time ran out before these lines were reached. " if ran_out_of_time else "") + (
            "A request that writes was held back, so what follows it could not run. The key explore lets it "
            "reach the servers that the run started, and explore.allowWrites other hosts."
        )
    if unproven:
        return unproven
    if not loaded and obstacles.page_limit_hit:
        return "The search added as many pages as follow.pages allows. Raise it, or list the page under the key pages."
    if not loaded and obstacles.time_limit_hit and obstacles.pages_not_loaded:
        return "Time ran out before every page was looked at. Raise follow.timeLimit, or list its page under pages."
    if not loaded:
        return "No page that was found loads this file. If one does, list it under the key pages."
    states = {tracker.total.rules.get(rule) for rule in file.proofs(Rule, left).values()}
    if "other-media" in states:
        return "Its media query held in no viewport that was tried. Add one under the key viewports."
    if states:
        return "Its selector matched no element on any page or in any state that was reached. A flow could get there."
    if ran_out_of_time:
        return "The file was loaded, but time ran out before these lines were reached. Raise follow.timeLimit."
    where = f"Exploring {obstacles.explored[file]} did not reach" if file in obstacles.explored else "Nothing reached"
    return f"{where} these lines, though the file was loaded. A flow that gets there would run them."


def _is_consumed_by_astro(file: ChangedFile, tracker: Tracker) -> bool:
    """Whether an Astro page uses the code that is left, though no script that the build left behind holds it."""
    has_code_left = bool(file.proofs(Code, tracker.left(file)))
    is_used = has_code_left and any(path.endswith(".astro") for path in tracker.project.distances(file.path))
    return is_used and file.path not in tracker.list_built_sources()


def _scrub_diff(diff: FileDiff, scrub: Callable[[str], str]) -> FileDiff:
    hunks = [[line.model_copy(update={"text": scrub(line.text)}) for line in hunk] for hunk in diff.hunks]
    return diff.model_copy(update={"hunks": hunks})
