import random
import re
import unicodedata

from report.records import finding, hostile_text, judged, report_saying

from behaviordiff.model.failure import Failure
from behaviordiff.model.findings.finding import Remark
from behaviordiff.report.formats.terminal import render_terminal, render_terminal_failure


def test_it_gives_the_verdict_the_findings_and_whole_reasons():
    reason = "It is blank on both sides. " + "A script did not load. " * 60 + "The last was /app.js."
    report = judged(
        finding("visual style", "li::before: color red → blue"),
        not_compared=[Remark(page="cart", viewports=["mobile"], text=reason)],
        notes=[Remark(page="home", text="It redirects to /en.")],
    )
    assert render_terminal(report).splitlines() == [
        "🔍 changed: 1 change (1 of 2 compared)",
        "Check that the change is intended, then check by hand what could not be compared.",
        "Tested 1 page (desktop, mobile): main a1a1a1a → change b2b2b2b.",
        "",
        "  1. 🔍 li::before: color red → blue  [home]",
        "",
        "Not compared",
        f"  - cart (mobile): {reason}",
        "",
        "Notes",
        "  - home: It redirects to /en.",
    ]


def test_a_failure_gives_the_side_the_step_the_log_and_advice():
    failure = Failure(
        message="The build failed.", side="pr", step="build", command="make", log_tail="\x1b[31ma\n  b", advice="Fix."
    )
    assert render_terminal_failure(failure).splitlines() == [
        *["Error: The build failed.", "  side:    pr", "  step:    build", "  command: make"],
        *["", "  | a", "  |   b", "", "Fix."],
    ]


def test_no_control_character_or_workflow_command_comes_through():
    for seed in range(80):
        dice = random.Random(seed)

        def text(dice=dice):
            return hostile_text(dice)

        failure = Failure(message=text(), step=text(), command=text(), log_tail=text(), advice=text())
        for line in f"{render_terminal(report_saying(text))}\n{render_terminal_failure(failure)}".split("\n"):
            assert not [c for c in line if unicodedata.category(c) in ("Cc", "Cf", "Zl")], seed
            assert not re.search(r"^\s*::|::error::|##\[", line), seed
