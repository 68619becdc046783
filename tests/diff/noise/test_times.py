"""Whether two times differ does not depend on when the run takes place."""

import random
from datetime import UTC, datetime, timedelta, timezone

from runner.projects import sides

from behaviordiff.config.settings import Config
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.model.run import Build, Run

STAMPS = ["%H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S", "%-I:%M:%S %p"]
MOVED = [
    ("Opens 09:00:00", "Opens 21:00:00"),
    ("Opens 09:00:00", "Opens 09:01:00"),
    ("Opens 9:00:00 AM", "Opens 9:00:00 PM"),
    ("Opens 09:00:00", "Opens 14:00:00"),
    ("Departs 09:00:30", "Departs 21:00:30"),
    ("Departs 09:00:30", "Departs 14:00:30"),
    ("Sent 2020-05-01T09:00:10Z", "Sent 2020-05-01T09:00:20Z"),
]


def noise_at(start, **fields):
    builds = {"base": Build(label=""), "pr": Build(label=""), "config": Config(timezone_id="Asia/Tokyo")}
    end = start + timedelta(minutes=3)
    return BuildNoise.of(Run(tool_version="", started=start, clock_start=end, **builds, **fields))


def starts():
    """Every 50 seconds around the hours that matter, and any others, on machines in several zones."""
    dice, day = random.Random(9), datetime(2026, 3, 1, tzinfo=UTC)
    near = [hour * 3600 + second for hour in (0, 4, 9, 12, 21) for second in range(-280, 120, 50)]
    for second in [*near, *(dice.randrange(86_400) for _ in range(20))]:
        for hours in (0, 5, -8):
            yield (day + timedelta(seconds=second)).astimezone(timezone(timedelta(hours=hours)))


def test_a_time_that_moved_differs_at_every_hour(tmp_path):
    written = sides(tmp_path, {}, {"lap.js": "best = '9:00:41'"}, {"lap.js": "best = '9:00:52'"}).written_times
    for start in starts():
        noise, now = noise_at(start, written_times=written), int(start.timestamp())
        expiries = (f"until={now + 3600}", f"until={now + 7200}")
        for base, pr in [*MOVED, ("Lap 09:00:41", "Lap 09:00:52"), expiries]:
            assert not noise.same(base, pr), (start, base, pr)


def test_build_stamps_are_the_same_at_every_hour():
    dice = random.Random(4)
    for start in starts():
        cached = start - timedelta(seconds=dice.randrange(3 * 86_400))
        noise = noise_at(start, cached_builds=[(cached, cached + timedelta(minutes=1))])
        pr = start + timedelta(seconds=dice.randrange(180))
        for base in (start + timedelta(seconds=dice.randrange(180)), cached + timedelta(seconds=30)):
            if base.second == pr.second == 0:
                continue
            assert noise.same(f"v{int(base.timestamp())}", f"v{int(pr.timestamp())}")
            for zone in (start.tzinfo, UTC, timezone(timedelta(hours=9))):
                for stamp in STAMPS:
                    old, new = (moment.astimezone(zone).strftime(f"Built {stamp}") for moment in (base, pr))
                    assert noise.same(old, new), (start, old, new)
