"""The rules by which rounds are repeated."""

import asyncio

import pytest

from behaviordiff.search.confirm import Assessment, confirm


@pytest.mark.parametrize(
    ("assess", "runs", "expected"),
    [
        (lambda count: Assessment(count, False), 3, 1),
        (lambda count: Assessment(count, True), 3, 3),
        (lambda count: Assessment(count, count < 2), 3, 2),
        (lambda count: Assessment(count, True, spoilt=1), 3, 4),
        (lambda count: Assessment(count, False, rounds_wanted=8), 3, 8),
        (lambda count: Assessment(count, True, rounds_wanted=8), 1, 1),
        (lambda count: Assessment(count, True, spoilt=count), 3, 12),
        (lambda count: Assessment(count, True, spoilt=count), 20, 22),
    ],
    ids=["same", "differs", "one-off", "cold", "race", "turned off", "never usable", "many runs"],
)
def test_how_many_rounds_are_taken(assess, runs, expected):
    async def take(number):
        return number

    async def compare(rounds):
        return assess(len(rounds))

    assert asyncio.run(confirm(take, compare, runs)) == (list(range(1, expected + 1)), expected)
