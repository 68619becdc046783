"""Loads a page, and judges whether there is anything on it to compare."""

import re
from dataclasses import dataclass, field

from playwright.async_api import TimeoutError as NavigationTimeoutError

from behaviordiff.capture.driver.settle import CAP_SECONDS, MAX_DOCUMENTS, settle
from behaviordiff.capture.driver.story import is_story, play_story
from behaviordiff.capture.driver.visit import ANSWER_SECONDS, Visit
from behaviordiff.capture.world.request_guard import REQUEST_FAILED
from behaviordiff.config.settings import Page
from behaviordiff.model.sample import LoadOutcome

SPLASH_MS = 10_000
"""The longest timer that is waited for on a page with next to nothing on it."""
SPLASH_CHARACTERS = 30
MIN_PRECACHED_FILES = 20


@dataclass
class LoadResult:
    """Whether a page loaded, and how much it shows."""

    outcome: LoadOutcome = "ok"
    problem: str = ""
    password_form: bool = False
    characters: int = 0
    broken_by_script: bool = False
    play_failure: str = ""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def after(cls, error: Exception, visit: Visit) -> "LoadResult":
        """Says how a load failed, from the error that ended it."""
        if visit.crashed:
            return cls("crashed", "crashes the browser tab")
        if isinstance(error, NavigationTimeoutError):
            return cls("hung", "gets no answer from the server in 30 s")
        if isinstance(error, TimeoutError):
            return cls("hung", f"hangs: it did not respond for {ANSWER_SECONDS} s or more")
        if (visit.status or 0) >= 400:
            return cls("failed", f"answers {visit.status}")
        code = re.search(r"net::\w+", str(error))
        reason = code[0].replace("SOCKS_", "") if code else str(error).partition("\n")[0].removeprefix("Page.goto: ")
        return cls("failed", f"does not load: {reason}")


async def load_page(visit: Visit, page: Page) -> LoadResult:
    """Loads a page, lets it settle, and judges whether it shows anything.

    Raises TimeoutError if the page hangs; `LoadResult.after` puts that and any other error into words.
    """
    visit.name_play(f"page {page.name}")
    play_failure = ""
    if is_story(page):
        play_failure = await play_story(visit, page)
    else:
        await visit.goto(page.url)
    settled = await settle(visit, wait_for=page.wait_for or page.selector)
    if visit.documents >= MAX_DOCUMENTS:
        return LoadResult("hung", "keeps reloading")
    if (visit.status or 0) >= 400:
        return LoadResult("failed", f"answers {visit.status}")
    if visit.page.url.startswith("chrome-error:"):
        return LoadResult("failed", f"leads to {visit.traffic.just_failed() or 'a page'}, which does not load")
    if settled.parsing:
        return LoadResult("hung", f"is still waiting for {settled.waiting_for[0]} after {CAP_SECONDS:.0f} s")

    content = await visit.inspect("content", {"selector": page.selector})
    if settled.missing:
        return LoadResult("blank", f"never shows {page.wait_for or page.selector}", content["password"])
    if _is_sparse(content) and content["whole"]:
        await visit.begin(SPLASH_MS)
        settled = await settle(visit)
        content = await visit.inspect("content", {"selector": None})
    if not content["characters"] and not content["things"]:
        return LoadResult("blank", play_failure or "is blank")
    visit.browser_side.precaching.is_seen |= _only_precaches(visit)
    return LoadResult(
        password_form=content["password"],
        characters=content["characters"],
        broken_by_script=(_is_sparse(content) or (content["unmounted"] and content["characters"] < 300))
        and content["whole"]
        and _script_failed(visit),
        play_failure=play_failure,
        notes=[f"Never settled: {what}." for what in settled.waiting_for],
    )


def _only_precaches(visit: Visit) -> bool:
    """Whether a service worker fetched many files by itself, and gave the page no data."""
    entries = visit.traffic.entries.values()
    gave_data = any(entry.from_worker and entry.request.resource_type in ("fetch", "xhr") for entry in entries)
    return visit.traffic.worker_requests >= MIN_PRECACHED_FILES and not gave_data


def _is_sparse(content: dict[str, int]) -> bool:
    return content["characters"] <= SPLASH_CHARACTERS and content["things"] <= 1


def _script_failed(visit: Visit) -> bool:
    scripts = (entry for entry in visit.traffic.entries.values() if entry.request.resource_type == "script")
    thrown = (line.text for line in visit.console.lines if line.level == "exception")
    # A script is not at fault for a request that was held back.
    threw = any(not (visit.api.held and REQUEST_FAILED.search(text)) for text in thrown)
    return threw or any(entry.failure or (entry.status or 0) >= 400 for entry in scripts)
