"""Guesses, without playing anything again, which of a scenario's steps each action needed."""

from collections.abc import Hashable

from behaviordiff.model.steps.scenario import Control
from behaviordiff.scenarios.actions.base import Action, FieldAction, Scenario
from behaviordiff.scenarios.targets import sort_of


class Ways:
    """An action needs the steps that revealed its control, and the fields that were filled just before it."""

    def __init__(self) -> None:
        self.by_step: list[Scenario] = []
        self._to_control: dict[Hashable, Scenario] = {}
        self._filled: dict[Hashable, Action] = {}

    def note_controls(self, controls: list[Control]) -> list[Control]:
        """Takes in the controls after a step or the load. Returns those that this play had not seen before."""
        revealed = [control for control in controls if sort_of(control.target) not in self._to_control]
        for control in revealed:
            self._to_control[sort_of(control.target)] = self.by_step[-1] if self.by_step else ()
        return revealed

    def note_action(self, action: Action) -> None:
        self.by_step.append(self.to(action))
        if isinstance(action, FieldAction) and not getattr(action, "then_enter", False):
            self._filled[sort_of(action.target)] = action
        else:
            self._filled = {}

    def to(self, action: Action) -> Scenario:
        """Returns the steps that it takes to do this now, itself the last."""
        if not action.target:
            return (*(self.by_step[-1] if self.by_step else ()), action)
        own = sort_of(action.target)
        way = self._to_control.get(own, ())
        return (*way, *(one for sort, one in self._filled.items() if sort != own and one not in way), action)
