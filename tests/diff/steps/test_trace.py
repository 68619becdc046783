"""The comparison of traces, and the verdict on a flow's runs, on records."""

from datetime import UTC, datetime

import pytest

from behaviordiff.config.settings import Config
from behaviordiff.diff.pair import DiffContext
from behaviordiff.diff.result import RACE_SAMPLES
from behaviordiff.diff.steps.flow import diff_flow
from behaviordiff.diff.steps.trace import diff_traces
from behaviordiff.diff.titles import title_of
from behaviordiff.model.run import Build, Run
from behaviordiff.model.sample import Exchange, Message, Sample, Snapshot
from behaviordiff.model.steps.flow_runs import FlowRun
from behaviordiff.model.steps.trace import Step, Trace

NOW = datetime(2030, 1, 1, tzinfo=UTC)
RUN = Run(tool_version="", base=Build(label=""), pr=Build(label=""), config=Config(), clock_start=NOW, started=NOW)
SETTING = DiffContext.of(RUN, lambda path: b"")


def element(tag, content="", hidden=False):
    inner = content if content.startswith("<") or not content else f"<t>{content}</t>"
    return f'<e t="{tag}" f="{"h" * hidden}">{inner}</e>'


def state(*parts, focus=None, url="/", **rest):
    body = "".join(part if part.startswith("<") else element("p", part) for part in parts)
    return {"snapshot": Snapshot(xml=element("html", element("body", body)), focus=focus), "url": url, **rest}


def trace(*states, **rest):
    states = [state(one) if isinstance(one, str) else one for one in states]
    return Trace(steps=[Step(**{"action": f"act {n}"} | one) for n, one in enumerate(states)], **rest)


def compare(base, pr):
    return diff_traces(*(side if isinstance(side, list) else [side] * 3 for side in (base, pr)), SETTING.noise)


def told(base, pr):
    return [(one.step, title_of(finding)) for one in compare(base, pr).divergences for finding in one.findings]


def test_a_divergence_is_told_once_though_the_sides_meet_again():
    base, pr = (
        trace("0 left", "1 left", "0 left", "1 left", "none"),
        trace("0 left", "1 left", "-1 left", "0 left", "none"),
    )
    (found,) = compare(base, pr).divergences
    assert (found.step, found.base, found.pr) == (2, 'paragraph reads "0 left"', 'paragraph reads "-1 left"')
    assert found.key == compare(trace("5 left", "4 left"), trace("5 left", "3 left")).divergences[0].key


def test_a_sentence_that_markup_cuts_up_is_quoted_whole():
    def footer(count, words):
        return element("footer", element("span", element("b", count) + f"<t>{words}</t>") + element("a", "Clear"))

    start = footer("3", "items left")
    found = compare(trace(start, footer("1", "item left")), trace(start, footer("2", "items left"))).divergences
    assert {(one.base, one.pr) for one in found} == {
        ('footer text reads "1 item left"', 'footer text reads "2 items left"')
    }


def test_a_dialog_is_not_called_a_log():
    asked = state("Cart", messages=[Message(level="log", text="alert dialog: Sold out")])
    (found,) = compare(trace("Cart", "Cart"), trace("Cart", asked)).divergences
    assert (title_of(found.findings[0]), found.base) == ("New alert dialog: Sold out", "shows no such dialog")


def test_a_word_that_differed_at_load_is_not_told_and_hides_no_other():
    base = trace("Basket: 0", "Basket: 1", "Basket: 2")
    assert told(base, trace("Bag: 0", "Bag: 1", "Bag: 2")) == []
    assert told(base, trace("Bag: 0", "Bag: 1", "Bag: NaN")) == [(2, 'paragraph: "Basket: 2" → "Bag: NaN"')]


def test_an_element_that_one_side_had_at_load_may_change_but_not_double():
    base = trace("Hi", "Hi", "Hi")
    pr = trace(*(state("Hi", *(element("aside", text) for text in texts)) for texts in (["a"], ["b"], ["b", "c"])))
    assert told(base, pr) == [(2, 'sidebar "c" added')]


def test_an_element_that_one_side_had_or_hid_at_load_hides_none_that_comes_before_it():
    banner, fault = element("aside", "Sale"), element("aside", "Declined")
    pr = trace(state("Hi", banner), state("Hi", fault, banner))
    assert told(trace("Hi", "Hi"), pr) == [(1, 'sidebar "Declined" added')]
    base = trace(*[state(element("aside", "Help"), element("aside", "Sale"))] * 2)
    pr = trace(*(state(element("aside", "Help", hidden), element("aside", "Sale", True)) for hidden in (False, True)))
    assert told(base, pr) == [(1, 'sidebar "Help" is hidden, but shown on base')]


