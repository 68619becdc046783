"""Recognises a side's own commit and build time in what its pages show."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from behaviordiff.model.run import Run

_EPOCH = re.compile(r"(?<![\d.])(\d{10})(\d{3}|\.\d+)?(?!\d)")
_CLOCK = re.compile(r"(?<![\d:])(\d{1,2}):(\d\d):\d\d(?:\.\d+)?")
_HEX = re.compile(r"\b[0-9a-f]{7,40}\b")


@dataclass(frozen=True)
class BuildNoise:
    """What is known of the two builds, as evidence that a value is theirs and not the app's."""

    commits: tuple[str, ...] = ()
    builds: tuple[tuple[datetime, timedelta], ...] = ()
    """When each machine began to build, in its own time zone, and for how long."""

    @classmethod
    def of(cls, run: Run) -> "BuildNoise":
        commits = tuple(build.commit for build in (run.base, run.pr) if build.commit)
        times = (run.shard_times or [(run.started, run.clock_start)]) + run.cached_builds
        return cls(commits, tuple((start, max(start, end) - start + timedelta(minutes=2)) for start, end in times))

    def canonical(self, text: str) -> str:
        """The text with a star for each commit and build time."""
        if not any(map(str.isdigit, text)):
            return text
        text = _EPOCH.sub(lambda match: "*" if self._on_the_day(int(match[1])) else match[0], text)
        text = _HEX.sub(lambda match: "*" if any(one.startswith(match[0]) for one in self.commits) else match[0], text)
        return _CLOCK.sub(lambda match: "*" if self._during_run(int(match[1]), int(match[2])) else match[0], text)

    def same(self, base: str, pr: str) -> bool:
        return base == pr or self.canonical(base).split() == self.canonical(pr).split()

    def _during_run(self, hour: int, minute: int) -> bool:
        # Modulo twelve hours, for clocks with AM and PM. A minute's grace, as the page's clock starts on one.
        return any(
            (hour * 60 + minute - start.hour * 60 - start.minute + 1) % 720 <= span.total_seconds() / 60 + 2
            for local, span in self.builds
            for start in (local, local.astimezone(UTC))
        )

    def _on_the_day(self, epoch: int) -> bool:
        return any(abs(epoch - start.timestamp()) < 86_400 for start, _ in self.builds)
