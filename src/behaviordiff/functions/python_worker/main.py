"""Answers the requests of `docs/workers.md`, one JSON line at a time."""

from __future__ import annotations

import builtins
import dis
import functools
import importlib
import inspect
import json
import resource
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from .annotations import Json
from .probes import Probes
from .snapshot import Snapshots, Surroundings, is_iterator, is_public, read_async
from .surface import Library
from .world import World

MOST_MEMORY = 4 << 30
MOST_RECORDED = 1000
MOST_SLEEP = 1e9
_SCALARS = (str, int, float, bytes, tuple, frozenset, type(None))


def serve(channel: int) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    with open(channel, "rb") as requests, open(channel, "wb", closefd=False) as answers:

        def answer(value: object) -> None:
            answers.write(json.dumps(value).encode() + b"\n")
            answers.flush()

        worker = Worker(json.loads(requests.readline())["load"])
        answer({"failures": worker.library.failures})
        for request in map(json.loads, requests):
            if "describe" in request:
                answer({"exports": worker.library.exports(), "failures": worker.library.failures})
            elif "coverage" in request:
                answer({"lines": worker.lines.take(), "probes": worker.probes.take()})
            else:
                for steps in request["call"]:
                    worker.play(steps, request["seed"], answer)


class Lines:
    """The lines of the library's own files that have run."""

    def __init__(self, root: str) -> None:
        self._root = root + "/"
        self._ran: dict[str, set[int]] = defaultdict(set)
        self._tracers: dict[str, Callable[..., Any] | None] = {}

    def trace(self, frame: FrameType, event: str, argument: object) -> Any:
        file = frame.f_code.co_filename
        if file not in self._tracers:
            self._tracers[file] = self._tracer(self._ran[file].add) if file.startswith(self._root) else None
        return self._tracers[file]

    def take(self) -> dict[str, list[int]]:
        taken = {file.removeprefix(self._root): list(lines) for file, lines in self._ran.items() if lines}
        for lines in self._ran.values():
            lines.clear()
        return taken

    @staticmethod
    def _tracer(add: Callable[[int], None]) -> Callable[..., Any]:
        def trace(frame: FrameType, event: str, argument: object) -> Any:
            if event == "line":
                add(frame.f_lineno)
            return trace

        return trace


