"""The order in which a search tries its candidates, and what it does when the time is up."""

import asyncio

from behaviordiff.search.queue import Budget, Candidate, run_search
from behaviordiff.search.ranking import Kind


def candidate(tried, kind, name, score=0, seconds=0):
    async def run():
        tried.append(name)
        await asyncio.sleep(seconds)

    return Candidate(kind, name, run, score)


def test_no_two_kinds_share_a_weight():
    assert len(Kind) == len(Kind.__members__)


def test_the_kind_decides_then_the_score_then_the_order_and_a_key_is_tried_once():
    tried = []
    listed = [
        candidate(tried, Kind.FAULT, "last", score=9),
        candidate(tried, Kind.VIEWPORT, "second"),
        candidate(tried, Kind.VIEWPORT, "third"),
        candidate(tried, Kind.VIEWPORT, "first", score=1),
        candidate(tried, Kind.FAULT, "first"),
    ]
    assert asyncio.run(run_search([lambda: listed], Budget())) == []
    assert tried == ["first", "second", "third", "last"]


def test_a_source_is_asked_again_after_every_try():
    tried = []

    def pages():
        return [] if "viewport" in tried else [candidate(tried, Kind.LIKELY_PAGE, name) for name in "ab"]

    def viewports():
        return [candidate(tried, Kind.VIEWPORT, "viewport")] if tried else []

    asyncio.run(run_search([pages, viewports], Budget()))
    assert tried == ["a", "viewport"]


def test_a_spent_budget_leaves_all_but_those_with_their_own_limit():
    tried = []
    listed = [candidate(tried, Kind.FAULT, "fault"), candidate(tried, Kind.HELPER_CALLS, "calls")]
    assert asyncio.run(run_search([lambda: listed], Budget(0))) == listed[:1]
    assert tried == ["calls"]


def test_a_candidate_with_its_own_limit_takes_nothing_from_the_budget():
    budget = Budget(60)
    deadline, listed = budget.deadline, [candidate([], Kind.CONFIGURED_EXPLORATION, "explore", seconds=0.05)]
    asyncio.run(run_search([lambda: listed], budget))
    assert budget.deadline > deadline + 0.04
