"""Evens out the clock and random numbers, records what is printed, and stops what would reach outside."""

from __future__ import annotations

import asyncio
import ctypes
import datetime
import gc
import io
import os
import random
import selectors
import sys
import threading
import time
import warnings
from collections.abc import Awaitable, Callable
from typing import Any

START = 1_930_404_600.0
"""2031-03-04T15:30:00Z."""
MAX_WAIT_SECONDS = 86_400
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_EFFECTS = {
    "writes a file": "os.chmod os.chown os.link os.mkdir os.remove os.rename os.rmdir os.symlink os.truncate os.utime "
    "os.setxattr os.removexattr os.chdir shutil.rmtree syslog.syslog",
    "opens a socket": "socket.bind socket.connect socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr "
    "socket.getnameinfo socket.sendto socket.sendmsg",
    "starts or signals a process": "subprocess.Popen os.system os.exec os.fork os.forkpty os.posix_spawn os.spawn "
    "os.kill os.killpg pty.spawn webbrowser.open",
}
_EFFECT_OF = {event: effect for effect, events in _EFFECTS.items() for event in events.split()}


class _UnclosableOutput(io.BytesIO):
    def close(self) -> None:
        """Stays open, since a function that closes its output must not silence the next one."""


class World:
    def __init__(self) -> None:
        self.elapsed = 0.0
        self.read_clock = False
        self.stopped = ""
        self._seed = 0
        self._drew = False
        self._bytes = random.Random(0)
        self._output = _UnclosableOutput()
        self._replace_clock()
        self._seed_random_sources()
        self.loop = asyncio.SelectorEventLoop(_ClockAdvancingSelector(self))
        asyncio.set_event_loop(self.loop)
        sys.stdout = sys.stderr = io.TextIOWrapper(self._output, "utf-8", "backslashreplace", write_through=True)
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ResourceWarning)
        warnings.filterwarnings("ignore", "coroutine .* was never awaited")
        warnings.formatwarning = lambda message, category, *_, **__: f"{category.__name__}: {message}\n"
        # When an object is collected depends on earlier calls.
        sys.unraisablehook = lambda _: None
        sys.addaudithook(self._stop_outside_effect)

    def reset(self, seed: int) -> None:
        self.elapsed, self._seed, self._drew = 0.0, seed, False
        random.seed(seed)
        self._bytes.seed(seed)

    def drew_random(self) -> bool:
        """Whether the play drew a random number. Ask only once, since this draws one itself."""
        return self._drew or random.random() != random.Random(self._seed).random()

    def take_printed(self) -> str:
        text = self._output.getvalue()
        if text:
            self._output.seek(0)
            self._output.truncate()
        return text.decode(errors="replace")

    def sleep(self, seconds: float) -> None:
        if not seconds >= 0:
            raise ValueError("sleep length must be non-negative")
        self.elapsed += seconds

    def settle(self, awaitable: Awaitable[Any]) -> asyncio.Future[Any]:
        """Runs an awaitable to its end. To wait for one that never ends takes no time on the clock."""
        future, began = asyncio.ensure_future(awaitable, loop=self.loop), self.elapsed
        self.loop.run_until_complete(asyncio.wait([future], timeout=MAX_WAIT_SECONDS))
        if not future.done():
            self.elapsed = began
        return future

    def _read_clock(self) -> float:
        self.read_clock = True
        return START + self.elapsed

    def _replace_clock(self) -> None:
        for name in ("time", "monotonic", "perf_counter", "process_time"):
            setattr(time, name, self._read_clock)
            setattr(time, f"{name}_ns", lambda: round(self._read_clock() * 1e9))
        for name in ("gmtime", "localtime", "ctime"):
            setattr(time, name, self._default_to_now(getattr(time, name)))
        time.sleep = self.sleep  # type: ignore[assignment]
        wait = threading.Event.wait

        def wait_alone(event: threading.Event, timeout: float | None = None) -> bool:
            """Waits for an event. With no other thread to set it, that is a way to sleep."""
            if timeout is None or event.is_set() or threading.active_count() > 1:
                return wait(event, timeout)
            self.sleep(max(timeout, 0))
            return False

        threading.Event.wait = wait_alone  # type: ignore[method-assign, assignment]
        # A subclass in its place would fail the `type(x) is datetime` of the code under test.
        methods = gc.get_referents(datetime.datetime.__dict__)[0]
        methods["now"] = classmethod(lambda cls, tz=None: cls.fromtimestamp(self._read_clock(), tz))
        methods["utcnow"] = classmethod(lambda cls: cls.fromtimestamp(self._read_clock()))
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.datetime))

    def _default_to_now(self, convert: Callable[[float], object]) -> Callable[..., object]:
        return lambda seconds=None: convert(self._read_clock() if seconds is None else seconds)

    def _seed_random_sources(self) -> None:
        def urandom(size: int) -> bytes:
            self._drew = True
            return bytes(self._bytes.getrandbits(8) for _ in range(size))

        seed = random.Random.seed

        def seeded(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed(generator, urandom(8) if a is None else a, version)

        os.urandom = random._urandom = urandom  # type: ignore[attr-defined]
        random.Random.seed = seeded  # type: ignore[assignment, method-assign]

    def _stop_outside_effect(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            writes = arguments[2] & _WRITES and arguments[0] != os.devnull
        else:
            writes = event == "sqlite3.connect" and arguments[0] != ":memory:"
        if effect := "writes a file" if writes else _EFFECT_OF.get(event):
            self.stopped = effect
            raise PermissionError(f"It {effect}, which BehaviorDiff does not allow.")


class _ClockAdvancingSelector(selectors.SelectSelector):
    """Moves the clock on instead of waiting for a timer."""

    def __init__(self, world: World) -> None:
        super().__init__()
        self._world = world

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        ready = super().select(None if timeout is None else 0)
        if timeout and not ready:
            # The clock's figure is too large to hold a smaller step.
            self._world.sleep(timeout + 1e-6)
        return ready
