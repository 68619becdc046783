"""Tells the faults of a new feature from those that the base has too, and from failures that are no faults."""

import re
from collections.abc import Hashable, Iterable, Sequence
from urllib.parse import unquote_plus

from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.diff.dom.tree import Tree
from behaviordiff.diff.network.backend import is_own
from behaviordiff.model.sample import MISSING, Exchange, Message, Snapshot, Violation
from behaviordiff.model.steps.trace import Step, Trace
from behaviordiff.scenarios.targets import without_numbers

WRONG_METHOD = 405
_NO_SUCH_DEVICE = re.compile(r"NotAllowedError|NotSupportedError|Requested device not found|Permission denied")
"""What a page is told when it asks a headless browser for a camera, a codec or a permission."""
_UNDEFINED_NAME = re.compile(r"(\w+) is not defined")


def list_faults(steps: Iterable[Step]) -> set[Hashable]:
    """Returns the keys of the errors and the failing requests of these steps."""
    keys: set[Hashable] = set()
    for step in steps:
        keys |= set(map(_message_key, step.messages))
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


def excuse(
    trace: Trace, is_base: bool, base_faults: set[Hashable], typed: Sequence[str], tracker: Tracker | None
) -> Trace:
    """Returns the trace without what is not to be laid on a new feature, from the first step that uses one."""
    steps, is_in_feature = [], False
    blocked = " ".join(one.url.lower() for step in trace.steps for one in step.requests if one.blocked)
    for step in trace.steps:
        keys = list_violation_keys(step.snapshot, step.violations)
        update: dict[str, object] = {
            "violations": [one for one, key in zip(step.violations, keys, strict=True) if key not in base_faults]
        }
        is_in_feature |= step.taken_by == "pr"
        if is_in_feature:
            requests = [
                one.model_copy(update={"excused": True})
                if one.failed and (step.faulted or _request_key(one) in base_faults or _is_expected(one, typed))
                else one
                for one in step.requests
            ]
            # A wrong address fails on the base too when the base is sent there, and is a fault all the same.
            is_sent_after = is_base and step.control is not None and step.control.role != "link"
            update["requests"] = [one for one in requests if not (is_sent_after and one.type == "document")]
            update["messages"] = [
                one
                for one in step.messages
                if not _is_due_to_circumstances(one, requests, blocked)
                and (_message_key(one) not in base_faults or _is_on_changed_line(one, tracker))
            ]
        steps.append(step.model_copy(update=update))
    return trace.model_copy(update={"steps": steps})


def _is_expected(request: Exchange, typed: Sequence[str]) -> bool:
    """Whether the failure is another host's, or the server's way of refusing what a scenario made up."""
    if not is_own(request):
        return True
    if request.status in MISSING:
        return any(len(value.strip()) > 1 and value.strip() in unquote_plus(request.url) for value in typed)
    return 400 <= (request.status or 0) < 500 and request.status != WRONG_METHOD


def _is_due_to_circumstances(message: Message, requests: list[Exchange], blocked: str) -> bool:
    """Whether a message comes of what the run or its browser withheld, or logs a failure that was expected."""
    undefined = _UNDEFINED_NAME.search(message.text)
    if _NO_SUCH_DEVICE.search(message.text) or (
        undefined and len(undefined[1]) > 2 and undefined[1].lower() in blocked
    ):
        return True
    if any(request.held or (request.blocked and request.type in ("fetch", "xhr", "script")) for request in requests):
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
