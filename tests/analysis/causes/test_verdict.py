import pytest
from report.records import finding, judged

from behaviordiff.config.settings import Config, Timing
from behaviordiff.model.coverage import Coverage, NotMeasured
from behaviordiff.model.findings.finding import Remark, Source
from behaviordiff.model.run import Shard

ERROR = finding("console error", kind="regression")
EDIT = finding("dom text")
FIX = finding("a11y label", kind="improvement")
MISSED = [Remark(page="cart", text="It answers 404 on both sides.")]


@pytest.mark.parametrize(
    ("findings", "missed", "verdict", "recommendation"),
    [
        ([], [], "equivalent", "Nothing changed in what was tested."),
        ([], MISSED, "inconclusive", "Check by hand what could not be compared."),
        ([FIX], [], "changed", "Nothing got worse in what was tested."),
        ([FIX], MISSED, "changed", "Check by hand what could not be compared."),
        ([EDIT, FIX], [], "changed", "Check that the change is intended."),
        ([EDIT, ERROR], [], "regressed", "Fix the regression first."),
    ],
)
def test_verdict_and_recommendation(findings, missed, verdict, recommendation):
    report = judged(*findings, not_compared=missed)
    assert (report.verdict, report.recommendation) == (verdict, recommendation)


@pytest.mark.parametrize(
    ("fail_on", "findings", "missed", "blocked", "blocking"),
    [
        ("never", [ERROR], MISSED, False, []),
        ("regression", [EDIT, FIX], [], False, []),
        ("regression", [EDIT, ERROR], [], True, [ERROR]),
        ("regression", [], MISSED, True, []),
        ("change", [EDIT, FIX], [], True, [EDIT, FIX]),
        ("change", [], [], False, []),
    ],
)
def test_gate(fail_on, findings, missed, blocked, blocking):
    report = judged(*findings, not_compared=missed, config=Config(fail_on=fail_on))
    assert (report.blocked, report.blocking) == (blocked, [item.id for item in blocking])


def test_risk_orders_findings_and_causes():
    ordered = [
        finding("page failed", kind="regression"),
        ERROR,
        finding("visual covered", kind="regression"),
        finding("a11y image-alt", kind="regression", severity="critical"),
        finding("a11y region", kind="regression", severity="moderate"),
        finding("performance lcp", kind="regression"),
        finding("visual style"),
        finding("network added"),
        FIX,
    ]
    report = judged(*reversed(ordered))
    assert [item.id for item in report.findings] == [item.id for item in ordered]
    assert [cause.title for cause in report.causes] == [item.title for item in ordered]


def test_throttle_is_spelled_out():
    assert judged().throttle == "10 Mbit/s, 40 ms"
    assert judged(config=Config(timing=Timing(throttle="slow-4g"))).throttle == "1.6 Mbit/s, 150 ms"


@pytest.mark.parametrize(
    ("file", "changed", "expected"),
    [
        ("../../src/Cart.tsx", ["web/src/Cart.tsx", "src/Shop.tsx"], "web/src/Cart.tsx"),
        ("webpack://shop/./src/cart.js?5a1c", ["src/cart.js"], "src/cart.js"),
        ("http://localhost:3000/app.js", ["public/app.js"], "public/app.js"),
        ("/app.js", ["myapp.js"], None),
        ("/app.js", ["a/app.js", "b/app.js"], None),
        ("/vendor/index.js", ["index.js"], None),
        ("https://cdn.example/app.js", ["app.js"], None),
        ("/", ["index.html"], None),
    ],
)
def test_changed_file_is_named_only_when_it_is_certain(file, changed, expected):
    error = finding("console exception", kind="regression", source=Source(file=file))
    assert judged(error, run={"changed_files": changed}).findings[0].source.changed_file == expected


@pytest.mark.parametrize(
    ("findings", "audience"),
    [
        ([finding("dom wrapped")], "safe"),
        ([finding("dom wrapped"), finding("visual layout")], "unknown"),
        ([finding("dom attribute", subjects=["attribute:alt"])], "user-facing"),
        ([finding("dom attribute", subjects=["attribute:aria-expanded"])], "user-facing"),
        ([finding("dom attribute", subjects=["attribute:data-testid"])], "safe"),
        ([finding("dom attribute", subjects=["attribute:data-testid", "attribute:data-price"])], "unknown"),
        ([finding("dom text")], "unknown"),
        ([finding("dom text", subjects=["node:1"]), finding("visual text", subjects=["node:1"])], "user-facing"),
        ([finding("console log")], "safe"),
        ([ERROR], "unknown"),
    ],
)
def test_audience(findings, audience):
    [subject] = [item for item in judged(*findings).findings if item.id == findings[0].id]
    assert subject.audience == audience
    assert subject.audience_reason


def test_a_wrapper_is_not_safe_where_pixels_were_not_compared():
    note = Remark(page="home", category="visual", text="The screenshot failed.")
    assert judged(finding("dom wrapped"), notes=[note]).findings[0].audience == "unknown"


def test_lines_that_are_left_keep_the_verdict_and_are_to_be_read():
    coverage = Coverage(changed_lines=3, ran_lines=1, not_measured=[NotMeasured(path="a.rb", reason="Ruby")])
    report = judged(coverage=coverage)
    assert (report.verdict, report.blocked) == ("equivalent", False)
    assert (
        report.recommendation == "Read the changed lines that did not run and the changed file that was not measured."
    )


@pytest.mark.parametrize(
    ("minimum", "shard", "blocked"), [(51, None, True), (50, None, False), (51, Shard(index=1, count=2), False)]
)
def test_min_coverage_blocks_a_whole_run_whatever_fail_on_is(minimum, shard, blocked):
    report = judged(coverage=Coverage(changed_lines=2, ran_lines=1, minimum=minimum), run={"shard": shard})
    assert (report.blocked, report.coverage.blocks, report.blocking) == (blocked, blocked, [])
