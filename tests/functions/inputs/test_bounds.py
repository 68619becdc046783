"""No value that is made, altered or shrunk breaks a bound in its annotation."""

import datetime
import decimal
import sys
from dataclasses import dataclass
from random import Random
from typing import Annotated, Optional, get_type_hints

import pytest
from annotated_types import Ge, Gt, Interval, Len, Lt, MinLen, MultipleOf, Predicate
from pydantic import BaseModel, Field, PositiveInt, StringConstraints, TypeAdapter, conint
from typing_extensions import TypedDict

from behaviordiff.functions.inputs.hints import read_hints
from behaviordiff.functions.inputs.simplify import SIMPLIFIER
from behaviordiff.functions.inputs.terms import Argument, CallStep, Locator
from behaviordiff.functions.inputs.values import Values
from behaviordiff.functions.languages.python.python_worker.annotations import TypeReader
from behaviordiff.functions.languages.python.spelling import PythonSpeller
from behaviordiff.model.functions import Parameter

MOST = 7003
Share = Annotated[float, Gt(0), Lt(1)]


class Order(TypedDict):
    plants: Annotated[int, Ge(0)]


@dataclass
class Tray:
    sizes: "Annotated[list[Annotated[int, Interval(ge=7000, le=MOST)]], MinLen(2)]"


class Customer(BaseModel):
    age: int = Field(ge=18, le=120)
    code: str = Field(pattern=r"^[A-Z]{2}\d$")


def typed(
    order: Order,
    tray: Tray,
    customer: Customer,
    shares: dict[Annotated[str, Len(2, 3)], Share],
    written: "list[Share]",
    optional: Annotated[Optional[int], Field(lt=-5, multiple_of=3)],  # noqa: UP045
    either: PositiveInt | None,
    called: "conint(ge=1, le=9)",
    tags: Annotated[set[str], Len(2, 4)],
    name: Annotated[str, StringConstraints(min_length=30)],
    lower: Annotated[str, Predicate(str.islower)],
    price: Annotated[decimal.Decimal, Field(gt=100, decimal_places=2)],
    day: Annotated[datetime.date, Ge(datetime.date(2040, 1, 1))],
    quarter: Annotated[float, MultipleOf(0.25), Interval(ge=-9, le=9)],
): ...


def described(function):
    types = TypeReader(lambda thing: getattr(thing, "__module__", "") == __name__)
    return [Parameter.model_validate(one) for one in types.read_parameters(function)]


@pytest.mark.parametrize("parameter", described(typed), ids=lambda parameter: parameter.name)
def test_every_value_keeps_within_its_bounds(parameter):
    values, speller = (
        Values(Random(1), [read_hints("")]),
        PythonSpeller(Locator(("", ""), {})),
    )
    check, seen = TypeAdapter(get_type_hints(typed, include_extras=True)[parameter.name]), set()
    for _ in range(30):
        values.begin_play()
        term = values.of(parameter.type)
        simpler = SIMPLIFIER.simpler(CallStep("", "", "", "function", (Argument(term),)))
        for one in (term, values.altered(term), *(step.arguments[0].term for step in list(simpler)[:10])):
            seen.add(source := speller.value(one))
            value = eval(source, vars(sys.modules[__name__]))
            check.validate_python(vars(value) if isinstance(value, Tray) else value)
    assert len(seen) > 3


def test_the_bounds_themselves_are_tried_and_other_metadata_is_no_bound():
    def plain(bounded: Annotated[int, Interval(ge=7000, lt=9000)], free: Annotated[int, "A count."]): ...

    values = Values(Random(1), [read_hints("")])
    bounded, free = ({values.of(one.type).value for _ in range(300)} for one in described(plain))
    assert (min(bounded), max(bounded)) == (7000, 8999) and min(free) < 0
