"""Both sides get the same answers where they can, and an API that is down is no pass."""

import itertools
import json

import pytest
from shop import compare_cases, page, reply, said, serving

from behaviordiff.diff.network.backend import find_dead_api_in_flow
from behaviordiff.model.sample import Exchange
from behaviordiff.model.steps.trace import Step, Trace
from behaviordiff.report.content.overview import build_overview

pytestmark = pytest.mark.slow
JSON = {"Content-Type": "application/json", "Access-Control-Allow-Origin": "*"}


def showing(url, text):
    return page(js=f'fetch("{url}").then((r) => r.json()).then((data) => $("h1").textContent = {text}, () => 0)')


def live(path, text, **steady):
    pence = itertools.count(1013, 977)
    return {"/": showing(path, text), path: lambda _: json.dumps({"pence": next(pence) + len(text)} | steady)}


@pytest.fixture(scope="module")
def asked():
    return []


@pytest.fixture(scope="module")
def report(tmp_path_factory, asked):
    def count(hits):
        asked.append(hits)
        return reply(str(hits), headers=JSON)

    with serving({"/count": count}) as port:
        other = f"http://127.0.0.1:{port}/count"
        down = {"/": showing("/orders", "data"), "/orders": reply("{}", 503)}
        widget = showing("http://widgets.invalid/stars", "data")
        partly = {"/": page(js='fetch("/orders"); fetch("/stock")'), "/stock": "{}"}
        cases = {
            "shared": (showing(other, "data"), showing(other, "data + 1")),
            "live": (live("/price", "data.pence / 100", unit="each"), live("/price", "data.pence / 10", unit="each")),
            "own": tuple(live("/unit", "`${data.pence} ${data.unit}`", unit=unit) for unit in ("each", "a box")),
            "down": (down, down),
            "widget": (widget, widget),
            "partly": (partly, partly),
        }
        return compare_cases(tmp_path_factory.mktemp("answers"), cases, confirmationRuns=2)


def test_a_read_from_another_host_is_fetched_once(report, asked):
    assert (asked, said(report, "shared")[0]) == ([1], 'visual change: heading: "1" → "2"')


def test_live_data_hides_no_fault_in_showing_it(report):
    (finding,) = (one for one in report.findings if one.page == "live" and one.category == "dom")
    assert float(finding.after) == pytest.approx(10 * float(finding.before))


def test_what_the_server_changed_beside_live_data_is_found_once(report):
    (finding,) = (one for one in report.findings if one.page == "own" and one.category == "dom")
    assert finding.before.endswith("each") and finding.after.endswith("a box")


def test_a_page_whose_own_api_is_down_is_not_compared(report):
    (gap,) = report.not_compared
    assert gap.page == "down" and "GET /orders (503)" in gap.text and "api.har" in gap.text


def test_a_blocked_widget_or_one_failing_address_only_takes_the_green_tick_away(report):
    assert sorted(doubt.page for doubt in report.doubts) == ["partly", "widget"]
    alone = report.model_copy(update={"findings": [], "causes": [], "not_compared": [], "verdict": "equivalent"})
    assert build_overview(alone, []).mark != "✅" == build_overview(alone.model_copy(update={"doubts": []}), []).mark


def test_a_flow_whose_api_is_down_is_not_compared():
    def play(**answer):
        return [Trace(steps=[Step(action="load"), Step(action="Pay", requests=[Exchange(url="/pay", **answer)])])]

    down, refusing = play(failure="net::ERR_EMPTY_RESPONSE"), play(status=500)
    assert "GET /pay" in find_dead_api_in_flow(down, down).not_compared[0].text
    assert (
        find_dead_api_in_flow(refusing, refusing).not_compared
        == find_dead_api_in_flow(refusing, down).not_compared
        == []
    )
