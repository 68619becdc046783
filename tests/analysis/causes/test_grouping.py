import random
import re

from report.records import finding, judged, metric

from behaviordiff.analysis.causes.rules import RULES
from behaviordiff.diff.network.requests import diff_network
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.model.findings.evidence import AfterAction, ConsoleChange, MetricChange, ValueChange
from behaviordiff.model.findings.finding import Element, Witness
from behaviordiff.model.sample import Exchange

FAILED = finding("network failed", kind="regression", subjects=["url:/api/cart"])
RAISED = finding("console exception", kind="regression", subjects=["after:url:/api/cart", "url:/app.js"])


def outline(*findings):
    """Each cause's title with those of its effects. A probable effect ends in a question mark."""
    return {
        cause.title: [effect.title + "?" * effect.probable for effect in cause.consequences]
        for cause in judged(*findings).causes
    }


def test_a_failed_request_explains_its_error_and_the_section_that_vanished():
    gone = [finding("dom removed", subjects=["node:4"]), finding("visual removed", subjects=["node:4"])]
    assert outline(*gone, RAISED, FAILED) == {"network failed": ["console exception", "dom removed?"]}


def test_a_link_claims_nothing_of_the_findings_beside_it():
    [cause] = judged(FAILED, RAISED, finding("dom removed")).causes
    said = "It went missing, and a script or a request that fails can leave content out."
    assert cause.consequences[-1].evidence == said
    assert [rule.evidence for rule in RULES if re.search(r"\b(only|other|else)\b", rule.evidence)] == []


def test_fewer_calls_explain_fewer_requests_and_not_more():
    calls = [[[Exchange(url="/api/cart", status=200)] * count] * 2 for count in (5, 1)]
    [fewer] = diff_network(*calls, BuildNoise()).findings
    fewer = finding("network count", evidence=fewer.evidence)
    assert len(outline(fewer, finding("performance requests", kind="improvement"))) == 1
    assert len(outline(fewer, finding("performance requests", kind="regression"))) == 2


def test_two_unrelated_faults_explain_no_removal():
    other = finding("console exception", "other", "regression")
    assert outline(FAILED, other, finding("dom removed")) == {"network failed": [], "other": [], "dom removed": []}


def test_a_removal_that_also_shows_without_the_fault_is_not_its_effect():
    assert outline(FAILED, finding("dom removed"), finding("dom removed", page="cart")) == {
        "network failed": [],
        "dom removed": [],
    }


def test_a_removal_is_the_cause_of_an_exception_that_misses_it_not_the_effect():
    seen = ConsoleChange(level="exception", text="Cannot set properties of null")
    null = finding("console exception", kind="regression", evidence=seen)
    assert outline(null, finding("dom removed")) == {"dom removed": [f"{null.title}?"]}
    assert len(outline(null, finding("dom removed", "a"), finding("dom removed", "b"))) == 3


def test_a_failed_picture_explains_no_removal_and_no_fault_removes_a_script():
    picture = finding("network failed", kind="regression", subjects=["url:/logo.png"])
    assert len(outline(picture, finding("dom removed"))) == 2
    assert len(outline(FAILED, finding("dom removed", element=Element(label="script", selector="head > script")))) == 2


def test_links_stay_within_a_page_a_flow_and_a_viewport():
    for elsewhere in ({"page": "cart"}, {"flow": "buy"}, {"viewports": ["tablet"]}, {"witness": Witness(steps=["a"])}):
        assert len(outline(FAILED, RAISED.model_copy(update=elsewhere))) == 2


def test_a_new_script_explains_the_bundle_and_the_blocking_time():
    script = ["url:/charts.js"]
    findings = [
        finding("performance tbt", kind="regression", metric=metric("TBT")),
        finding("bundle size", kind="regression", subjects=script, metric=metric("Bundle")),
        finding("network added", subjects=script),
        finding("dom added", subjects=script),
    ]
    assert outline(*findings) == {"dom added": ["network added", "bundle size", "performance tbt?"]}
    assert judged(*findings).causes[0].kind == "regression"


def test_one_new_script_is_not_blamed_for_the_growth_of_others():
    bundle = finding("bundle size", kind="regression", subjects=["url:/vendor.js", "url:/tiny.js"])
    assert outline(finding("network added", subjects=["url:/tiny.js"]), bundle) == {"bundle size": ["network added"]}


def test_a_new_script_that_is_most_of_the_growth_is_its_cause():
    seen = MetricChange(name="Bundle", delta="+80 kB", threshold="5%", main_file="/big.js")
    bundle = finding("bundle size", kind="regression", subjects=["url:/big.js", "url:/app.js"], evidence=seen)
    assert outline(finding("network added", subjects=["url:/big.js"]), bundle) == {"network added": [bundle.title]}


