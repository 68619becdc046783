"""Turns the stored witnesses of each export into findings."""

from collections import defaultdict

from behaviordiff.analysis.finding_set import FindingSet
from behaviordiff.diff.result import Result, capped
from behaviordiff.functions.diff.calls import describe_sides, diff_step
from behaviordiff.model.findings.evidence import CallChange
from behaviordiff.model.findings.finding import Finding, Remark, Witness
from behaviordiff.model.functions import CallWitness, ExportResult, FunctionLog, TestedExport
from behaviordiff.model.record import SIDES

IN_A_TITLE, IN_A_WITNESS = 100, 2000


def compare_functions(log: FunctionLog | None, found: FindingSet) -> list[ExportResult]:
    """Adds each export's findings to `found`, and returns a summary of each export."""
    if not log:
        return []
    results: dict[str, Result] = defaultdict(Result)
    for export in sorted(log.exports, key=lambda export: not export.changed):
        result = results[export.module]
        if export.gone or export.load_error:
            result.findings.append(_report_lost_export(export))
        result.findings += filter(None, (witness_finding(export, witness, log) for witness in export.witnesses))
        if export.not_tested:
            name = {"": "The module", "default": "The default export"}.get(export.name, export.name)
            text = f"{name} was not tested: {export.not_tested}"
            result.not_compared.append(Remark(category="function", text=text, unchanged=not export.changed))
    for module, text in log.notes:
        results[module].notes.append(Remark(category="function", text=text))
    for module, result in results.items():
        result.findings = capped(result.findings, "exports that differ")
        found.add(result, module)
    fields = ExportResult.model_fields
    return [ExportResult(**{name: getattr(one, name) for name in fields}) for one in log.exports if not one.gone]


def witness_finding(export: TestedExport, stored: CallWitness, log: FunctionLog) -> Finding | None:
    """Returns the finding for a stored call, or None if its outcomes do not differ."""
    last = {side: stored.outcomes[side][-1] for side in SIDES}
    difference = diff_step(0, last["base"], last["pr"], log.is_across_languages)
    if not difference:
        return None
    said = describe_sides(difference, last, log.languages)
    if stored.reads:
        said = {
            side: f"is {text.removeprefix('returns ')}" if text.startswith("returns ") else text
            for side, text in said.items()
        }
    call, before, after = (_cut(text, IN_A_TITLE) for text in (stored.steps[-1], said["base"], said["pr"]))
    base, pr = (_cut(said[side], IN_A_WITNESS) for side in SIDES)
    return Finding(
        category="function",
        kind=difference.kind,
        rule=difference.aspect,
        evidence=CallChange(call=call, before=before, after=after),
        key=f"{export.module} {export.name} {stored.member}",
        symbol=export.name,
        before=base,
        after=pr,
        details=["Not every argument has a declared type, so some were guessed from the code."]
        if stored.guessed
        else [],
        changed_lines=stored.changed_lines,
        step=difference.index + 1 if difference.aspect == "emitted" else None,
        witness=Witness(steps=stored.steps, base=base, pr=pr, code=stored.code, language=log.languages["pr"]),
    )


def _report_lost_export(export: TestedExport) -> Finding:
    """Returns the finding for an export that is gone, or whose module no longer loads."""
    if export.gone:
        seen = CallChange(call=export.name, before="is exported", after="is gone")
    else:
        seen = CallChange(call=export.module, before="loads", after=f"fails to load: {_cut(export.load_error, 300)}")
    key = f"{export.module} {export.name}"
    return Finding(
        category="function", kind="regression", rule="gone", evidence=seen, key=key, symbol=export.name or None
    )


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
