"""Answers the requests of `docs/workers.md`, one JSON line at a time."""

from __future__ import annotations

import builtins
import dis
import functools
import inspect
import json
import resource
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from .annotations import Json
from .calls import CallMaker
from .probes import Probes
from .snapshot import Snapshotter, is_iterator, is_public, read_async
from .surface import LoadedModules
from .world import World

MAX_MEMORY = 4 << 30
MAX_RECORDED = 1000
MAX_SLEEP = 1e9
_RAISES = (dis.opmap["RAISE_VARARGS"], dis.opmap["RERAISE"])
_SCALARS = (str, int, float, bytes, tuple, frozenset, type(None))


def serve(channel: int) -> None:
    """Answers the requests on the socket with this number, until it closes."""
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    with open(channel, "rb") as requests, open(channel, "wb", closefd=False) as answers:

        def answer(value: object) -> None:
            answers.write(json.dumps(value).encode() + b"\n")
            answers.flush()

        worker = StepRunner(json.loads(requests.readline())["load"])
        answer({})
        for request in map(json.loads, requests):
            if "describe" in request:
                answer({"exports": worker.library.describe_exports(), "failures": worker.library.failures})
            elif "coverage" in request:
                answer({"lines": worker.lines.take_lines(), "probes": worker.probes.take_hits()})
            else:
                for steps in request["call"]:
                    worker.play(steps, request["seed"], answer)


class LineTracer:
    """Collects the lines of the library's own files that run."""

    def __init__(self, root: str) -> None:
        self._root = root + "/"
        self._ran: dict[str, set[int]] = defaultdict(set)
        self._tracers: dict[str, Callable[..., Any] | None] = {}

    def trace(self, frame: FrameType, event: str, argument: object) -> Any:
        file = frame.f_code.co_filename
        if file not in self._tracers:
            self._tracers[file] = self._make_tracer(self._ran[file].add) if file.startswith(self._root) else None
        return self._tracers[file]

    def take_lines(self) -> dict[str, list[int]]:
        taken = {file.removeprefix(self._root): list(lines) for file, lines in self._ran.items() if lines}
        for lines in self._ran.values():
            lines.clear()
        return taken

    @staticmethod
    def _make_tracer(add: Callable[[int], None]) -> Callable[..., Any]:
        def trace(frame: FrameType, event: str, argument: object) -> Any:
            if event == "line":
                add(frame.f_lineno)
            return trace

        return trace


