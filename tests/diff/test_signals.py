"""The differs of the signals that have a record, on records. Each change has a twin that is noise."""

import pytest
from random_trees import Item, snapshot

from behaviordiff.config.settings import Thresholds
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.pair import DiffContext, SamplePair
from behaviordiff.diff.titles import title_of
from behaviordiff.diff.view import diff_view, run_differ
from behaviordiff.model.observations import (
    BrowserEffect,
    BrowserEffects,
    Headers,
    PassingText,
    SealedFrames,
    Stored,
    Streams,
)
from behaviordiff.model.sample import Sample
from behaviordiff.model.signals import SIGNALS

CONTEXT = DiffContext(Thresholds(), BuildNoise(), lambda path: b"")
RECORDS = {
    "storage": lambda text: Stored(values={"localStorage basket": text}),
    "headers": lambda text: Headers(values={"Cache-Control": text}),
    "frames": lambda text: SealedFrames(contents={'frame "Map"': text}),
    "streams": lambda text: Streams(sent={"/chat": [text]}),
    "passing-text": lambda text: PassingText(lines=[text]),
    "effects": lambda text: BrowserEffects(effects=[BrowserEffect(kind="download", name="a.csv", content=text)]),
}


def differ(name, base, pr):
    (signal,) = (one for one in SIGNALS if one.name == name)
    return run_differ(signal, SamplePair(base, pr, "small", CONTEXT))


def samples(name, texts):
    page = Sample(snapshot=snapshot(Item("body")))
    return [page.with_record(name, RECORDS[name](text)) for text in texts]


@pytest.mark.parametrize("name", RECORDS)
def test_a_value_that_each_side_keeps_to_is_a_finding(name):
    (finding,) = differ(name, samples(name, ["fern"] * 3), samples(name, ["fig"] * 3)).findings
    assert "fern" in title_of(finding) and "fig" in title_of(finding)


@pytest.mark.parametrize("name", RECORDS)
def test_a_value_that_varies_on_each_side_is_none(name):
    base, pr = (samples(name, [f"visit {number}" for number in numbers]) for numbers in ((11, 52, 93), (24, 65, 76)))
    assert differ(name, base, pr).findings == []


def test_late_text_counts_only_if_it_comes_every_time():
    quiet, late = Sample(), Sample(late_text=["+Session over"])
    (finding,) = differ("late-text", [quiet] * 3, [late] * 3).findings
    assert "Session over" in title_of(finding)
    assert differ("late-text", [quiet] * 3, [late, quiet, late]).findings == []


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        (200, 404, [("gone", "regression")]),
        (200, 500, [("failed", "regression")]),
        (404, 200, [("new", "change")]),
        (500, 200, [("fixed", "improvement")]),
        (500, 500, []),
    ],
)
def test_a_page_is_judged_by_whether_each_side_shows_it(old, new, found):
    base, pr = (
        [Sample(status=status, outcome="ok" if status == 200 else "failed", problem=f"answers {status}")] * 3
        for status in (old, new)
    )
    result = diff_view(base, pr, "small", CONTEXT)
    assert [(finding.rule, finding.kind) for finding in result.findings] == found
    assert result.loads == bool(found)
