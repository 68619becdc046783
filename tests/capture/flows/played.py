"""Runs many flows as the pages of one run, which shares a browser and its workers."""

import asyncio

from shop import open_shop

from behaviordiff.analysis.assembly import build_report
from behaviordiff.config.settings import Config
from behaviordiff.model.folder import RunFolder
from behaviordiff.runner.checkout.sides import Checkout, Checkouts
from behaviordiff.sampling.flows import sample_flows, sign_in
from behaviordiff.sampling.pages.capture import sample_pages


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
        checkouts = Checkouts(Checkout("base", "base"), Checkout("pr", "pr"), Config(), folder / "app")
        async with open_shop(folder / "out", base, pr, checkouts=checkouts, **settings) as workspace:
            missing = await sign_in(workspace, workspace.flows, workspace.run.pages)
            reachable = [page for page in workspace.run.pages if page.name not in missing]
            await sample_pages(workspace, [page for page in reachable if page.name in captured])
            await sample_flows(workspace, workspace.flows, reachable)
        return workspace.run.model_copy(update={"missing": missing})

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
