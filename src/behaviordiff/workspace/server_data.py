"""Puts the servers' data back around the plays that may change it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from behaviordiff.capture.world.request_guard import RequestGuard


@dataclass
class ServerData:
    reset: Callable[[], Awaitable[None]] | None = None
    """Runs `commands.reset` on both sides, or puts back the databases that the run made."""
    sign_in: Callable[[], Awaitable[object]] | None = None
    """Makes the session again, which a reset may have wiped."""
    restart: Callable[[], Awaitable[None]] | None = None
    """Starts the servers anew on their first files. It stands in for `reset` around scenarios."""
    is_own: bool = False
    """Whether the run made the databases. They are then put back even after reads, which may mark something as seen."""
    _is_used: bool = False

    async def begin_scenario(self, guard: RequestGuard) -> None:
        if guard.writable or self.is_own:
            await self.begin_play()
            await self.undo_writes(guard)

    async def undo_writes(self, guard: RequestGuard) -> None:
        """Restarts the servers if a scenario has written to them."""
        if self.restart and guard.has_written:
            guard.has_written = False
            await self.restart()

    async def begin_play(self) -> None:
        self._is_used = True
        await self.restore()
        self._is_used = True

    async def restore(self) -> None:
        """To be called before pages are captured again, which must not show what a play left."""
        if self.reset and self._is_used:
            self._is_used = False
            await self.reset()
            if self.sign_in:
                await self.sign_in()
