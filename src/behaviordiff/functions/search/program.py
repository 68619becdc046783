"""Writes a witness as steps to read, and as a program that passes on the base."""

import re
from collections import Counter
from collections.abc import Mapping

from behaviordiff.functions.diff.calls import CallDifference
from behaviordiff.functions.diff.values import ABSENT, Mismatch, Snapshot, is_literal, show, swapped_keys
from behaviordiff.functions.inputs.spelling import Names, Speller
from behaviordiff.functions.inputs.terms import Play, Step, within
from behaviordiff.functions.literals import literal
from behaviordiff.model.functions import Language, Outcome
from behaviordiff.model.record import Side

MOST_SAID = 200
_AS_NUMBER = re.compile(r"^(-?[01](\.0)?|True|False)$|\.0$")
_COLLECT = {
    True: ["async def collect(items):", "    return [item async for item in items]"],
    False: [
        "const collect = async (items) => { const all = []; for await (const one of items) all.push(one); return all }"
    ],
}


def write_steps(play: Play, speller: Speller, base: list[Outcome], names: Names) -> list[str]:
    used = {step.receiver for step in play}
    used |= {one.term.value for step in play for one in within(step.arguments) if one.term.kind == "earlier"}
    counts = Counter(step.label for step in play)
    steps = []
    for step, outcome in zip(play, base, strict=True):
        source = _awaited(speller.source(step, names), outcome, speller, names)
        steps.append(_assigned(step.label, source, speller, counts[step.label] > 1) if step.label in used else source)
    return steps


def write_program(
    play: Play, speller: Speller, found: CallDifference, base: list[Outcome], said: Mapping[Side, str]
) -> str:
    is_python, names = speller.language == "python", Names()
    lines = write_steps(play, speller, base, names)[:-1]
    last, bound = play[-1], {found.index: "argument"} if found.aspect == "arguments" else {}
    given = [speller.value(last.arguments[index].term, names) for index in bound]
    lines += [_assigned("argument", text, speller) for text in given]
    lines += [
        f"{'#' if is_python else '//'} On {side} it {''.join(filter(str.isprintable, text[:MOST_SAID]))}"
        for side, text in said.items()
    ]
    source = speller.source(last, names, bound)
    if base[-1].get("lazy") == "async":
        lines += _COLLECT[is_python]
        call = _awaited(f"collect({source})", {"awaited": True}, speller, names)
    else:
        call = _awaited(source, base[-1], speller, names)
    if raised := base[-1].get("raised"):
        drained = f"list({call})" if is_python else f"[...{call}]"
        lines += _expect_error(drained if "lazy" in base[-1] else call, raised, found, is_python)
    else:
        lines += _expect_value(call, last, found, base[-1], given, speller)
    imports = [_import(local, *place, is_python) for local, place in sorted(names.items(), key=lambda item: item[1][1])]
    if is_python:
        return "\n".join([*imports, "", *lines, ""])
    return "\n".join(['import assert from "node:assert/strict";', *imports, "", *map(_ended, lines), ""])


def _expect_value(
    call: str, last: Step, found: CallDifference, base: Outcome, given: list[str], speller: Speller
) -> list[str]:
    is_python, mismatch = speller.language == "python", found.mismatch
    subject = {"arguments": "argument", "state": last.receiver}.get(found.aspect, call)
    lines = [call] * (subject != call)
    whole = base.get("returned") if subject == call else ABSENT
    if mismatch and (swapped := swapped_keys(mismatch)) and found.aspect in ("returned", "arguments", "state"):
        return [*lines, *_expect_order(subject, mismatch, swapped, speller.language)]
    if isinstance(whole, list) and whole[1] == "iterator" and len(whole[2]) < 40:
        subject, whole = f"list({call})" if is_python else f"[...{call}]", ["list", "list", whole[2]]
    if last.member in ("__setitem__", "__delitem__") and subject == call:
        return [call]
    if found.aspect == "arguments" and str(found.index) not in base.get("arguments", {}):
        expected = given[0]
    elif found.aspect not in ("returned", "raised", "arguments", "state"):
        return [call]
    elif is_literal(whole) and len(show(whole, speller.language)) < MOST_SAID:
        expected = show(whole, speller.language)
    elif mismatch and is_literal(mismatch.base) and not any(part[0] == " " for part in mismatch.path):
        subject = _enclosed(subject) + "".join(mismatch.path)
        expected = show(mismatch.base, speller.language)
    else:
        return [*lines, f"print({subject})" if is_python else f"console.log({subject})"]
    if not is_python:
        return [*lines, f"assert.deepEqual({subject}, {expected})"]
    # In Python 1 equals 1.0 and True, so only the text tells those apart.
    if mismatch and len({_AS_NUMBER.sub("", show(one, "python")) for one in (mismatch.base, mismatch.pr)}) == 1:
        return [*lines, f"assert repr({subject}) == {expected!r}"]
    return [*lines, f"assert {_enclosed(subject)} == {expected}"]


