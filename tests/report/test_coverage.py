import lxml.html
import pytest
from lxml import etree
from report.records import CART, CART_DIFF, finding, judged, metric, page

from behaviordiff.config.settings import Config
from behaviordiff.model.coverage import Coverage, DiffLine, FileCoverage, FileDiff, LineRange, NotMeasured
from behaviordiff.model.findings.delivery import Delivery
from behaviordiff.report import junit
from behaviordiff.report.formats.html import render_page
from behaviordiff.report.formats.markdown import render_comment
from behaviordiff.report.formats.terminal import render_terminal

SOURCE = "https://github.com/octo/shop/blob/" + "b2" * 20
LINKED = Delivery(source_url=SOURCE)


def test_the_comment_says_what_is_left_and_has_no_tick():
    comment = render_comment(judged(coverage=CART), Delivery())
    assert [line for line in comment.split("<details>")[0].splitlines() if line] == [
        "## ❓ BehaviorDiff: equivalent in what ran; 4 changed lines did not run and 2 changed files were not measured",
        "<b>Read the changed lines that did not run and the changed files that were not measured.</b> "
        "2 of 6 changed lines ran, and 2 changed files were not measured. "
        "Tested 1 page (desktop, mobile): `main a1a1a1a` → `change b2b2b2b`.",
        "### Changed lines that did not run",
        "- `src/cart.ts:13-14, 16, 18` · Add a flow that pays.",
        "### Not measured",
        "- `tax.rb`, `vat.rb` · Ruby is not measured.",
    ]
    assert "✅" not in render_comment(judged(finding("dom text"), coverage=CART), Delivery())


@pytest.mark.parametrize(
    ("coverage", "words"),
    [
        (Coverage(), "The diff has no lines that can run."),
        (Coverage(changed_lines=1, ran_lines=1), "1 of 1 changed line ran."),
    ],
)
def test_with_nothing_left_the_tick_stays(coverage, words):
    comment = render_comment(judged(coverage=coverage), Delivery())
    assert comment.startswith("## ✅ BehaviorDiff: equivalent\n")
    assert words in comment and "###" not in comment


@pytest.mark.parametrize(
    ("path", "item"),
    [
        ("app/[id]/a #1?.ts", f"`app/[id]/a #1?.ts`: [3-4]({SOURCE}/app/%5Bid%5D/a%20%231%3F.ts#L3-L4)"),
        ("post.mdx", f"`post.mdx`: [3-4]({SOURCE}/post.mdx?plain=1#L3-L4)"),
        ("../../other", "`../../other:3-4`"),
    ],
)
def test_ranges_link_to_the_commit(path, item):
    coverage = Coverage(changed_lines=2, files=[FileCoverage(path=path, not_run=[3, 4])])
    assert f"\n- {item}\n" in render_comment(judged(coverage=coverage), LINKED)


def test_the_search_is_told_and_added_pages_need_no_timings():
    coverage = CART.model_copy(update={"added_pages": ["care"], "time_limit_hit": True})
    report = judged(finding("dom text"), coverage=coverage, pages=[page(metrics=[metric()]), page("care")])
    comment = render_comment(report, Delivery())
    for text in (comment, render_terminal(report)):
        assert "follow.timeLimit" in text and "added 1 page, without timings: care." in text
    assert "| care (added by following the diff) |" in comment
    assert "timing" in next(line for line in comment.splitlines() if line.startswith("No findings in"))


def test_a_huge_diff_fits_and_costs_the_findings_nothing(tmp_path):
    numbers = list(range(1, 21, 2))
    files = [FileCoverage(path=f"src/part{n}/index.ts", not_run=numbers, advice="Add a flow. " * 9) for n in range(500)]
    hunk = [DiffLine(sign="+", number=number, text="x" * 80) for number in numbers]
    unmeasured = [NotMeasured(path=f"{n}.rb", reason=f"Reason {n % 50}") for n in range(500)]
    report = judged(
        finding("dom text", details=[f"detail {n}" for n in range(6)]),
        coverage=Coverage(changed_lines=5000, files=files, not_measured=unmeasured),
        diffs=[FileDiff(path=file.path, hunks=[hunk]) for file in files],
    )
    comment = render_comment(report, LINKED)
    assert len(comment) <= 65000
    assert all(words in comment for words in ("0 of 5,000 changed lines ran", "495 more files", "cut here", "detail 5"))
    assert len(render_terminal(report).splitlines()) < 40
    assert render_page(report, tmp_path, Delivery()).count('class="not-run"') == 5000


@pytest.mark.parametrize(
    ("fail_on", "minimum", "gate"),
    [
        ("never", 90, "The merge is blocked: 66% of the changed lines ran, and minCoverage is 90%."),
        ("regression", 90, "The merge is blocked: 66% of the changed lines ran, and minCoverage is 90%."),
        ("change", 90, "by entry 1 (failOn: change). Also, 66% of the changed lines ran, and minCoverage is 90%."),
        ("never", 66.5, "The merge is not blocked (minCoverage: 66.5)."),
    ],
)
def test_the_gate_names_its_reason(fail_on, minimum, gate):
    coverage = Coverage(changed_lines=3, ran_lines=2, minimum=minimum)
    report = judged(finding("dom text"), coverage=coverage, config=Config(fail_on=fail_on))
    assert gate in render_terminal(report) and gate in render_comment(report, Delivery())
    failures = etree.fromstring(junit.report(report)[1]).xpath("//testcase[@name='minCoverage']/failure")
    assert bool(failures) == report.blocked


def test_the_page_marks_each_line_and_ties_it_to_its_entry(tmp_path):
    places = [("src/cart.ts", 11, 10**9), ("src/app.ts", 1, 1), ("gone.ts", 2, 2)]
    edit = finding("dom text", changed_lines=[LineRange(path=path, first=a, last=b) for path, a, b in places])
    root = lxml.html.fromstring(render_page(judged(edit, coverage=CART, diffs=[CART_DIFF]), tmp_path, Delivery()))
    first = root.xpath("//*[@id='changed-lines']//details")[0]
    assert "src/cart.ts" in first[0].text and "open" in first.attrib
    assert [(state.text or "").strip() for state in first.find_class("state")] == [
        *["", "removed", "ran", "not counted", "did not run", "did not run"],
        *["", "removed", "did not run", "", "did not run"],
    ]
    assert root.xpath("//article//dd/a/@href") == ["#file-2", "#file-1-L11"]
    assert root.xpath("//*[@id='file-1-L11']//a/@href") == ["#entry-1"]
    assert {href[1:] for href in root.xpath("//a/@href")} <= set(root.xpath("//@id"))
    assert root.xpath("//*[@id='file-1-L14']/code/text()") == ["    show(`<b>${reply.payed}</b>`);"]


def test_the_page_is_not_green_while_lines_are_left(tmp_path):
    root = lxml.html.fromstring(render_page(judged(coverage=CART), tmp_path, Delivery()))
    assert not root.find_class("equivalent")