def test_noise_is_set_aside_word_by_word():
    base = [trace("Order", f"Order {number} is paid") for number in (17, 52, 33)]
    assert told(base, [trace("Order", f"Order {number} is paid") for number in (8, 61, 40)]) == []
    assert compare(base, base).unstable
    assert len(told(base, [trace("Order", f"Order {number} is due") for number in (8, 61, 40)])) == 1


def test_an_element_that_css_alone_hides():
    shut, opened = (state(element("menu", element("li", "Sizes", hidden), hidden)) for hidden in (True, False))
    assert told(trace(shut, opened, opened), trace(shut, shut, shut)) == [
        (1, 'menu "Sizes" is hidden, but shown on base')
    ]


def test_the_focus():
    base, lost = (state(element("button", "Open"), focus=index) for index in (2, None))
    assert told(trace(lost, base), trace(lost, lost)) == [(1, 'Nothing has the focus; on base it is on button "Open"')]
    assert told([trace(lost, base), trace(lost, lost)], [trace(lost, lost)] * 2) == []


def test_another_page_is_one_finding_but_its_errors_are_told():
    thanks = state(*(element(tag, f"Thanks {tag}") for tag in ("h1", "h2", "p", "ul", "div")), url="/thanks")
    lost = state("Lost", url="/lost", messages=[Message(level="error", text="No such order")])
    assert told(trace("Pay", thanks, thanks), trace("Pay", lost, lost)) == [
        (1, "New console error: No such order"),
        (1, "Leads to /lost, not to /thanks"),
    ]


def test_a_renamed_field_is_told_at_the_first_request():
    def orders(name):
        sent = ([Exchange(method="POST", url="/order", body=f'{{"{name}": {count}}}')] for count in (1, 2))
        return trace("Shop", *(state("Shop", requests=requests) for requests in sent))

    (found,) = compare(orders("count"), orders("n")).divergences
    assert (found.step, found.pr) == (1, 'sends POST /order with {"n": 1}')


def test_a_request_that_comes_a_step_later_may_be_a_race():
    polls = state("Shop", requests=[Exchange(url="/news")])
    assert compare(trace("Shop", polls, "Shop"), trace("Shop", "Shop", polls)).samples_wanted == RACE_SAMPLES


def test_emitted_values():
    def emits(total, stamp):
        return trace("Shop", state("Shop", emitted=[f'{{"total":{total},"at":{stamp}}}']))

    base = [emits(5, 101), emits(5, 202)]
    assert told(base, [emits(5, 303), emits(5, 404)]) == []
    assert told(base, [emits('"5"', 303), emits('"5"', 404)]) == [(1, 'The emitted value differs: total: 5 → "5"')]


def test_a_script_that_takes_another_way():
    base = trace("Shop", "Shop", state("Shop", action="click Next"))
    assert told(base, trace("Shop", "Shop")) == [(1, "The flow ends; on base it goes on to click Next")]
    assert not compare([base, trace("Shop", "Shop")], base).repeatable


@pytest.mark.parametrize(
    ("base", "pr", "title", "wanted"),
    [
        ("+++", "---", "The flow now fails: no button", 0),
        ("+-+", "---", None, RACE_SAMPLES),
        ("+-++++++", "--------", "The flow now fails: no button", 0),
        ("+++", "+--", None, 12),
        ("+" * 12, "+--" * 4, "The flow intermittently fails: no button", 0),
        ("+-" * 6, "+--" * 4, None, 0),
    ],
)
def test_a_flow_is_blamed_on_pr_only_if_base_is_reliable(base, pr, title, wanted):
    runs = {"+": trace("Shop", "Shop"), "-": trace("Shop", "Shop", ending="failed", problem="no button")}
    old, new = ([FlowRun(runs[mark], Sample()) for mark in side] for side in (base, pr))
    result = diff_flow(old, new, [], "small", SETTING, 3)
    assert [title_of(finding) for finding in result.findings] == [title] * bool(title)
    assert result.samples_wanted == wanted


@pytest.mark.parametrize(
    "stored", [lambda sent: {"records": {"streams": sent}}, lambda sent: {"streams": sent}], ids=["now", "release 2"]
)
def test_what_a_step_sends_on_a_stream_is_compared(stored):
    base, pr = (trace("a", state("a", **stored({"sent": {"/live": [text]}}))) for text in ("add", "drop"))
    (found,) = compare(base, pr).divergences
    assert (found.key, found.base, found.pr) == ("stream sent /live", "sends add to /live", "sends drop to /live")
    assert not compare(base, base).divergences
