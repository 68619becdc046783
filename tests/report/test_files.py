import json
import random
from pathlib import Path

import jsonschema
import pytest
from lxml import etree
from PIL import Image
from report.records import finding, hostile_text, judged, page, repainted, report_saying

from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.report import Report
from behaviordiff.report import junit
from behaviordiff.report.files import write_report

SCHEMA = Path(__file__).parents[2] / "docs" / "report.schema.json"


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_published_schema_is_the_model():
    assert json.loads(SCHEMA.read_text(encoding="utf-8")) == Report.model_json_schema(mode="serialization")


def test_report_json_meets_the_schema_and_reads_back(tmp_path):
    dice = random.Random(1)
    report = report_saying(lambda: hostile_text(dice))
    write_report(report, tmp_path, [], tmp_path)
    stored = (tmp_path / "report.json").read_bytes()
    jsonschema.validate(json.loads(stored), json.loads(SCHEMA.read_bytes()))
    assert Report.model_validate_json(stored) == report


def test_the_same_report_gives_the_same_bytes_and_leaves_no_stale_image(tmp_path):
    report = judged(repainted(tmp_path))
    assert write_report(report, tmp_path, ["junit"], tmp_path) == []
    first = contents(tmp_path)
    assert {"report.json", "report.md", "report.html", "junit.xml", "diffs/home-desktop.png"} <= set(first)
    (tmp_path / "diffs" / "old.png").touch()
    write_report(report, tmp_path, ["junit"], tmp_path)
    assert contents(tmp_path) == first


def test_an_unchanged_page_has_no_screenshot_opened(tmp_path, monkeypatch):
    report = judged(pages=[page(shots=repainted(tmp_path).shots)])
    monkeypatch.setattr(Image, "open", lambda *_, **__: pytest.fail("A screenshot was opened."))
    write_report(report, tmp_path, [], tmp_path)


def test_a_reporter_file_gets_the_typed_report(tmp_path, capsys):
    (tmp_path / "mine.py").write_text("def report(r):\n    print('hello')\n    return 'verdict.txt', r.verdict")
    assert write_report(judged(), tmp_path / "out", ["./mine.py"], tmp_path) == []
    assert (tmp_path / "out" / "verdict.txt").read_text() == "equivalent"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["mine.py", "out"]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def report(r): r.findings.clear(); 1 / 0", "ZeroDivisionError"),
        ("def report(r): raise SystemExit(3)", "SystemExit"),
        ("def report(", "SyntaxError"),
        ("x = 1", "no function named report"),
        ("def report(r): pass", "TypeError"),
        ("def report(r): return '../escape.txt', ''", "plain file name"),
        ("def report(r): return 'report.json', ''", "plain file name"),
    ],
)
def test_a_failing_reporter_loses_nothing_else(tmp_path, source, words):
    (tmp_path / "bad.py").write_text(source)
    out = tmp_path / "out"
    failed, unknown = write_report(judged(finding("dom text", "edited")), out, ["bad.py", "junt", "junit"], tmp_path)
    assert "bad.py" in failed and words in failed
    assert "junt" in unknown and "junit" in unknown
    assert "edited" in (out / "junit.xml").read_text() and "edited" in (out / "report.json").read_text()


def test_junit_fails_regressions_and_does_not_pass_what_was_not_compared():
    report = judged(
        finding("console error", "Boom \x00<&", "regression"),
        finding("dom text", page="about"),
        not_compared=[Remark(page="cart", flow="buy", text="It fails on both sides.")],
    )
    root = etree.fromstring(junit.report(report)[1])
    assert dict(root.attrib) == {"tests": "3", "failures": "1", "errors": "1"}
    assert {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")} == {
        "home": ["failure"],
        "about": ["system-out"],
        "cart: flow buy": ["error"],
    }
