"""Seeded properties of generated values, and of what the diff is said to reach."""

import re
from random import Random
from typing import Literal, get_type_hints

import pytest
from pydantic import TypeAdapter

from behaviordiff.functions.inputs.hints import read_hints
from behaviordiff.functions.inputs.patterns import sample
from behaviordiff.functions.inputs.simplify import SIMPLIFIER
from behaviordiff.functions.inputs.spelling import Speller
from behaviordiff.functions.inputs.terms import Argument, Step
from behaviordiff.functions.inputs.values import Values
from behaviordiff.functions.python_worker.annotations import Types
from behaviordiff.functions.search.definitions import Definitions, differing_lines
from behaviordiff.model.functions import Parameter


def typed(a: int, b: str | None, c: list[tuple[bool, str]], d: dict[str, set[int]], e: Literal["x", 3], f: bytes): ...


def test_made_altered_and_simpler_values_all_keep_their_type():
    values, speller = Values(Random(1), [read_hints("x = 12.5; y = 'a\\'b'")], True), Speller("python", ("", ""), None)
    for described in Types(lambda _: False).parameters(typed, False):
        parameter = Parameter.model_validate(described)
        check = TypeAdapter(get_type_hints(typed)[parameter.name])
        for _ in range(100):
            term = values.of(parameter.type)
            simpler = SIMPLIFIER.simpler(Step("", "", "", "function", (Argument(term),)))
            for one in (term, values.altered(term), *(step.arguments[0].term for step in list(simpler)[:10])):
                value = eval(speller.value(one, {}))
                assert check.validate_python(value, strict=True) == value


@pytest.mark.parametrize("pattern", [r"^-?(?:\d+)?\.?\d+ *(ms|s|h)?$", r"[A-F]{2,4}-\w+", r"(a|bc)\1\s\S"])
def test_a_sample_matches_its_pattern(pattern):
    samples = {sample(pattern, Random(seed)) for seed in range(200)}
    assert len(samples) > 10 and all(re.fullmatch(pattern, text) for text in samples)


def test_the_diff_reaches_through_helpers_and_tables_but_not_through_comments_or_the_version():
    source = """__version__ = "1.{0}"
_TABLE = [1, {0}]
def _helper(n):
    return _TABLE[n]
def look_up(n):
    return _helper(n)
def about():
    # Not _TABLE, in release {0}.
    return __version__
"""
    base, pr = (Definitions([source.format(number)], True) for number in (2, 3))
    assert differing_lines(base, pr, pr.reached_from(["look_up"])) == ["_TABLE = [1, 2]", "_TABLE = [1, 3]"]
    assert differing_lines(base, pr, pr.reached_from(["about"])) == []
