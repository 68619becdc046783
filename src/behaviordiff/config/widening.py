"""Joins the base's config and the pull request's into one that sees all that either does."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from behaviordiff.config import binding
from behaviordiff.config.settings import Config, Explore, FailOn, Page, Throttle, Viewport
from behaviordiff.model.findings.review import KeptRule
from behaviordiff.model.record import Record

_EXCLUDING = (
    "mask",
    "ignore.selectors",
    "ignore.messages",
    "ignore.urls",
    "ignore.rules",
    "discover.exclude",
    "functions.exclude",
)
_BUDGETS = (
    "min_coverage",
    "follow.time_limit",
    "follow.pages",
    "explore.scenario_budget",
    "explore.max_steps",
    "explore.time_limit",
    "discover.samples",
    "discover.limit",
    "functions.scenario_budget",
)
_PHASES = ("discover", "follow", "explore", "timing", "api.faults")
_JOINED = (
    "pages",
    "viewports",
    "timing.viewports",
    "timing.throttle",
    "discover.source",
    "discover.include",
    "functions.include",
    "thresholds",
    "fail_on",
    "tests",
    "interactions",
    "setup",
)
"""Each of these has a rule of its own below."""
_EACH_SIDES_OWN = ("commands", "env", "static", "base_path", "health_check")
"""Each side is built by its own config, so an edit to these is part of what is compared."""
_HARMLESS = ("version", "ports", "ignore_https_errors", "reporters")
"""A wrong value may end the run, and cannot make it see less."""
_WITH_A_RULE = {*_EXCLUDING, *_BUDGETS, *_JOINED, *_EACH_SIDES_OWN, *_HARMLESS, *binding.KEYS, "api.faults"}
"""Any other key, be it a seed, the clock or one that is added later, keeps the base's value."""
_GATES: tuple[FailOn, ...] = get_args(FailOn)
_THROTTLES: tuple[Throttle, ...] = ("none", "broadband", "slow-4g")


def widen(base: Config, pr: Config) -> tuple[Config, list[KeptRule]]:
    """The pull request's config less the edits that narrow it, and those edits.

    What protects a backend or lets the run in stays as the pull request has it. See binding.py.
    """
    wider = _WiderConfig(base, pr)
    wider.keep_phases()
    wider.keep_pages()
    wider.keep_viewports()
    wider.keep_lists()
    wider.keep_figures()
    wider.keep_flows()
    wider.keep_the_rest()
    return wider.config, wider.rules