def _expect_order(subject: str, mismatch: Mismatch, keys: tuple[Snapshot, Snapshot], language: Language) -> list[str]:
    """Two maps are equal in any order, so this asserts which of two keys comes first."""
    if not all(map(is_literal, keys)) or any(part[0] == " " for part in mismatch.path):
        return [f"print({subject})" if language == "python" else f"console.log({subject})"]
    holder, (first, second) = _enclosed(subject) + "".join(mismatch.path), (show(key, language) for key in keys)
    if language == "python":
        return [f"keys = list({holder})", f"assert keys.index({first}) < keys.index({second})"]
    listed = f"Object.keys({holder})" if mismatch.base[1] == "Object" else f"[...{holder}.keys()]"
    return [f"const keys = {listed}", f"assert.ok(keys.indexOf({first}) < keys.indexOf({second}))"]


def _enclosed(source: str) -> str:
    return f"({source})" if " " in source.partition("(")[0] else source


def _expect_error(call: str, raised: Outcome, found: CallDifference, is_python: bool) -> list[str]:
    language: Language = "python" if is_python else "javascript"
    kind, message = (literal(raised[key], language) for key in ("type", "message"))
    path = "".join(found.mismatch.path) if found.mismatch and found.aspect == "raised" else ""
    expected = found.mismatch.base if found.mismatch and re.fullmatch(r"\.\w+", path) else ABSENT
    field = is_literal(expected) and (path[1:], show(expected, language))
    has_cause = path in (".cause", ".__cause__") and not field and expected[0] == "instance"
    if has_cause and not is_python:
        check = f"(error) => error.cause?.name === {literal(expected[1], language)}"
        return [f"await assert.rejects(async () => {call}, {check})"]
    if is_python:
        check = f"    assert type(error).__name__ == {kind}" + f" and str(error) == {message}" * (
            not raised["incidental"]
        )
        if has_cause:
            check += f" and type(error.__cause__).__name__ == {literal(expected[1], language)}"
        return [
            "try:",
            f"    {call}",
            "except BaseException as error:",
            check + (" and error.{} == {}".format(*field) if field else ""),
            "else:",
            "    raise AssertionError('It did not raise.')",
        ]
    wanted = f"message: {message}" + (", {}: {}".format(*field) if field else "")
    # What is thrown need not be an Error.
    return [f"await assert.rejects(async () => {call}{f', {{ {wanted} }}' * ('fields' in raised)})"]


def _assigned(label: str, source: str, speller: Speller, is_reused: bool = False) -> str:
    return f"{'' if speller.language == 'python' else 'var ' if is_reused else 'const '}{label} = {source}"


def _awaited(source: str, outcome: Outcome, speller: Speller, names: Names) -> str:
    if "awaited" not in outcome:
        return source
    if speller.language != "python":
        return f"await {source}"
    names["asyncio"] = "asyncio", ""
    return f"asyncio.run({source})"


def _import(local: str, module: str, name: str, is_python: bool) -> str:
    renamed = f"{name} as {local}" if name != local else name
    if is_python:
        return f"from {module} import {renamed}" if name else f"import {module}"
    return f"import {local if name == 'default' else f'{{ {renamed} }}'} from {literal(module, 'javascript')};"


def _ended(line: str) -> str:
    return line if line.startswith("//") else f"{line};"
