"""The keys of behaviordiff.config.yml."""

from typing import Literal

from pydantic import ConfigDict, Field

from behaviordiff.model.record import Record

FailOn = Literal["never", "regression", "change"]
ThirdParty = Literal["allow", "block"]
Throttle = Literal["broadband", "slow-4g", "none"]


class Section(Record):
    model_config = ConfigDict(extra="forbid")


class Page(Section):
    url: str
    """A path on the app's origin."""
    name: str
    wait_for: str | None = None
    """A CSS selector that must match before the page is captured."""
    selector: str | None = None
    """Compare only the first element that matches this CSS selector."""
    signed_in: bool = True
    """False leaves out the session that `setup` made."""


class Viewport(Section):
    name: str
    width: int
    height: int
    color_scheme: Literal["light", "dark"] = "light"


class Commands(Section):
    """None is worked out from the project; an empty string is skipped."""

    install: str | None = None
    build: str | None = None
    start: str | None = None


class Ports(Section):
    base: int | None = None
    pr: int | None = None


class HealthCheck(Section):
    path: str = "/"
    timeout: float = 60


class Thresholds(Section):
    lcp: float = 200
    fcp: float = 100
    cls: float = 0.05
    bundle_size: float = 5
    tbt: float = 200
    tti: float | None = None
    dom_content_loaded: float | None = None
    script_time: float | None = None
    requests: float | None = None
    bytes: float | None = None


class Timing(Section):
    viewports: list[str] = []
    """Names of the viewports in which pages are timed. Default: the first."""
    throttle: Throttle = "broadband"


class Ignore(Section):
    selectors: list[str] = []
    """Elements left out of every comparison."""
    messages: list[str] = []
    """Console messages that contain one of these; `*` stands for any text."""
    urls: list[str] = []
    """Requests whose URL contains one of these; `*` stands for any text."""
    rules: list[str] = []
    """axe rule ids."""


class Explore(Section):
    seed: int = 12345
    scenario_budget: int = 40
    max_steps: int = 8
    time_limit: float = 300
    """Seconds for each page."""
    avoid: list[str] = []
    """CSS selectors of controls that are never used."""
    allow_writes: list[str] = []
    """Hosts, besides the servers that the run started, that may get writing requests."""


class Config(Section):
    version: Literal[1] = 1
    pages: list[Page] = Field(default_factory=lambda: [Page(url="/", name="home")])
    viewports: list[Viewport] = Field(
        default_factory=lambda: [
            Viewport(name="desktop", width=1280, height=720),
            Viewport(name="mobile", width=375, height=812),
        ]
    )
    commands: Commands = Commands()
    ports: Ports = Ports()
    health_check: HealthCheck = HealthCheck()
    thresholds: Thresholds = Thresholds()
    timing: Timing = Timing()
    interactions: str | None = None
    setup: str | None = None
    static: str | None = None
    third_party: ThirdParty = "allow"
    confirmation_runs: int = 3
    mask: list[str] = []
    """Elements whose pixels are not compared. Their DOM still is."""
    ignore: Ignore = Ignore()
    explore: Explore | None = None
    reporters: list[str] = []
    fail_on: FailOn = "never"
