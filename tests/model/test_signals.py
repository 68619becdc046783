"""The table of signals, and what one more row brings about."""

import inspect
import sys
from pkgutil import resolve_name
from types import SimpleNamespace

import pytest
from pydantic import ValidationError
from shop import compare, page

from behaviordiff.diff.result import Result
from behaviordiff.model import signals
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.record import Record
from behaviordiff.model.signals import Signal


@pytest.mark.parametrize("signal", signals.SIGNALS, ids=lambda signal: signal.name)
def test_a_row_names_code_that_exists(signal):
    assert signal.category in signals.CATEGORIES
    assert issubclass(resolve_name(f"behaviordiff.model.{signal.record}"), Record)
    if signal.differ:
        assert [*inspect.signature(resolve_name(f"behaviordiff.diff.{signal.differ}")).parameters] == ["pair"]
    if signal.collector:
        assert inspect.iscoroutinefunction(resolve_name(f"behaviordiff.capture.collectors.{signal.collector}"))


def test_an_unknown_category_is_refused():
    with pytest.raises(ValidationError, match="must be one of page, interaction, visual"):
        Finding(category="smell", kind="change", rule="", key="")


@pytest.mark.slow
def test_a_record_a_collector_a_differ_and_one_row_make_a_signal(tmp_path, monkeypatch):
    class WindowName(Record):
        name: str

    async def collect(opened):
        return WindowName(name=await opened.visit.evaluate("window.name"))

    def diff(pair):
        (before,), (after,) = ({record.name for record in side} for side in pair.records(WindowName))
        found = Finding(category="dom", kind="change", rule="window-name", key="name", before=before, after=after)
        return Result([found] * (before != after))

    code = SimpleNamespace(WindowName=WindowName, collect=collect, diff=diff)
    for package in ("model", "capture.collectors", "diff"):
        monkeypatch.setitem(sys.modules, f"behaviordiff.{package}.window", code)
    row = Signal("window", "window name", "window:diff", "window:collect", "window:WindowName", part_of="dom")
    monkeypatch.setattr(signals, "SIGNALS", (*signals.SIGNALS, row))
    (finding,) = compare(tmp_path, page(js='name = "shop"'), page(js='name = "till"')).findings
    assert (finding.rule, finding.before, finding.after) == ("window-name", "shop", "till")
