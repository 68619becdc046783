"""Tells the faults of a new feature from those that the base has too, and from failures that are no faults."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import unquote_plus

from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.diff.dom.tree import Tree
from behaviordiff.diff.network.backend import is_own
from behaviordiff.diff.noise.words import readable
from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.sample import MISSING, Exchange, Message, Snapshot, Violation
from behaviordiff.model.steps.trace import Step, Trace
from behaviordiff.sampling.features.audit import list_broken_texts
from behaviordiff.scenarios.targets import without_numbers

WRONG_METHOD = 405
_NO_SUCH_DEVICE = re.compile(r"NotAllowedError|NotSupportedError|Requested device not found|Permission denied")
"""What a page is told when it asks a headless browser for a camera, a codec or a permission."""
_UNDEFINED_NAME = re.compile(r"(\w+) is not defined")


def list_faults(steps: Iterable[Step]) -> set[Hashable]:
    """Returns the keys of the errors, broken values and failing requests of these steps."""
    keys: set[Hashable] = set()
    for step in steps:
        keys |= set(map(_message_key, step.messages))
        keys |= {("text", text) for text in list_broken_texts(step.snapshot)}
        # The base is sent to addresses that only the pull request has, and nothing follows from its 404 there.
        keys |= {
            _request_key(one) for one in step.requests if one.failed and one.type != "document" and not step.faulted
        }
    return keys


def list_violation_keys(snapshot: Snapshot | None, violations: list[Violation]) -> list[Hashable]:
    """Returns a key for each violation. A grave one is like another only on the same sort of element."""
    if not snapshot or not violations:
        return []
    elements = Tree(snapshot).elements
    keys: list[Hashable] = []
    for violation in violations:
        node = elements[violation.element]
        sort = node.tag, node.attributes.get("class") or node.attributes.get("id")
        keys.append((violation.rule, sort if violation.impact in ("serious", "critical") else None))
    return keys


@dataclass(frozen=True)
class Excuses:
    """What is known, in one play, of faults that are not a new feature's."""

    base_faults: set[Hashable]
    base: Trace
    typed: Sequence[str]
    tracker: Tracker | None

    def apply(self, trace: Trace) -> Trace:
        """Returns a side's trace without what is not to be laid on a feature, from the first step that uses one."""
        steps, dropped, is_in_feature = [], list(trace.dropped), False
        blocked = " ".join(one.url.lower() for step in trace.steps for one in step.requests if one.blocked)
        for number, step in enumerate(trace.steps):
            step = self._without_known_flaws(step)
            is_in_feature |= step.taken_by == "pr"
            if is_in_feature:
                step = self._without_failures(step, number, trace is self.base, blocked)
            if is_in_feature and (withheld := next(filter(_is_withheld, step.requests), None)):
                # Code that gets no answer may go wrong in any way.
                for message in (one for one in step.messages if one.level == "exception" and trace is not self.base):
                    text = f"{step.action}: an error was not judged, since {withheld.endpoint} was not sent"
                    dropped.append(Remark(category="console", text=f"{text}: {readable(message.text, 120)}"))
                step = step.model_copy(update={"messages": []})
            steps.append(step)
        return trace.model_copy(update={"steps": steps, "dropped": dropped})

    def _without_known_flaws(self, step: Step) -> Step:
        keys = list_violation_keys(step.snapshot, step.violations)
        violations = [one for one, key in zip(step.violations, keys, strict=True) if key not in self.base_faults]
        texts = [one for one in step.broken_texts if ("text", one.text) not in self.base_faults]
        return step.model_copy(update={"violations": violations, "broken_texts": texts})

    def _without_failures(self, step: Step, number: int, is_base: bool, blocked: str) -> Step:
        """A step that both sides take is compared as any other, so the base's other faults excuse nothing in it."""
        known = self.base_faults if step.taken_by == "pr" else set()
        # The pull request may send a step later what the base has sent already.
        lately = (one for own in self.base.steps[max(0, number - 1) : number + 1] for one in own.requests)
        accepted = {one.endpoint for one in lately if one.is_data and one.status and one.status < 400}

        def is_excused(request: Exchange) -> bool:
            is_expected = request.endpoint not in accepted and self._is_expected(request)
            return request.failed and (step.faulted or _request_key(request) in known or is_expected)

        requests = [one.model_copy(update={"excused": True}) if is_excused(one) else one for one in step.requests]
        messages = [
            one
            for one in step.messages
            if not _is_due_to_circumstances(one, requests, blocked)
            and (_message_key(one) not in known or _is_on_changed_line(one, self.tracker))
        ]
        # A wrong address fails on the base too when the base is sent there, and is a fault all the same.
        if is_base and step.control is not None and step.control.role != "link":
            requests = [one for one in requests if one.type != "document"]
        return step.model_copy(update={"requests": requests, "messages": messages})

    def _is_expected(self, request: Exchange) -> bool:
        """Whether the failure is another host's, or the server's way of refusing what a scenario made up."""
        if not is_own(request):
            return True
        if request.status not in MISSING:
            return 400 <= (request.status or 0) < 500 and request.status != WRONG_METHOD
        path, _, query = map(unquote_plus, request.url.partition("?"))
        values = [value.strip() for value in self.typed if len(value.strip()) > 1]
        is_in_query = any(value in query for value in values)
        return any(value in path for value in values) or (is_in_query and self._may_be_served(path))

    def _may_be_served(self, path: str) -> bool:
        """Whether the project has the end of this path anywhere but in the one place that asks for it."""
        if not self.tracker:
            return True
        name, project = path.rstrip("/").rpartition("/")[2], self.tracker.project
        return sum(text.count(name) for text in (*project.programs.values(), *project.paths)) > 1


def _is_withheld(request: Exchange) -> bool:
    """Whether the run kept back something that the page waits for. It waits for no beacon."""
    return (request.held or request.blocked) and request.type in ("fetch", "xhr", "script")


def _is_due_to_circumstances(message: Message, requests: list[Exchange], blocked: str) -> bool:
    """Whether a message comes of what the browser lacks or of a blocked script, or logs an expected failure."""
    undefined = _UNDEFINED_NAME.search(message.text)
    if _NO_SUCH_DEVICE.search(message.text) or (
        undefined and len(undefined[1]) > 2 and undefined[1].lower() in blocked
    ):
        return True
    return message.level != "exception" and any(request.excused for request in requests)


def _is_on_changed_line(message: Message, tracker: Tracker | None) -> bool:
    if not tracker or not (source := message.source):
        return False
    name = source.file.partition("?")[0].rpartition("/")[2]
    files = (file for file in tracker.files if file.path.rpartition("/")[2] == name)
    return any(file.line_of(place) == source.line for file in files for place in range(len(file.changed)))


def _message_key(message: Message) -> Hashable:
    return message.level, without_numbers(message.text)


def _request_key(request: Exchange) -> Hashable:
    return re.sub(r"\d+", "0", request.endpoint), request.status
