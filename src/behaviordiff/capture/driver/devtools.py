"""The DevTools protocol calls with which collectors look at a page."""

import asyncio
import base64
from typing import Any

from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.visit import ANSWER_SECONDS, WORLD, Visit

_TAB = {"type": "rawKeyDown", "key": "Tab", "code": "Tab", "windowsVirtualKeyCode": 9}


async def stop_script(visit: Visit) -> None:
    await asyncio.wait_for(visit.cdp.send("Runtime.terminateExecution"), 5)


async def screenshot(visit: Visit, area: dict[str, int] | None) -> bytes:
    """Takes a screenshot in CSS pixels. Unlike Playwright's, it does not wait for a font that never comes."""
    factor = (visit.screen or {}).get("deviceScaleFactor", 1)
    options = {"clip": {**(area or {}), "scale": 1 / factor}, "optimizeForSpeed": True}
    async with asyncio.timeout(60):
        if visit.screen:
            # A screenshot is taken with the screen that its own session has set, and leaves the page with that one.
            await visit.cdp.send("Emulation.setDeviceMetricsOverride", visit.screen)
        return base64.b64decode((await visit.cdp.send("Page.captureScreenshot", options))["data"])


async def own_frames(visit: Visit) -> list[str]:
    """The ids of the frames that share the page's origin."""
    top = (await visit.cdp.send("Page.getFrameTree"))["frameTree"]

    def below(tree: dict[str, Any]) -> list[str]:
        found = []
        for child in tree.get("childFrames", []):
            frame = child["frame"]
            if frame["securityOrigin"] == top["frame"]["securityOrigin"] or frame["url"].startswith("about:"):
                found += [frame["id"], *below(child)]
        return found

    return below(top)


async def has_shared_workers(visit: Visit) -> bool:
    """Asks the browser, since Playwright tells neither of shared workers nor of their requests."""
    context = (await visit.cdp.send("Target.getTargetInfo"))["targetInfo"]["browserContextId"]
    targets = (await visit.cdp.send("Target.getTargets", {"filter": [{"type": "shared_worker"}]}))["targetInfos"]
    return any(target["browserContextId"] == context for target in targets)


async def press_tab(visit: Visit, times: int) -> None:
    async with asyncio.timeout(ANSWER_SECONDS * 2):
        # The browser keeps key events in order, so none needs to wait for the one before.
        await asyncio.gather(*(visit.cdp.send("Input.dispatchKeyEvent", _TAB) for _ in range(times)))


async def throttle(visit: Visit, megabits: float, latency_ms: int) -> None:
    rate = megabits * 125_000
    link = {"offline": False, "latency": latency_ms, "downloadThroughput": rate, "uploadThroughput": rate}
    await visit.cdp.send("Network.enable")
    await visit.cdp.send("Network.emulateNetworkConditions", link)


async def run_at_each_load(visit: Visit, name: str) -> None:
    """Run a script from js/ before the page's own, in the world that `inspect` uses."""
    await visit.cdp.send("Page.enable")
    await visit.cdp.send("Page.addScriptToEvaluateOnNewDocument", {"source": scripts.call(name), "worldName": WORLD})


async def start_script_timer(visit: Visit) -> None:
    # Thread time, unlike wall time, hardly grows when the machine is busy.
    await visit.cdp.send("Performance.enable", {"timeDomain": "threadTicks"})


async def thread_times_ms(visit: Visit) -> tuple[float, float]:
    """The main thread's CPU time in scripts, and in scripts, styles and layouts together."""
    seconds = {one["name"]: one["value"] for one in (await visit.cdp.send("Performance.getMetrics"))["metrics"]}
    script = seconds["ScriptDuration"] * 1000
    return script, script + (seconds["RecalcStyleDuration"] + seconds["LayoutDuration"]) * 1000


async def start_counting_calls(visit: Visit) -> None:
    await visit.cdp.send("Profiler.enable")
    await visit.cdp.send("Profiler.startPreciseCoverage", {"callCount": True, "detailed": False})


async def counted_calls(visit: Visit) -> int:
    scripts = (await visit.cdp.send("Profiler.takePreciseCoverage"))["result"]
    own = (script for script in scripts if script["url"].startswith("http"))
    return sum(function["ranges"][0]["count"] for script in own for function in script["functions"])
