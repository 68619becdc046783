import random
import re

import lxml.html
import pytest
from PIL import Image
from report.records import finding, hostile_text, judged, metric, page, repainted, report_saying

from behaviordiff.model.coverage import Coverage, DiffLine, FileCoverage, FileDiff
from behaviordiff.model.findings.delivery import Delivery
from behaviordiff.model.findings.finding import Region, Remark, Video, Witness
from behaviordiff.model.report import Exploration, FlowResult
from behaviordiff.report.formats import html
from behaviordiff.report.formats.html import render_page


def parsed(report, folder):
    return lxml.html.fromstring(render_page(report, folder, Delivery()))


def left_out(report, folder):
    terms = parsed(report, folder).xpath("//*[@id='left-out']//dt")
    return {term.text: " ".join(term.getnext().text_content().split()) for term in terms}


def test_no_string_of_a_report_becomes_markup(tmp_path):
    def markup(text):
        root = lxml.html.fromstring(render_page(report_saying(text), tmp_path, Delivery(notices=[text()])))
        return [(node.tag, sorted(node.attrib)) for node in root.iter()]

    names = (f"name{number}" for number in range(1000))
    expected = markup(lambda: next(names))
    for seed in range(20):
        dice = random.Random(seed)
        assert markup(lambda dice=dice: f"{hostile_text(dice)} {dice.random()} {hostile_text(dice)}") == expected


def test_a_video_outside_the_folder_is_not_embedded(tmp_path):
    (tmp_path / "pr.webm").write_bytes(b"video")
    flow = FlowResult(name="buy", page="cart", compared=True, videos=[Video(viewport="a", side="pr", path="pr.webm")])
    (folder := tmp_path / "out").mkdir()
    escaping = [video.model_copy(update={"path": f"../{video.path}"}) for video in flow.videos]
    assert "data:video" in render_page(judged(flows=[flow]), tmp_path, Delivery())
    assert "data:video" not in render_page(
        judged(flows=[flow.model_copy(update={"videos": escaping})]), folder, Delivery()
    )


def test_a_page_taller_than_webp_allows_is_cropped(tmp_path):
    report = judged(repainted(tmp_path, size=(200, 20000), box=(50, 19000, 150, 19040)))
    root = parsed(report, tmp_path)
    assert root.xpath("//img/@height") == ["180", "180", "8000", "8000"]
    assert "the top only" in root.text_content()


def test_past_its_limit_it_drops_the_least_useful_media_and_says_so(tmp_path, monkeypatch):
    edits = [repainted(tmp_path, name, size=(300, 400), box=(9, 9, 99, 99)) for name in "abc"]
    for file in tmp_path.glob("*.png"):
        Image.frombytes("RGB", (300, 400), random.Random(file.name).randbytes(360_000)).save(file)
    monkeypatch.setattr(html, "LIMIT_BYTES", 420_000)
    text = render_page(judged(*edits), tmp_path, Delivery())
    assert len(text.encode()) <= 420_000
    assert re.search(r"leaves out (\d close-ups?, )?3 whole pages", text)
    assert lxml.html.fromstring(text).xpath("//*[@id='entry-1']//img")


def test_a_large_diff_does_not_cost_the_page_its_entries(tmp_path, monkeypatch):
    lines = [DiffLine(sign="+", number=number, text="x" * 300) for number in range(1, 1001)]
    report = judged(
        *(finding("dom text", f"edit {number}") for number in range(30)),
        coverage=Coverage(changed_lines=1000, files=[FileCoverage(path="a.js", not_run=list(range(1, 1001)))]),
        diffs=[FileDiff(path="a.js", hunks=[lines])],
    )
    monkeypatch.setattr(html, "LIMIT_BYTES", 700_000)
    root = parsed(report, tmp_path)
    assert (len(root.find_class("entry")), len(root.find_class("not-run"))) == (30, 200)


def test_none_left_out_reads_otherwise_than_not_checked(tmp_path):
    unchecked = left_out(judged(), tmp_path)
    assert [kind for kind, words in unchecked.items() if words.startswith("Not checked")] == [
        *["Changed lines", "Timing", "Exploration"]
    ]
    assert unchecked["Unstable"].startswith("Nothing") and unchecked["Hidden by the config"] == "Nothing."
    explored = Exploration(page="home", seed=1, scenarios=1, states=1, controls=1, time_limit_hit=True)
    report = judged(pages=[page(metrics=[metric()]), page("cart")], explorations=[explored], notes=[Remark(text="Cut")])
    partly = left_out(report, tmp_path)
    assert partly["Timing"] == "Not timed: cart." and partly["Notes"].endswith("Cut")
    assert partly["Exploration"] == "It skipped these. home: what was left at the time limit cart: everything"


@pytest.mark.parametrize("id_", ["a; touch x", "$(id)", "--pr=x", "a\n", "'", ""])
def test_an_id_that_a_shell_might_interpret_gets_no_command(tmp_path, id_):
    witness = finding("interaction witness", witness=Witness(steps=["Press Enter"]))
    assert parsed(judged(witness), tmp_path).find_class("command")
    assert not parsed(judged(witness.model_copy(update={"id": id_})), tmp_path).find_class("command")


def test_with_hundreds_of_outlines_it_keeps_its_limit_and_every_link_has_a_target(tmp_path, monkeypatch):
    shots = repainted(tmp_path, size=(200, 200), box=(9, 9, 20, 20)).shots
    regions = [Region(viewport="desktop", side="pr", x=x, y=9, width=9, height=9) for x in range(30)]
    edits = [finding("visual style", f"edit {number}", regions=regions, shots=shots) for number in range(150)]
    monkeypatch.setattr(html, "LIMIT_BYTES", 700_000)
    monkeypatch.setattr("behaviordiff.report.media.embedding.MAX_CLOSE_UPS", 3)
    text = render_page(judged(*edits), tmp_path, Delivery())
    root = lxml.html.fromstring(text)
    assert len(text.encode()) <= 700_000
    assert len(root.xpath("//*[@id='page-1']//a")) == len(root.find_class("page-links")) == 150
    assert {href[1:] for href in root.xpath("//a/@href")} <= set(root.xpath("//@id"))
