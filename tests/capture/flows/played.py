"""Runs many flows as the pages of one run, which shares a browser and its workers."""

import asyncio
import os

from shop import open_session

from behaviordiff.analysis.assembly import build_report
from behaviordiff.capture.flows.script import check_script
from behaviordiff.capture.flows.workers import open_workers
from behaviordiff.model.folder import RunFolder
from behaviordiff.sampling.flows import sample_flows, sign_in
from behaviordiff.sampling.pages import sample_pages


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def play(folder, files, base, pr, pages, *, captured=(), **settings):
    """The report. The first file is the interactions file. Only the `captured` pages are compared at load too."""
    write(folder / "app", files)
    pages = [{"url": f"/{page}", "name": page} if isinstance(page, str) else page for page in pages]
    settings = {"pages": pages, "interactions": next(iter(files)), "confirmationRuns": 2} | settings

    async def sample():
        async with open_session(folder / "out", base, pr, **settings) as (session, run):
            script = await check_script(run.config, folder / "app", dict(os.environ))
            async with open_workers(script, session.sides["base"].browser, run.config) as workers:
                missing = await sign_in(session, workers, run.pages)
                reachable = [page for page in run.pages if page.name not in missing]
                await sample_pages(session, [page for page in reachable if page.name in captured])
                await sample_flows(session, workers, reachable)
        return run.model_copy(update={"missing": missing})

    return build_report(RunFolder(folder / "out"), asyncio.run(sample()))


def told(report, name):
    """The findings of a page's flow, each as `step category kind: title`."""
    found = [one for one in report.findings if one.page == name and one.flow]
    return sorted(f"{one.step} {one.category} {one.kind}: {one.title}" for one in found)


def left_out(report, name):
    return [remark.text for remark in report.not_compared if remark.page == name and remark.flow]


def flow(report, name):
    return next(one for one in report.flows if one.page == name)


def files_with(folder, text):
    return [file for file in (folder / "out").rglob("*") if file.is_file() and text.encode() in file.read_bytes()]
