"""Joins the folders of a sharded run into one."""

import shutil
from pathlib import Path

from behaviordiff.analysis.coverage import merge_logs
from behaviordiff.config.settings import Page
from behaviordiff.model.coverage import Added, AddedViewport
from behaviordiff.model.failure import RunError
from behaviordiff.model.findings.review import SeenRun
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.run import Run, Shard


def read_shards(folders: list[Path]) -> dict[Path, Run]:
    """Reads the shards that ran to their end. One that failed is missing, like one that never ran."""
    runs = {folder: RunFolder(folder).run() for folder in folders if not (folder / "error.json").is_file()}
    if not runs:
        raise RunError("No shard ran to its end.", advice="Each folder's error.json says why.")
    first = next(iter(runs.values()))
    seen: dict[int, Path] = {}
    for folder, run in runs.items():
        if not run.shard or not first.shard:
            raise RunError(f"{folder} is not a shard.", advice="Merge takes the output of runs with --shard.")
        if (run.shard.count, run.base.commit, run.pr.commit) != (first.shard.count, first.base.commit, first.pr.commit):
            raise RunError(f"{folder} belongs to another run: its commits or its number of shards differ.")
        if run.shard.index in seen:
            raise RunError(f"{seen[run.shard.index]} and {folder} are both shard {run.shard.index}.")
        seen[run.shard.index] = folder
    return dict(sorted(runs.items(), key=lambda item: item[1].shard.index if item[1].shard else 0))


def join_shards(runs: dict[Path, Run], out: RunFolder, earlier: SeenRun | None = None) -> None:
    """Copies the shards' files into one folder, and writes a run.json that names what is missing."""
    for folder in runs:
        # Two shards may both have followed the diff to one page, and their samples must not be mixed.
        taken = {view for view in (out.root / "samples").glob("*/*") if view.is_dir()}
        for part in ("samples", "videos"):
            for file in (folder / part).rglob("*"):
                # A shard's folder is written by the pull request's job, so no link in it is followed.
                if file.is_file() and file.resolve() == folder.resolve() / file.relative_to(folder):
                    target = out.root / file.relative_to(folder)
                    if taken.isdisjoint(target.parents):
                        target.parent.mkdir(parents=True, exist_ok=True)
                        shutil.copyfile(file, target)
    if logs := [log for folder in runs if (log := RunFolder(folder).coverage())]:
        out.save_coverage(merge_logs(logs))
    # Each shard makes the same calls.
    if calls := [made for folder in runs if (made := RunFolder(folder).functions())]:
        out.save_functions(max(calls, key=lambda log: len(log.exports)))
    first = next(iter(runs.values()))
    count = first.shard.count if first.shard else 1
    pages = list({page.name: page for run in runs.values() for page in run.config.pages}.values())
    brought = {page.name for run in runs.values() for page in run.pages}
    absent = [
        index
        for index in range(1, count + 1)
        if all(run.shard != Shard(index=index, count=count) for run in runs.values())
    ]
    missing = {page.name: "no shard captured it" for page in pages if page.name not in brought}
    for index in absent:
        lost = Shard(index=index, count=count).share(first.config.pages)
        missing |= {page.name: f"shard {index} of {count} is missing" for page in lost if page.name in missing}
    missing |= {name: reason for run in runs.values() for name, reason in run.missing.items()}
    warnings = [warning for run in runs.values() for warning in run.warnings]
    warnings += [f"Shard {index} of {count} is missing." for index in absent]
    merged = {
        "shard": None,
        "earlier": earlier,
        "added": _merge_added(list(runs.values()), pages),
        "missing": missing,
        "config": first.config.model_copy(update={"pages": pages}),
        "warnings": list(dict.fromkeys(warnings)),
        "notes": list(dict.fromkeys(note for run in runs.values() for note in run.notes)),
        "started": min(run.started for run in runs.values()),
        "clock_start": max(run.clock_start for run in runs.values()),
        "shard_times": [(run.started, run.clock_start) for run in runs.values()],
        "cached_builds": [span for run in runs.values() for span in run.cached_builds],
        "seconds": {phase: max(run.seconds.get(phase, 0) for run in runs.values()) for phase in first.seconds},
    }
    out.save_run(first.model_copy(update=merged))


def _merge_added(runs: list[Run], listed: list[Page]) -> Added:
    """Joins the pages and viewports that following added in each shard."""
    pages = {page.name: page for run in runs for page in run.added.pages}
    viewports: dict[str, list[AddedViewport]] = {}
    for name, own in (item for run in runs for item in run.added.viewports.items()):
        viewports[name] = list({one.name: one for one in (*own, *viewports.get(name, []))}.values())
    names = {page.name for page in listed}
    return Added(pages=[page for name, page in pages.items() if name not in names], viewports=viewports)