class _WiderConfig:
    """The wider config, as far as it has been worked out."""

    def __init__(self, base: Config, pr: Config) -> None:
        self.base, self.config = base, pr
        self.rules: list[KeptRule] = []

    def keep_phases(self) -> None:
        for path, old, new in self._pairs(*_PHASES):
            if old and not new:
                self._keep(path, old, f"turns {_key(path)} off")

    def keep_pages(self) -> None:
        base, pages = self.base, list(self.config.pages)

        def identity(page: Page) -> tuple[object, ...]:
            # A page's name chooses its flow.
            return page.url, page.signed_in, base.interactions and page.name

        listed = [] if base.discover and "pages" not in base.model_fields_set else base.pages
        # A page that the base only discovers is compared whole, unless it is a story.
        found = [page for page in pages if page.selector and all(old.url != page.url for old in listed)]
        if base.discover and base.discover.source != "storybook":
            listed = [*listed, *(page.model_copy(update={"selector": None}) for page in found)]
        for old in listed:
            alike = [page for page in pages if identity(page) == identity(old)]
            if not alike:
                pages.append(old.model_copy(update={"name": free_name(old.name, pages)}))
                self._keep("pages", pages, f"drops the page {old.url}", pages[-1].name)
            elif all(page.selector not in (None, old.selector) for page in alike):
                pages[pages.index(alike[0])] = alike[0].model_copy(update={"selector": None})
                name, selector = alike[0].name, str(alike[0].selector)
                self._keep("pages", pages, f"limits the page {old.url} to {selector}", selector, name, key="selector")
            if old.wait_for and len(alike) == 1 and alike[0].wait_for != old.wait_for:
                place = next(place for place, page in enumerate(pages) if page.name == alike[0].name)
                pages[place] = pages[place].model_copy(update={"wait_for": old.wait_for})
                self._keep("pages", pages, f"no longer waits for {old.wait_for} on {old.url}", key="waitFor")

    def keep_viewports(self) -> None:
        viewports, names = list(self.config.viewports), {}
        for old in self.base.viewports:
            same = next((new for new in viewports if new.model_copy(update={"name": old.name}) == old), None)
            if not same:
                viewports.append(same := old.model_copy(update={"name": free_name(old.name, viewports)}))
                self._keep("viewports", viewports, f"drops the viewport {_described(old)}", same.name)
            names[old.name] = same.name
        if self.base.timing and (timing := self.config.timing):
            wanted = [names[name] for name in self.base.timing.viewports or [self.base.viewports[0].name]]
            self._keep_timed(wanted, timing.viewports or [viewports[0].name])

    def _keep_timed(self, wanted: list[str], timed: list[str]) -> None:
        is_off = any(rule.key == "timing" for rule in self.rules)
        restored = {rule.values[0] for rule in self.rules if rule.key == "viewports"}
        both = wanted if is_off else list(dict.fromkeys(timed + wanted))
        if both != timed:
            self.config = _replaced(self.config, "timing.viewports", both)
        for name in both:
            if not is_off and name not in (*timed, *restored):
                self._keep("timing.viewports", both, f"no longer times the viewport {name}", name)

    def keep_lists(self) -> None:
        for path, old, new in self._pairs(*_EXCLUDING):
            for entry in dict.fromkeys(new):
                if entry not in old:
                    self._keep(path, [one for one in new if one in old], f"adds {entry} to {_key(path)}", entry)
        for path, old, new in self._pairs("discover.include", "functions.include"):
            if old and new and (lost := [entry for entry in old if entry not in new]):
                self._keep(path, new + lost, f"drops {', '.join(lost)} from {_key(path)}", *new)
            elif new and not old:
                self._keep(path, ["*"], f"limits {_key(path)} to {', '.join(new)}", *new)
            # Without patterns, the package's entries are called, and the base's files need not be among them.
            elif old and not new and path == "functions.include":
                self._keep(path, ["*"], f"drops {_key(path)}")
        for path, old, new in self._pairs("discover.source"):
            if old != new:
                self._change(path, old, new)

    def keep_figures(self) -> None:
        for path, old, new in self._pairs(*(f"thresholds.{name}" for name, _ in self.base.thresholds)):
            if old is not None and (new is None or new > old):
                self._change(path, old, new)
        for path, old, new in self._pairs(*_BUDGETS):
            if (new or 0) < (old or 0):
                self._change(path, old, new)
        for name, order in (("fail_on", _GATES), ("timing.throttle", _THROTTLES)):
            for path, old, new in self._pairs(name):
                if order.index(new) < order.index(old):
                    self._change(path, old, new)

    def keep_flows(self) -> None:
        """A suite cannot be joined with another, so the base's is run wherever the key differs."""
        if self.base.tests and self.base.tests != self.config.tests:
            self._change("tests", self.base.tests, self.config.tests)
        if self.base.interactions and not self.config.interactions:
            self._change("interactions", self.base.interactions, None)
        if self.base.setup and self.base.setup != self.config.setup:
            self._change("setup", self.base.setup, self.config.setup)

    def keep_the_rest(self) -> None:
        if self.base.follow and self.config.explore and not self.base.explore:
            # Following the diff takes its seed from this section, even where the base has none.
            self.base = self.base.model_copy(update={"explore": Explore()})
        for path, old, new in self._pairs(*_keys_without_a_rule(type(self.config))):
            if old != new:
                self._change(path, old, new)

    def _pairs(self, *paths: str) -> Iterator[tuple[str, Any, Any]]:
        """Each side's value, where both have the section that holds it."""
        for path in paths:
            section, _, name = path.rpartition(".")
            old, new = (getattr(config, section) if section else config for config in (self.base, self.config))
            if old and new:
                yield path, getattr(old, name), getattr(new, name)

    def _change(self, path: str, old: object, new: object) -> None:
        was, now = (f"{value:g}" if isinstance(value, float) else str(value) for value in (old, new))
        if new is None:
            self._keep(path, old, f"drops {_key(path)}: {was}")
        elif old is None:
            self._keep(path, old, f"sets {_key(path)} to {now}", now)
        else:
            self._keep(path, old, f"changes {_key(path)} from {was} to {now}", now)

    def _keep(self, path: str, kept: object, edit: str, *values: str, key: str = "") -> None:
        self.config = _replaced(self.config, path, kept)
        self.rules.append(KeptRule(key=key or _key(path), values=list(values), edit=edit))


def _keys_without_a_rule(model: type[BaseModel], section: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        if (path := section + name) in _WITH_A_RULE:
            continue
        kinds = (field.annotation, *get_args(field.annotation))
        if inner := next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None):
            yield from _keys_without_a_rule(inner, f"{path}.")
        else:
            yield path


def _replaced(config: Config, path: str, value: object) -> Config:
    section, _, name = path.rpartition(".")
    if section:
        inner: Record = getattr(config, section)
        return config.model_copy(update={section: inner.model_copy(update={name: value})})
    return config.model_copy(update={name: value})


def _key(path: str) -> str:
    return ".".join(map(to_camel, path.split(".")))


def free_name(name: str, taken: list[Page] | list[Viewport]) -> str:
    while any(other.name == name for other in taken):
        name += " (base)"
    return name


def _described(viewport: Viewport) -> str:
    is_sized = "width" in viewport.model_fields_set
    return f"{viewport.name} ({f'{viewport.width}x{viewport.height}' if is_sized else viewport.device})"
