"""A reporter that writes JUnit XML: one test case for each page, flow and module, and one for `minCoverage`."""

from lxml import etree

from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.report import Report
from behaviordiff.report.content.coverage import describe_shortfall
from behaviordiff.report.content.entries import describe_source
from behaviordiff.report.escaping import plain


def report(report: Report) -> tuple[str, bytes]:
    """A regression, or any finding that meets `failOn`, is a failure. What was not compared is an error."""
    cases: list[tuple[str, str | None]] = [(page.name, None) for page in report.pages]
    cases += [(flow.page, flow.name) for flow in report.flows]
    cases += [(export.module, None) for export in report.exports]
    cases += [(finding.page, finding.flow) for finding in report.findings]
    cases += [(remark.page, remark.flow) for remark in report.gaps]
    suite = etree.Element("testsuite", name="BehaviorDiff")
    for page, flow in dict.fromkeys(cases):
        name = plain(f"{page}: flow {flow}" if flow else page or "run")
        case = etree.SubElement(suite, "testcase", classname="behaviordiff", name=name)
        findings = [finding for finding in report.findings if (finding.page, finding.flow) == (page, flow)]
        failing = [finding for finding in findings if finding.kind == "regression" or finding.id in report.blocking]
        reasons = [plain(remark.text) for remark in report.gaps if (remark.page, remark.flow) == (page, flow)]
        if failing:
            etree.SubElement(case, "failure", message=plain(failing[0].title)).text = _describe(failing)
        if reasons:
            etree.SubElement(case, "error", message=f"Not compared: {reasons[0]}").text = "\n".join(reasons)
        if others := [finding for finding in findings if finding not in failing]:
            etree.SubElement(case, "system-out").text = _describe(others)
    if report.coverage and report.coverage.minimum is not None:
        case = etree.SubElement(suite, "testcase", classname="behaviordiff", name="minCoverage")
        if shortfall := describe_shortfall(report.coverage):
            etree.SubElement(case, "failure", message=shortfall)
    root = etree.Element("testsuites")
    root.append(suite)
    for element in (root, suite):
        element.set("tests", str(len(suite)))
        element.set("failures", str(len(suite.findall("*/failure"))))
        element.set("errors", str(len(suite.findall("*/error"))))
    return "junit.xml", etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)


def _describe(findings: list[Finding]) -> str:
    return "\n".join(
        plain(f"{item.category} {item.kind}: {item.title}")
        + (f" at {plain(describe_source(item.source))}" if item.source else "")
        for item in findings
    )
