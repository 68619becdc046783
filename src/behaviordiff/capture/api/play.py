"""What one visit has asked of the API so far, and what is to be done to its answers."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from behaviordiff.capture.api.live_data import Fixes
from behaviordiff.capture.api.requests import operation_of
from behaviordiff.model.record import Side
from behaviordiff.model.sample import endpoint_name
from behaviordiff.model.steps.scenario import Fault

_ID = re.compile(r"/(?!v\d)[^/ ]*\d[^/ ]*")


@dataclass
class ApiPlay:
    """Frames and service workers that no visit speaks for get one with the defaults."""

    side: Side | None = None
    number: int = 0
    path_of: Callable[[str], str] = str
    """Turns a URL into what the report calls it."""
    label: str = ""
    """Such as `page home`. A recording keeps it with each answer."""
    shares_files: bool = True
    fixes: Fixes = field(default_factory=dict)
    fault: Fault | None = None
    released: asyncio.Event = field(default_factory=asyncio.Event)
    """Lets a slow answer through."""
    written: set[str] = field(default_factory=set)
    """The origins that it has written to."""
    held: set[tuple[str, str, str | None]] = field(default_factory=set)
    """The method, URL and GraphQL operation of each request that a guard held back while it was open."""
    asked: Counter[Hashable] = field(default_factory=Counter)
    place: int = 0
    """How far it has got in the recording."""
    used: set[int] = field(default_factory=set)
    """The recording's entries that it has had."""
    signed_in: bool = False
    """Whether it began with the session that `setup` made."""
    cookies: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    """By method and URL, the Cookie header of each request for data, which Playwright does not tell."""

    def fault_for(self, method: str, url: str, body: str | None) -> Fault | None:
        """Returns the fault to inject into this request. Ids in the path are ignored, as they differ between plays."""
        if not self.fault:
            return None
        name = endpoint_name(method, self.path_of(url), operation_of(method, url, body))
        return self.fault if _ID.sub("/*", name) == _ID.sub("/*", self.fault.request) else None

    def is_slow(self, method: str, url: str, body: str | None) -> bool:
        fault = self.fault_for(method, url, body)
        return bool(fault and fault.kind == "slow" and not self.released.is_set())
