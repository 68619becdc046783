"""Builds the records that the tests of the analysis and the layouts start from."""

import hashlib
import random
from datetime import UTC, datetime
from pathlib import Path

from PIL import Image

from behaviordiff.analysis.causes.verdict import judge
from behaviordiff.config.settings import Config
from behaviordiff.model.coverage import Coverage, DiffLine, FileCoverage, FileDiff, LineRange, NotMeasured
from behaviordiff.model.findings.evidence import ValueChange
from behaviordiff.model.findings.finding import Element, Finding, Metric, Region, Remark, Shots, Source, Witness
from behaviordiff.model.report import Comparison, Exploration, FlowResult, PageResult, Report, Request, Totals
from behaviordiff.model.run import Build, Run

VIEWPORTS = ["desktop", "mobile"]
HOSTILE = [
    *["@octocat", "@org/team", "#12", "org/repo#3", "GH-4", "deadbeef1", ":tada:", "$x$", "a@b.example"],
    *["https://a.example/x", "www.a.example", "[a](b)", "![a](b)", "[^1]", "<img src=x>", "</details>", "<!--"],
    *["</script>", "<b>", "&amp;", "&#64;x", "**", "_", "~~", "`", "```", "|", "\\", "\\|", "# ", "- ", "1. ", "> "],
    *["===", "---", "[ ]", "\n", "\n\n", "\r", "\t", "    ", " ", " ", " ", '"', "'", "(", ")", ".", ":", "::", "é漢"],
    *["\x00", "\x1b[31m", "\x1b]0;x\x07", "\x85", "\u2028", "\u202e", "::error::", "##[error]", "word", "/path"],
]
CART = Coverage(
    changed_lines=6,
    ran_lines=2,
    files=[
        FileCoverage(path="src/app.ts", ran=[1]),
        FileCoverage(path="src/cart.ts", ran=[11], not_run=[13, 14, 16, 18], advice="Add a flow that pays."),
    ],
    not_measured=[NotMeasured(path=path, reason="Ruby is not measured.") for path in ("tax.rb", "vat.rb")],
)
CART_DIFF = FileDiff(
    path="src/cart.ts",
    hunks=[
        [
            DiffLine(sign=sign, number=number, text=text)
            for sign, number, text in [
                (" ", 10, "export function pay(cart) {"),
                ("-", 11, "  const sum = total(cart);"),
                ("+", 11, "  const sum = total(cart.items.filter((item) => item.inStock), cart.currency, rates);"),
                ("+", 12, "  // The provider answers later."),
                ("+", 13, "  provider.onReply = (reply) =>"),
                ("+", 14, "    show(`<b>${reply.payed}</b>`);"),
                (" ", 15, "  if (!sum)"),
                ("-", 16, "    warn();"),
                (" ", 16, "    return;"),
                (" ", 17, "}"),
                ("-", 18, "pay(saved);"),
            ]
        ]
    ],
)


def finding(what: str, title: str = "", kind: str = "change", page: str = "home", **fields) -> Finding:
    """`what` is a category and a rule, such as "dom text"."""
    category, rule = what.split()
    title = title or what
    fields = {"key": title, "viewports": VIEWPORTS} | fields
    id_ = hashlib.sha256(repr((what, title, page, fields)).encode()).hexdigest()[:10]
    fields.setdefault("evidence", ValueChange(subject=title))
    return Finding(id=id_, category=category, rule=rule, title=title, kind=kind, page=page, **fields)


def page(name: str = "home", **fields) -> PageResult:
    return PageResult(**{"name": name, "url": f"/{name}", "viewports": VIEWPORTS, "compared": True} | fields)


def judged(*findings: Finding, config: Config | None = None, run: dict | None = None, **comparison) -> Report:
    comparison.setdefault("pages", [page(name) for name in dict.fromkeys(f.page for f in findings)] or [page()])
    moment = datetime(2030, 1, 1, tzinfo=UTC)
    sides = {"base": Build(label="main", commit="a1" * 20), "pr": Build(label="change", commit="b2" * 20)}
    settings = {"tool_version": "1", "config": config or Config(), "clock_start": moment, "started": moment}
    return judge(Comparison(findings=list(findings), **comparison), Run(**sides | settings | (run or {})))


