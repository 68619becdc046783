"""One run of a flow, and where it lives in the run folder."""

from dataclasses import dataclass
from pathlib import Path

from behaviordiff.model.folder import RunFolder, file_name
from behaviordiff.model.record import Side
from behaviordiff.model.sample import Sample
from behaviordiff.model.steps.trace import Flow, SuiteTest, Trace

BASE_SUFFIX = " (base)"
"""Follows the name of the base's version of a flow or a test."""


@dataclass(frozen=True)
class FlowRun:
    """One run of a flow on one side: its trace, and the page as it left it."""

    trace: Trace
    end: Sample
    png: bytes | None = None
    """The screenshot of `end`, until the run is saved."""

    @property
    def passed(self) -> bool:
        return self.trace.ending == "done"


@dataclass(frozen=True)
class FlowRunFolder:
    """The runs of a page's flow in one viewport. With no page, those of `setup`."""

    folder: RunFolder
    page: str | None
    viewport: str

    def plays(self, side: Side) -> list[FlowRun]:
        traces, ends = self.folder.numbered(self._place(side) / "traces", Trace), self.folder.samples(self._place(side))
        return [FlowRun(trace, end) for trace, end in zip(traces, ends, strict=False)]

    def save(self, side: Side, number: int, run: FlowRun) -> FlowRun:
        """Stores a run, and returns it with the paths of its video and its screenshot."""
        trace = run.trace
        if (video := self.video(side, number)).is_file():
            trace = trace.model_copy(update={"video": video.relative_to(self.folder.root).as_posix()})
        self.folder.save(self._place(side) / "traces" / f"{number}.json", trace)
        return FlowRun(trace, self.folder.save_sample(self._place(side), number, run.end, run.png))

    def video(self, side: Side, number: int) -> Path:
        return self.folder.root / "videos" / self._owner / f"{file_name(self.viewport)}-{side}-{number}.mp4"

    @property
    def _owner(self) -> str:
        return "_setup" if self.page is None else file_name(self.page)

    def _place(self, side: Side) -> Path:
        return self.folder.root / "samples" / self._owner / file_name(self.viewport) / side / "flow"


def base_version_of(page: str) -> str:
    """Returns the name that the base's version of a page's flow is stored under, in place of the page's."""
    return f"base flow of {page}"


def passes_on_one_side(base: list[FlowRun], pr: list[FlowRun]) -> bool:
    return any(play.passed for play in base) != any(play.passed for play in pr)


def save_flow(folder: RunFolder, page: str, flow: Flow) -> None:
    folder.save(_flow_file(folder, page), flow)


def stored_flow(folder: RunFolder, page: str) -> Flow | None:
    return folder.load(file, Flow) if (file := _flow_file(folder, page)).is_file() else None


def save_test(folder: RunFolder, test: SuiteTest) -> None:
    folder.save(folder.root / "samples" / file_name(test.owner) / "test.json", test)


def stored_tests(folder: RunFolder) -> list[SuiteTest]:
    tests = (folder.load(file, SuiteTest) for file in folder.root.glob("samples/*/test.json"))
    return sorted(tests, key=lambda test: (test.file, test.line, test.owner))


def _flow_file(folder: RunFolder, page: str) -> Path:
    return folder.root / "samples" / file_name(page) / "flow.json"