def test_hiding_an_element_explains_the_violations_resolved_inside_it_only():
    inside = finding("a11y label", "inside", "improvement", subjects=["node:main > form > input"])
    beside = finding("a11y label", "beside", "improvement", subjects=["node:main > form.search"])
    hidden = finding("visual hidden", subjects=["node:main > form"])
    assert outline(hidden, inside, beside) == {"visual hidden": ["inside"], "beside": []}


def test_a_probable_effect_does_not_make_its_cause_user_facing():
    [cause] = judged(FAILED, finding("visual removed")).causes
    assert (cause.audience, cause.audience_reason) == ("unknown", "It probably leads to a change that users meet.")


def test_nothing_improves_because_a_fault_took_it_away():
    findings = [RAISED, finding("dom removed"), finding("bundle size", kind="improvement")]
    assert outline(*findings) == {"console exception": ["dom removed?", "bundle size?"]}
    assert [one.kind for one in judged(*findings).findings if one.category == "bundle"] == ["change"]
    assert [one.kind for one in judged(*findings[1:]).findings if one.category == "bundle"] == ["improvement"]


def test_a_smaller_bundle_does_not_explain_a_slower_page():
    assert len(outline(finding("bundle size", kind="improvement"), finding("performance tbt", kind="regression"))) == 2


def test_a_late_element_explains_the_layout_shift_and_a_new_element_the_lcp():
    banner = [finding("dom added", subjects=["node:1"]), finding("visual added", subjects=["node:1"])]
    shift = finding("performance cls", kind="regression", subjects=["node:9"])
    paint = finding("performance lcp", kind="regression", subjects=["node:1"])
    assert outline(*banner, paint, shift) == {"dom added": ["performance lcp", "performance cls?"]}


def test_an_edit_seen_in_pixels_and_dom_on_twenty_pages_is_one_entry():
    findings = [
        finding(what, page=f"page-{number}", subjects=[f"node:{number}"])
        for number in range(20)
        for what in ("visual text", "dom text")
    ]
    [cause] = judged(*findings).causes
    assert (cause.title, len(cause.findings), cause.effects) == ("dom text", 40, [])


def test_a_visual_finding_about_two_elements_does_not_merge_their_edits():
    edits = [finding("dom text", title, subjects=[f"node:{title}"]) for title in "ab"]
    assert outline(finding("visual text", subjects=["node:a", "node:b"]), *edits) == {"a": [], "b": []}


def test_an_edit_explains_a_style_only_if_it_can():
    style = finding("visual style", subjects=["node:1"])
    assert outline(finding("dom attribute", subjects=["node:1", "attribute:class"]), style) == {"visual style": []}
    assert len(outline(finding("dom attribute", subjects=["node:1", "attribute:alt"]), style)) == 2
    many = finding("visual style", subjects=["node:1", "node:2"])
    assert len(outline(finding("dom attribute", subjects=["node:1", "attribute:width"]), many)) == 2


def test_a_fault_after_the_diverging_step_does_not_explain_it():
    diverged = finding("interaction diverged", flow="buy", step=2)
    for step, entries in ((2, 1), (3, 2)):
        assert len(outline(diverged, FAILED.model_copy(update={"flow": "buy", "step": step}))) == entries


def test_the_largest_move_of_a_metric_gives_the_title():
    slow = [finding("performance lcp", f"+{ms}", page=str(ms), key="lcp", metric=metric(delta=ms)) for ms in (3, 9, 5)]
    assert outline(*slow) == {"+9": []}


def test_every_finding_stands_in_exactly_one_cause_and_no_regression_hides_under_a_milder_one():
    sorts = "dom added,dom text,dom removed,visual added,visual text,visual style,network added,network failed"
    sorts += ",console exception,bundle size,performance tbt,performance cls,a11y label,interaction broken"
    subjects = ["node:1", "node:2", "url:/a", "url:/b", "after:url:/a"]
    for seed in range(300):
        dice = random.Random(seed)
        findings = [
            finding(
                dice.choice(sorts.split(",")),
                str(number),
                dice.choice(["regression", "change", "improvement"]),
                dice.choice("ab"),
                key=dice.choice("xy"),
                subjects=dice.sample(subjects, dice.randint(0, 2)),
            )
            for number in range(dice.randint(1, 14))
        ]
        causes = judged(*findings).causes
        assert sorted(id_ for c in causes for id_ in c.findings + c.effects) == sorted(f.id for f in findings)
        regressions = {item.id for item in findings if item.kind == "regression"}
        for cause in causes:
            assert (cause.kind == "regression") == bool(regressions & {*cause.findings, *cause.effects})


def test_what_a_flow_and_exploration_both_find_is_one_entry():
    witness = Witness(steps=["Click Pay"], base="a", pr="b")
    totals = [ValueChange(subject="Total", before="1", after=after) for after in "23"]
    scripted = finding("dom text", flow="home", evidence=totals[0])
    same, other = (
        finding("interaction witness", seen.after, witness=witness, evidence=AfterAction(action="Click Pay", seen=seen))
        for seen in totals
    )
    assert outline(scripted, same, other) == {scripted.title: [same.title], other.title: []}
