"""The actions that let the page's timers run."""

from behaviordiff.scenarios.actions.base import Action, PageInput

WAIT_MS = 3000
RETRIES_MS = 10_000


class Wait(Action):
    """Lets the timers run that are due within `WAIT_MS`."""

    use: str = "wait"

    words, call = f"Wait {WAIT_MS // 1000} seconds", f"waitForTimeout({WAIT_MS})"
    only_waits = True

    async def perform(self, page: PageInput) -> None:
        await page.wait_for_timers(WAIT_MS)


class WaitForRetries(Action):
    """Runs the timers that are due within `RETRIES_MS` at once, again and again until the page changes."""

    use: str = "retries"

    words, call = "Wait for the page's retries", f"waitForTimeout({RETRIES_MS})"
    only_waits = True

    async def perform(self, page: PageInput) -> None:
        await page.run_retries()