class StepRunner:
    def __init__(self, load: Json) -> None:
        self._world, self.lines = World(), LineTracer(load["root"])
        self._trace = self.lines.trace if load["probes"] is not None else None
        self._root = load["root"] + "/"
        self._recorded: dict[str, list[Any]] = {}
        self._labels: dict[int, str] = {}
        self._described: set[str] = set()
        self._unseen: dict[str, str] = {}
        self._is_own: Callable[[Any], bool] = lambda _: False
        self.probes = Probes(load["root"], load["probes"] or {})
        vars(builtins)["emit"] = functools.partial(self._record, "emitted")
        self._world.reset(0)
        with self._measure_coverage():
            self.library = LoadedModules(load["root"], load["searchPath"], load["modules"])
        self._is_own = functools.cache(self.library.is_own)

    @contextmanager
    def _measure_coverage(self) -> Iterator[None]:
        self.probes.resume()
        sys.settrace(self._trace)
        try:
            yield
        finally:
            sys.settrace(None)
            self.probes.pause()

    def play(self, steps: list[Json], seed: int, answer: Callable[[Json], None]) -> None:
        """Takes the steps from a fresh clock and seed, and answers with each outcome as soon as it is known."""
        self._world.reset(seed)
        self._labels.clear()
        maker = CallMaker(self._make_spy)
        for step in steps:
            outcome = self._take_step(step, maker, is_last=step is steps[-1])
            answer(outcome | {"random": True} if step is steps[-1] and self._world.drew_random() else outcome)

    def _take_step(self, step: Json, maker: CallMaker, is_last: bool) -> Json:
        """Makes one call, and returns all that it gave and did."""
        world, receiver = self._world, step["receiver"]
        world.stopped, world.read_clock = "", False
        maker.results.pop(step["label"], None)
        try:
            call, arguments = maker.prepare_call(step)
            holder = maker.results[receiver] if receiver else None
        except BaseException:
            return {"skipped": True}
        before = {
            index: self._snapshotter().take(one) for index, one in enumerate(arguments) if not isinstance(one, _SCALARS)
        }
        self._recorded, self._unseen = {}, {}
        world.take_printed()
        outcome: Json = {}
        began = world.elapsed
        with self._measure_coverage():
            try:
                self._observe_result(call(), step["label"], maker.results, is_last, outcome)
            except MemoryError:
                outcome["ended"] = "hang"
            except BaseException as error:
                outcome["raised"] = self._describe_error(error, is_last)
            # Taken first, since looking at the state may call back, print or sleep.
            outcome |= {key: list(values) for key, values in self._recorded.items()}
            seen: Json = {"printed": world.take_printed(), "slept": round(min(world.elapsed - began, MAX_SLEEP), 4)}
            seen["state"] = holder is not None and self._snapshotter(is_last).take(holder, receiver)
        after = {index: self._snapshotter().take(arguments[index]) for index in before}
        seen["arguments"] = {index: one for index, one in after.items() if one != before[index]}
        seen |= {"stopped": world.stopped, "clock": world.read_clock, "unseen": is_last and self._unseen}
        return outcome | {key: value for key, value in seen.items() if value}

    def _observe_result(self, result: Any, label: str, results: Json, is_last: bool, outcome: Json) -> None:
        """Awaits or reads what a call returned, writes it to `outcome`, and keeps it for later steps."""
        if inspect.isawaitable(result):
            outcome["awaited"] = True
            result = self._world.loop.run_until_complete(result)
        if isinstance(result, AsyncIterator):
            outcome["lazy"] = "async"
            result = iter(self._world.loop.run_until_complete(read_async(result)))
        shape = self.library.name_shape(result)
        if is_iterator(result) and not shape:
            outcome.setdefault("lazy", "plain")
            look = self._snapshotter(is_last)
            outcome["returned"] = look.drain_iterator(result, lambda so_far: outcome.update(returned=so_far))
            return
        outcome["returned"] = self._snapshotter(is_last).take(result)
        results[label] = result
        if shape:
            self._labels.setdefault(id(result), label)
            outcome["shape"] = shape
            if shape not in self._described:
                self._described.add(shape)
                outcome["members"] = self.library.describe_members(result)

    def _snapshotter(self, deep: bool = False) -> Snapshotter:
        return Snapshotter(self._world, self._is_own, self._labels, self._unseen, deep)

    def _record(self, key: str, value: object) -> None:
        if len(values := self._recorded.setdefault(key, [])) < MAX_RECORDED:
            values.append(self._snapshotter().take(value))
        else:
            self._unseen["recorded"] = ""

    def _make_spy(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Wraps a callback so that the arguments of each call are recorded."""

        def callback(*arguments: Any, **named: Any) -> Any:
            self._record("callbacks", [*arguments, named] if named else list(arguments))
            return function(*arguments)

        return callback

    def _describe_error(self, error: BaseException, is_last: bool) -> Json:
        last = error.__traceback__
        while last and last.tb_next:
            last = last.tb_next
        assert last
        code = last.tb_frame.f_code
        deliberate = code.co_filename.startswith(self._root) and code.co_code[last.tb_lasti] in _RAISES
        try:
            message = str(error)
        except Exception:
            message = ""
        look = self._snapshotter(is_last)
        fields = {key: look.take_nested(one) for key, one in vars(error).items() if is_public(key)}
        fields |= look.take_linked_errors(error)
        fields["(built-in base)"] = next(one.__name__ for one in type(error).__mro__ if one.__module__ == "builtins")
        incidental = not deliberate and not isinstance(error, SystemExit)
        return {"type": type(error).__name__, "message": message, "fields": fields, "incidental": incidental}