class Worker:
    def __init__(self, load: Json) -> None:
        self._world, self.lines = World(), Lines(load["root"])
        self._trace = self.lines.trace if load["measure"] else None
        self._root = load["root"] + "/"
        self._recorded: dict[str, list[Any]] = {}
        self._labels: dict[int, str] = {}
        self._described: set[str] = set()
        self._unseen: dict[str, str] = {}
        self._around = Surroundings(lambda _: False, self._labels, self._world.settle)
        self.probes = Probes(load["root"], load.get("probes", {}))
        vars(builtins)["emit"] = functools.partial(self._record, "emitted")
        self._world.begin(0)
        with self._measured():
            self.library = Library(load["root"], load["searchPath"], [module["name"] for module in load["modules"]])
        self._around = self._around._replace(is_own=functools.cache(self.library.is_own))

    @contextmanager
    def _measured(self) -> Iterator[None]:
        self.probes.begin()
        sys.settrace(self._trace)
        try:
            yield
        finally:
            sys.settrace(None)
            self.probes.end()

    def play(self, steps: list[Json], seed: int, answer: Callable[[Json], None]) -> None:
        self._world.begin(seed)
        self._labels.clear()
        scope: Json = {"spy": self._spy}
        for step in steps:
            outcome = self._step(step, scope, is_last=step is steps[-1])
            answer(outcome | {"random": True} if step is steps[-1] and self._world.drew_random() else outcome)

    def _step(self, step: Json, scope: Json, is_last: bool) -> Json:
        world, receiver = self._world, step["receiver"]
        world.stopped, world.read_clock = "", False
        scope.pop(step["label"], None)
        try:
            scope |= {local: _imported(*place) for local, place in step["names"].items()}
            arguments = [eval(_compiled(source), scope) for source in step["arguments"]]
            holder = scope[receiver] if receiver else None
        except BaseException:
            return {"skipped": True}
        scope |= {f"_{index}": value for index, value in enumerate(arguments)}
        before = {index: self._look().of(one) for index, one in enumerate(arguments) if not isinstance(one, _SCALARS)}
        self._recorded, self._unseen = {}, {}
        world.take_printed()
        outcome: Json = {}
        began = world.elapsed
        with self._measured():
            try:
                self._run(step, scope, is_last, outcome)
            except MemoryError:
                outcome["ended"] = "hang"
            except BaseException as error:
                outcome["raised"] = self._describe_error(error, is_last)
            # Taken first, since looking at the state may call back, print or sleep.
            outcome |= {key: list(values) for key, values in self._recorded.items()}
            seen: Json = {"printed": world.take_printed(), "slept": round(min(world.elapsed - began, MOST_SLEEP), 4)}
            seen["state"] = holder is not None and self._look(is_last).of(holder, receiver)
        after = {index: self._look().of(arguments[index]) for index in before}
        seen["arguments"] = {index: one for index, one in after.items() if one != before[index]}
        seen |= {"stopped": world.stopped, "clock": world.read_clock, "unseen": is_last and self._unseen}
        return outcome | {key: value for key, value in seen.items() if value}

    def _run(self, step: Json, scope: Json, is_last: bool, outcome: Json) -> None:
        result = eval(_compiled(step["code"]), scope)
        if inspect.isawaitable(result):
            outcome["awaited"] = True
            result = self._world.loop.run_until_complete(result)
        if isinstance(result, AsyncIterator):
            outcome["lazy"] = "async"
            result = iter(self._world.loop.run_until_complete(read_async(result)))
        shape = self.library.shape_of(result)
        if is_iterator(result) and not shape:
            outcome.setdefault("lazy", "plain")
            outcome["returned"] = self._look(is_last).read(result, lambda so_far: outcome.update(returned=so_far))
            return
        outcome["returned"] = self._look(is_last).of(result)
        scope[step["label"]] = result
        if shape:
            self._labels.setdefault(id(result), step["label"])
            outcome["shape"] = shape
            if shape not in self._described:
                self._described.add(shape)
                outcome["members"] = self.library.members(result)

    def _look(self, deep: bool = False) -> Snapshots:
        return Snapshots(self._around, deep, self._unseen)

    def _record(self, key: str, value: object) -> None:
        if len(values := self._recorded.setdefault(key, [])) < MOST_RECORDED:
            values.append(self._look().of(value))
        else:
            self._unseen[f"over {MOST_RECORDED:,} callbacks or emitted values"] = ""

    def _spy(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def callback(*arguments: Any, **named: Any) -> Any:
            self._record("callbacks", [*arguments, *[named] * bool(named)])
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
        look = self._look(is_last)
        fields = {key: look.part(one) for key, one in vars(error).items() if is_public(key)}
        fields |= look.links_of(error)
        fields["(built-in base)"] = next(one.__name__ for one in type(error).__mro__ if one.__module__ == "builtins")
        incidental = not deliberate and not isinstance(error, SystemExit)
        return {"type": type(error).__name__, "message": message, "fields": fields, "incidental": incidental}


_RAISES = (dis.opmap["RAISE_VARARGS"], dis.opmap["RERAISE"])


@functools.lru_cache(maxsize=10_000)
def _compiled(source: str) -> CodeType:
    try:
        return compile(source, "<call>", "eval")
    except SyntaxError:
        # Such as `v0[_0] = _1`.
        return compile(source, "<call>", "exec")


def _imported(module: str, name: str) -> Any:
    found = sys.modules.get(module) or importlib.import_module(module)
    return getattr(found, name) if name else found
