"""Runs `setup`, then each flow once a side, and again for as long as the sides differ."""

import asyncio
from dataclasses import dataclass
from functools import partial
from itertools import product

from behaviordiff.capture.driver.visit import BrowserSide
from behaviordiff.capture.flows.playback import open_playback
from behaviordiff.capture.flows.script import flow_of
from behaviordiff.capture.flows.sign_in import keep_session
from behaviordiff.capture.flows.workers import FlowWorkers
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.diff.result import Result
from behaviordiff.diff.steps.flow import describe_failure, diff_flow
from behaviordiff.diff.view import diff_view
from behaviordiff.model import signals
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.sample import Sample
from behaviordiff.model.steps.flow_runs import (
    BASE_SUFFIX,
    FlowRun,
    FlowRunFolder,
    base_version_of,
    passes_on_one_side,
    save_flow,
)
from behaviordiff.model.steps.trace import Flow, Step
from behaviordiff.search.confirm import Assessment, confirm
from behaviordiff.workspace.workspace import Workspace

Round = dict[Side, FlowRun]
END_SIGNALS = [signal for signal in signals.SIGNALS if signal.at_flow_end]


@dataclass(frozen=True)
class _PageFlow:
    """One version of a page's flow."""

    page: Page
    workers: FlowWorkers
    export: str
    owner: str
    """What its runs are stored under."""
    about: Flow


async def sign_in(workspace: Workspace, workers: FlowWorkers, pages: list[Page]) -> dict[str, str]:
    """Gives each side the session that `setup` makes. If that fails, returns the pages that need it, with why."""
    name, reason = workspace.config.setup, None
    if name and any(page.signed_in for page in pages):
        if workspace.data.reset:
            await workspace.data.reset()
        if not (reason := await _run_setup(workspace, workers, name, filming=True)):
            workspace.progress(f"Ran {name} on both sides" if len(workspace.sides) > 1 else f"Ran {name}")
            workspace.data.sign_in = partial(_run_setup, workspace, workers, name, filming=False)
    await workers.stop_idle()
    return {page.name: reason for page in pages if page.signed_in and reason}


async def _run_setup(workspace: Workspace, workers: FlowWorkers, name: str, filming: bool) -> str | None:
    """Runs `setup` on each side until it passes, and keeps its session. Returns the reason if a side has none."""
    if workers.base and name not in workers.exports:
        workers = workers.base
    viewport = workspace.config.viewports[0]
    start = next((page for page in workspace.config.pages if flow_of(page, [name])), Page(url="/", name=name))
    store = FlowRunFolder(workspace.folder, None, viewport.name)
    last: dict[Side, FlowRun] = {}

    async def attempt(browser_side: BrowserSide) -> None:
        side = browser_side.server.side
        if side in last and last[side].passed:
            return
        async with open_playback(workers, browser_side, start, viewport, number, signed_in=False) as playback:
            trace = await playback.play(name, store.video(side, number) if filming else None, must_load=False)
            run = FlowRun(trace, Sample()) if trace.ending == "done" else await playback.capture_end(trace)
            if run.passed:
                await keep_session(playback.visit)
        # Keep only the actions: the page's content is not compared, and may hold the session itself.
        bare = trace.model_copy(update={"steps": [Step(action=one.action, source=one.source) for one in trace.steps]})
        last[side] = store.save(side, number, FlowRun(bare, Sample(outcome=run.end.outcome), run.png))

    for number in range(1, workspace.config.confirmation_runs + 1):
        await workspace.on_both(attempt)
        passed = sum(play.passed for play in last.values())
        if passed == len(last) or (not passed and number > 1):
            break
    if meter := workspace.meter:
        # Discard the lines that the server ran for it, since nothing compares their effect.
        await meter.look_at_server()
    if passed == len(last):
        return None
    failure = describe_failure(*(last[side].trace for side in workspace.sides))
    return f"it needs the session that {name} makes, but {failure}"


async def sample_flows(workspace: Workspace, workers: FlowWorkers, pages: list[Page]) -> None:
    """Runs each page's flow in each viewport, and then the base's version of those that the pull request edits."""
    flows = []
    for page in pages:
        if name := flow_of(page, workers.exports):
            flows.append(_PageFlow(page, workers, name, page.name, Flow(name=name)))
        elif workers.base and (name := flow_of(page, workers.base.exports)):
            dropped = Flow(name=name, kept_despite=f"drops the flow {name}")
            flows.append(_PageFlow(page, workers.base, name, page.name, dropped))
    await _sample_all(workspace, flows)
    await _sample_all(workspace, [one for flow in flows if (one := _base_version(workspace, flow))])
    await workspace.data.restore()
    await workers.stop_idle()


