"""Works out the code that an exception skipped. V8 counts a block as a whole when it is entered."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from behaviordiff.changes.coverage.v8 import StackFrame, Throw
from behaviordiff.changes.syntax.built import end_of, read_built_script, start_of, walk_up
from behaviordiff.changes.syntax.lazy import text_of
from behaviordiff.changes.syntax.scripts import FUNCTIONS

_HAVE_COUNTED_PARTS = {
    "if_statement", "else_clause", "for_statement", "for_in_statement", "while_statement", "do_statement",
    "try_statement", "catch_clause", "finally_clause", "switch_statement", "switch_body",
}  # fmt: skip
"""V8 counts each of their parts on its own."""
_PATTERNS = {"object_pattern", "array_pattern", "pair_pattern", "rest_pattern", "object_assignment_pattern"}


class Skip(NamedTuple):
    """One run of the block around the offset `at`, which was counted but missed the code from `start` to `end`."""

    at: int
    start: int
    end: int


def find_skips(script: str, throw: Throw, matters: Callable[[int], bool]) -> Iterator[Skip]:
    """Yields what an exception skipped in a script, on its way up the stack.

    `matters` says whether changed code follows an offset in its block. Only then are scripts parsed.
    """
    frames = throw.frames
    own = [depth for depth, frame in enumerate(frames) if frame.script == script and matters(_find_offset(frame))]
    for depth, frame in enumerate(frames[: own[-1] + 1] if own else ()):
        at = _find_offset(frame)
        node = read_built_script(frame.source).node_at(at)
        if node and depth == 0 and throw.rejects and _calls_reject(_find_operation(node)):
            return
        # A script that cannot be read is taken to catch nothing, so that too little counts rather than too much.
        if depth in own:
            yield from _find_skips_after(node, at) if node else [Skip(at, at, len(frame.source))]
        if node and _is_caught(node):
            return


def _find_offset(frame: StackFrame) -> int:
    return read_built_script(frame.source).offset_of(frame.line, frame.column)


def _find_operation(token: Node) -> Node:
    """Finds the call, assignment or other operation that V8 places at this token. Its operands have run."""
    for node, parent in walk_up(token):
        is_part = (
            not node.is_named
            or node.type in ("property_identifier", "private_property_identifier", "arguments", *_PATTERNS)
            or parent.type in _PATTERNS
            or (parent.type == "call_expression" and node == parent.child_by_field_name("function"))
        )
        if not is_part:
            return node
    return token


def _find_skips_after(token: Node, at: int) -> Iterator[Skip]:
    """Yields the rest of each block that the exception leaves, from the innermost."""
    start = end_of(_find_operation(token))
    for node, parent in walk_up(token):
        if parent.type == "program":
            yield Skip(at, start, end_of(parent))
        elif parent.type in FUNCTIONS or _is_body_of_try_catch(node, parent):
            yield Skip(at, start, end_of(node))
            return
        elif parent.type in _HAVE_COUNTED_PARTS:
            yield Skip(at, start, end_of(node))
            # What follows the statement may have a count of its own, which is right and starts later than this.
            at, start = start_of(parent), end_of(parent)


def _is_body_of_try_catch(node: Node, parent: Node) -> bool:
    has_catch = parent.type == "try_statement" and parent.child_by_field_name("handler") is not None
    return has_catch and node == parent.child_by_field_name("body")


def _is_caught(token: Node) -> bool:
    """Whether an exception goes no further than this function: into a `catch`, or into a promise."""
    for node, parent in walk_up(token):
        if _is_body_of_try_catch(node, parent):
            return True
        if parent.type in FUNCTIONS:
            return any(child.type == "async" for child in parent.children) or _is_promise_executor(parent)
    return False


def _is_promise_executor(function: Node) -> bool:
    call = function.parent.parent if function.parent else None
    return call is not None and text_of(call.child_by_field_name("constructor")).endswith("Promise")


def _calls_reject(call: Node) -> bool:
    """Whether a call rejects a promise. One that is not recognised is taken for a throw, which counts less."""
    callee = text_of(call.child_by_field_name("function"))
    if callee.rpartition(".")[2] in ("reject", "PromiseReject"):
        return True
    executors = (parent for _, parent in walk_up(call) if parent.type in FUNCTIONS and _is_promise_executor(parent))
    lists = (found.named_children for one in executors if (found := one.child_by_field_name("parameters")))
    return any(len(parameters) > 1 and text_of(parameters[1]) == callee for parameters in lists)
