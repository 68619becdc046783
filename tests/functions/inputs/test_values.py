"""Seeded properties of generated values."""

import re
import subprocess
import sys
from random import Random
from typing import Literal, get_type_hints

import pytest
from pydantic import TypeAdapter

from behaviordiff.functions.inputs.hints import read_hints
from behaviordiff.functions.inputs.simplify import SIMPLIFIER
from behaviordiff.functions.inputs.terms import Argument, CallStep, Locator
from behaviordiff.functions.inputs.values import Values
from behaviordiff.functions.languages.python.python_worker.annotations import TypeReader
from behaviordiff.functions.languages.python.spelling import PythonSpeller
from behaviordiff.model.functions import Parameter
from behaviordiff.search.patterns import sample


def typed(a: int, b: str | None, c: list[tuple[bool, str]], d: dict[str, set[int]], e: Literal["x", 3], f: bytes): ...


def test_made_altered_and_simpler_values_all_keep_their_type():
    values, speller = Values(Random(1), [read_hints("x = 12.5; y = 'a\\'b'")]), PythonSpeller(Locator(("", ""), {}))
    for described in TypeReader(lambda _: False).read_parameters(typed, False):
        parameter = Parameter.model_validate(described)
        check = TypeAdapter(get_type_hints(typed)[parameter.name])
        for _ in range(100):
            term = values.of(parameter.type)
            simpler = SIMPLIFIER.simpler(CallStep("", "", "", "function", (Argument(term),)))
            for one in (term, values.altered(term), *(step.arguments[0].term for step in list(simpler)[:10])):
                value = eval(speller.value(one))
                assert check.validate_python(value, strict=True) == value


@pytest.mark.parametrize("pattern", [r"^-?(?:\d+)?\.?\d+ *(ms|s|h)?$", r"[A-F]{2,4}-\w+", r"(a|bc)\1\s\S"])
def test_a_sample_matches_its_pattern(pattern):
    samples = {sample(pattern, Random(seed)) for seed in range(200)}
    assert len(samples) > 10 and all(re.fullmatch(pattern, text) for text in samples)


def test_a_seed_gives_the_same_samples_whatever_the_order_of_sets():
    program = f"""from random import Random
from {sample.__module__} import sample
print([sample(r"[^a]\\W[\\W_].", Random(seed)) for seed in range(20)])"""
    outputs = {subprocess.check_output([sys.executable, "-c", program], env={"PYTHONHASHSEED": seed}) for seed in "12"}
    assert len(outputs) == 1


@pytest.mark.parametrize("pattern", [r"(a)?(?(1)b|c)", r"(a)?\1", "(", r"[\x00-\U0010ffff]{9000,}"])
def test_any_pattern_gives_a_short_text(pattern):
    assert all(len(sample(pattern, Random(seed))) <= 70 for seed in range(20))
