"""The actions that let the page's timers run."""

import math
from collections.abc import Iterator

from behaviordiff.model.steps.scenario import PageControls
from behaviordiff.scenarios.actions.base import Action, Move, PageInput
from behaviordiff.scenarios.suggestions import Suggestions

WAIT_MS = 3000
RETRIES_MS = 10_000
MAX_MOVE_MS = 24 * 3600 * 1000
CLOCK_WEIGHT = 0.7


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


class MoveClock(Action):
    """Waits out a long timer by moving the clock, and runs the timers that are then due."""

    use: str = "clock"
    seconds: int

    only_waits = True

    @classmethod
    def moves_on_page(cls, page: PageControls, suggestions: Suggestions) -> Iterator[Move]:
        delays = cls.select_reachable(page.long_delays)
        moves = {move.key: move for move in map(cls.move_past, (min(delays), max(delays)) if delays else ())}
        yield from moves.values()

    @staticmethod
    def select_reachable(delays_ms: list[float]) -> list[float]:
        """Returns the delays that are too long for `Wait`, and short enough to move the clock past."""
        return [delay for delay in delays_ms if WAIT_MS < delay <= MAX_MOVE_MS]

    @classmethod
    def move_past(cls, delay_ms: float) -> Move:
        # Whole seconds, since a delay that was computed from the time differs a little between the sides.
        action = cls(seconds=math.ceil(delay_ms / 1000))
        return Move(action, action.family, action.seconds, CLOCK_WEIGHT)

    async def perform(self, page: PageInput) -> None:
        await page.move_clock(self.seconds * 1000)

    def phrase(self) -> str:
        minutes, seconds = divmod(self.seconds, 60)
        return f"Wait {minutes} minutes" if minutes > 1 and not seconds else f"Wait {self.seconds} seconds"

    def playwright_calls(self) -> list[str]:
        return [f"page.waitForTimeout({self.seconds * 1000})"]