def _base_version(workspace: Workspace, flow: _PageFlow) -> _PageFlow | None:
    """Returns the base's version of an edited flow. None if the pr's version already tells the two sides apart."""
    page, base = flow.page, flow.workers.base
    if not base or not (name := flow_of(page, base.exports)) or name in flow.workers.script.unedited:
        return None
    stores = (FlowRunFolder(workspace.folder, flow.owner, viewport.name) for viewport in workspace.config.viewports)
    if all(passes_on_one_side(store.plays("base"), store.plays("pr")) for store in stores):
        return None
    about = Flow(name=name + BASE_SUFFIX, kept_despite=f"edits the flow {name}")
    return _PageFlow(page, base, name, base_version_of(page.name), about)


async def _sample_all(workspace: Workspace, flows: list[_PageFlow]) -> None:
    views = list(product(flows, workspace.config.viewports))
    for flow in flows:
        save_flow(workspace.folder, flow.owner, flow.about)
    done = 0

    async def sample(view: tuple[_PageFlow, Viewport]) -> None:
        nonlocal done
        flow, viewport = view
        rounds = await _sample_flow(workspace, flow, viewport)
        done += 1
        times = f", {rounds} times" if rounds > 1 else ""
        workspace.progress(f"Ran the flow {flow.about.name} ({viewport.name}){times} [{done}/{len(views)}]")

    await workspace.for_each(views, sample, may_write=True)


async def _sample_flow(workspace: Workspace, flow: _PageFlow, viewport: Viewport) -> int:
    """Runs a flow on both sides until the result is sure. Returns how many rounds that took."""
    page, runs = flow.page, workspace.config.confirmation_runs
    store = FlowRunFolder(workspace.folder, flow.owner, viewport.name)
    wanted, filming, hurried = END_SIGNALS, True, False
    at_load: list[Finding] | None = None
    # The flow that signs in has to start signed out.
    signed_in = page.signed_in and flow.export != workspace.config.setup

    async def play(number: int, browser_side: BrowserSide) -> FlowRun:
        side = browser_side.server.side
        async with open_playback(
            flow.workers,
            browser_side,
            page,
            viewport,
            number,
            signed_in=signed_in,
            measure=number == 1,
            hurried=hurried,
        ) as playback:
            trace = await playback.play(flow.export, store.video(side, number) if filming else None)
            run = await playback.capture_end(trace, wanted)
        return await asyncio.to_thread(store.save, side, number, run)

    async def take(number: int) -> Round:
        await workspace.data.begin_play()
        return await workspace.on_both(partial(play, number))

    async def compare(rounds: list[Round]) -> Assessment[Result]:
        nonlocal at_load, wanted, filming, hurried
        base, pr = ([one[side] for one in rounds] for side in SIDES)
        diff = partial(diff_flow, base, pr, viewport=viewport.name, context=workspace.context, runs=runs)
        result = await asyncio.to_thread(diff, at_load or [])
        if result.findings and at_load is None:
            at_load = await asyncio.to_thread(found_at_load, workspace, page, viewport)
            result = await asyncio.to_thread(diff, at_load) if at_load else result
        # Our pauses between steps can make a flow fail, so try it again without them.
        hurried |= all(not side[0].passed and len(side[0].trace.steps) > 2 for side in (base, pr))
        filming = not all(run.passed for run in (*base, *pr))
        wanted = END_SIGNALS if filming else signals_to_confirm(result.findings)
        return Assessment(result, bool(result.findings), result.samples_wanted)

    rounds, _ = await confirm(take, compare, runs)
    return len(rounds)


def signals_to_confirm(findings: list[Finding]) -> list[signals.Signal]:
    """Returns the signals to collect at the end of a further run. A costly one is left out unless it differs."""
    differing = {finding.category for finding in findings}
    return [signal for signal in END_SIGNALS if not signal.costly or signal.category in differing]


def found_at_load(workspace: Workspace, page: Page, viewport: Viewport) -> list[Finding]:
    """Returns what a page's stored samples show, so that a flow does not confirm it again."""
    base, pr = (workspace.folder.samples(workspace.folder.place(side, page.name, viewport.name)) for side in SIDES)
    return diff_view(base, pr, viewport.name, workspace.context).findings if base and pr else []
