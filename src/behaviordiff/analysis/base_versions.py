"""Names the base's version of the flows and tests that a pull request edits, skips or drops."""

from collections import defaultdict

from behaviordiff.model.findings.review import KeptRule
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.report import Comparison
from behaviordiff.model.run import Run
from behaviordiff.model.steps.flow_runs import base_version_of, stored_flow, stored_tests


def with_kept_versions(run: Run, folder: RunFolder, comparison: Comparison) -> Run:
    """Adds a kept rule to the run for each. Most edits are harmless, so one is named only if it hides something."""
    found = {(seen.page, seen.flow) for seen in comparison.findings}
    found |= {(seen.page, seen.flow) for seen in comparison.not_compared}
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    for page in run.pages:
        if (dropped := stored_flow(folder, page.name)) and dropped.kept_despite:
            names[dropped.kept_despite, page.name].append(dropped.name)
        edited = stored_flow(folder, base_version_of(page.name))
        if edited and edited.kept_despite and (page.name, edited.name) in found:
            names[edited.kept_despite, page.name].append(edited.name)
    for test in stored_tests(folder):
        if test.kept_despite and (not test.edited or (test.file, test.title) in found):
            names[test.kept_despite, test.file].append(test.title)
    rules = [KeptRule(key="baseVersion", values=[page, *own], edit=edit) for (edit, page), own in names.items()]
    return run.model_copy(update={"kept_rules": [*run.kept_rules, *rules]})