def metric(name: str = "LCP", delta: float = 420, **fields) -> Metric:
    return Metric(**{"name": name, "unit": "ms", "base": 600, "pr": 600 + delta, "delta": delta} | fields)


def repainted(
    folder: Path, name: str = "home", size=(1280, 900), box=(600, 400, 700, 440), drop=0, viewport="desktop", **fields
) -> Finding:
    """A box that is green on base and red on pr, `drop` pixels lower, with its two screenshots."""
    regions = []
    for side, colour, down in (("base", "#12372a", 0), ("pr", "#8a1c1c", drop)):
        left, top, right, bottom = box[0], box[1] + down, box[2], box[3] + down
        image = Image.new("RGB", size, "white")
        image.paste(colour, (left, top, right, bottom))
        image.save(folder / f"{name}-{viewport}-{side}.png", compress_level=1)
        regions.append(Region(viewport=viewport, side=side, x=left, y=top, width=right - left, height=bottom - top))
    shots = Shots(viewport=viewport, base=f"{name}-{viewport}-base.png", pr=f"{name}-{viewport}-pr.png")
    fields = {"page": name, "element": Element(label='button "Buy"', selector="button.buy")} | fields
    fields |= {"regions": regions[1:], "counterparts": regions[:1], "shots": [shots]}
    return finding("visual style", f"button on {name}: green → red", **fields)


def hostile_text(dice: random.Random) -> str:
    return "".join(dice.choices(HOSTILE, k=dice.randint(1, 8)))


def report_saying(text) -> Report:
    """A report with every section, in which each free string comes from `text()`."""
    totals = Totals(slowest=[Request(url=text(), ms=1)], violations={text(): 1})
    name = text()
    path = f"x{text()}"
    findings = [
        finding(
            what,
            f"x{text()}",
            "regression",
            name,
            key=what,
            subjects=["url:/a"],
            viewports=[text()],
            element=Element(label=text(), selector=f"x{text()}"),
            before=text(),
            after=text(),
            details=[f"{text()}x"],
            url=text(),
            source=Source(file=text(), mapped=True),
            changed_lines=[LineRange(path=path, first=1, last=1)],
            metric=metric(text()),
            severity=text(),
            flow=f"x{name}",
            step=1,
            action=f"action {text()}",
            witness=Witness(steps=[f"{text()}x"], base=text(), pr=text(), script=f"x{text()}"),
        )
        for what in ["visual style", "console error", "network failed", "performance lcp", "a11y x", "interaction x"]
    ]
    remarks = [Remark(page=f"x{text()}", viewports=[text()], flow=text(), text=text())]
    report = judged(
        *findings,
        run={"base": Build(label=f"x{text()}"), "pr": Build(label=f"x{text()}"), "warnings": [f"{text()}x"]},
        pages=[page(name, url=text(), viewports=[text(), "x"], metrics=[metric(text())], base=totals, pr=totals)],
        flows=[FlowResult(name=text(), page=text(), compared=True, steps=[text()])],
        explorations=[Exploration(page=text(), seed=1, scenarios=1, states=1, controls=1, skipped=[text()])],
        not_compared=remarks,
        unstable=remarks,
        notes=remarks,
        hidden={text(): 2},
        coverage=Coverage(
            changed_lines=2,
            ran_lines=1,
            files=[FileCoverage(path=path, ran=[1], not_run=[2], advice=f"x{text()}")],
            not_measured=[NotMeasured(path=f"x{text()}", reason=text())],
            added_pages=[name],
        ),
        diffs=[FileDiff(path=path, hunks=[[DiffLine(sign=text(), number=number, text=text()) for number in (1, 2)]])],
    )
    return report.model_copy(
        update={
            "recommendation": text(),
            "throttle": text(),
            "findings": [item.model_copy(update={"audience_reason": text()}) for item in report.findings],
        }
    )
