"""Varies a scenario that ran changed lines, since those may differ only for another value."""

from collections.abc import Hashable, Iterator

from behaviordiff.model.steps.scenario import FieldRules
from behaviordiff.scenarios.actions.base import Scenario
from behaviordiff.scenarios.actions.fields import TypeText
from behaviordiff.scenarios.suggestions import Suggestions
from behaviordiff.scenarios.targets import sort_of
from behaviordiff.scenarios.values import edge_values, fitting_values

MAX_FIELDS, MAX_SUGGESTED = 3, 4
MAX_STEPS = 15


class Variations:
    """Makes, once for each field, scenarios that take the same way again with each odd value in that field."""

    def __init__(self) -> None:
        self._varied: set[Hashable] = set()

    def of(self, way: Scenario, suggestions: Suggestions) -> Iterator[Scenario]:
        """`way` is the fewest steps to one that ran changed lines. Its last field is the one that is varied."""
        typed = [(place, action) for place, action in enumerate(way) if isinstance(action, TypeText)]
        if not typed or len(self._varied) >= MAX_FIELDS:
            return
        place, action = typed[-1]
        if sort_of(action.target) in self._varied:
            return
        self._varied.add(sort_of(action.target))
        suggested = fitting_values(action.target, suggestions.values)[:MAX_SUGGESTED]
        scenario: Scenario = ()
        for value in dict.fromkeys([*edge_values(action.target, FieldRules()), *suggested]):
            if len(scenario) + len(way) > MAX_STEPS and scenario:
                yield scenario
                scenario = ()
            scenario += (*way[:place], action.model_copy(update={"value": value}), *way[place + 1 :])
        if scenario:
            yield scenario
