"""Joins the sides' listings of controls into the one that a scenario chooses from."""

from collections.abc import Hashable
from dataclasses import dataclass

from behaviordiff.capture.actions.player import Player
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.steps.scenario import Control, PageControls
from behaviordiff.scenarios.targets import pair_controls, sort_of
from behaviordiff.scenarios.values import has_untried_options
from behaviordiff.scenarios.wording import label

MAX_ADOPTED = 40
FIELD_USES = ("type", "select", "toggle", "upload", "paste")


@dataclass(frozen=True)
class JointControls:
    """What can be done on the page as both sides now show it."""

    listing: PageControls
    """The controls that both sides have, in base's terms, and those that the pull request adds."""
    indexes: list[dict[Side, int]]
    """For each of them, its index in the listing of each side that has it."""
    gone: dict[int, Control]
    """The controls that the pull request has taken away, by their index in base's listing."""
    skipped: set[tuple[str, str]]


class ControlPairing:
    """Pairs the controls after each step of one play.

    A control that one side lacks is new or gone only if that side has not shown its like in this play. Otherwise the
    sides are merely in different states, as when one has a row more.
    """

    def __init__(self, base: Player, pr: Player) -> None:
        self._players: dict[Side, Player] = {"base": base, "pr": pr}
        self._sorts_seen: dict[Side, set[Hashable]] = {"base": set(), "pr": set()}

    async def join(self) -> JointControls | None:
        """Returns None if a side cannot go on."""
        if not all(player.page_controls for player in self._players.values()):
            return None
        pairs = pair_controls(self._list("base").controls, self._list("pr").controls)
        for side in SIDES:
            self._sorts_seen[side] |= {sort_of(control.target) for control in self._list(side).controls}
        lone = {"base": self._list_lone("base", set(pairs)), "pr": self._list_lone("pr", set(pairs.values()))}
        adopted_by_pr, gone = await self._look_on_other_side(lone["base"], "pr", lone["pr"])
        adopted_by_base, new = await self._look_on_other_side(lone["pr"], "base", lone["base"])
        pairs |= adopted_by_pr | {own: twin for twin, own in adopted_by_base.items()}

        old_listing, new_listing = self._list("base"), self._list("pr")
        indexes = _in_page_order(pairs, list(new))
        controls = [
            _merge(old_listing.controls[at["base"]], new_listing.controls[at["pr"]])
            if "base" in at
            else new[at["pr"]].model_copy(update={"is_new": True})
            for at in indexes
        ]
        skipped = {*old_listing.skipped, *new_listing.skipped}
        skipped |= {("options", label(one.target)) for one in controls if one.entry and has_untried_options(one.entry)}
        for side in SIDES:
            offered = {at.get(side) for at in indexes}
            left_out = (one for index, one in lone[side].items() if index not in offered and one.point)
            skipped |= {(side, label(control.target)) for control in left_out}
        return JointControls(_join_listings(old_listing, new_listing, controls), indexes, gone, skipped)

    def _list(self, side: Side) -> PageControls:
        return self._players[side].page_controls or PageControls()

    def _list_lone(self, side: Side, paired: set[int]) -> dict[int, Control]:
        return {index: one for index, one in enumerate(self._list(side).controls) if index not in paired and one.uses}

    async def _look_on_other_side(
        self, lone: dict[int, Control], other: Side, others_lone: dict[int, Control]
    ) -> tuple[dict[int, int], dict[int, Control]]:
        """Returns the index on the other side of each control whose element is there, and the controls that it lacks.

        An element that has lost or gained its listener is still the same element, and is used on both sides.
        """
        asked = dict(list(lone.items())[:MAX_ADOPTED])
        found = dict(zip(asked, await self._players[other].adopt(list(asked.values())), strict=True))
        adopted = {index: twin for index, twin in found.items() if twin is not None and twin >= 0}
        # Such as a link whose address and text both differ.
        replaced = {(one.target.role, one.target.selector, one.target.shape) for one in others_lone.values()}
        lacking = {
            index: control
            for index, control in lone.items()
            if found.get(index) is None
            and sort_of(control.target) not in self._sorts_seen[other]
            and (control.target.role, control.target.selector, control.target.shape) not in replaced
        }
        return adopted, lacking


def _in_page_order(pairs: dict[int, int], new: list[int]) -> list[dict[Side, int]]:
    """Returns the pairs in base's order, with each new control after the one that it follows on the pull request."""
    on_base = {twin: own for own, twin in pairs.items()}

    def position(at: dict[Side, int]) -> tuple[int, int]:
        if "base" in at:
            return at["base"], -1
        return on_base.get(max((twin for twin in on_base if twin < at["pr"]), default=-1), -1), at["pr"]

    indexes: list[dict[Side, int]] = [{"base": own, "pr": twin} for own, twin in pairs.items()]
    indexes += [{"pr": index} for index in new]
    return sorted(indexes, key=position)


def _merge(own: Control, twin: Control) -> Control:
    """Returns base's control with what the pull request's listens for. The changed lines are in the latter's code."""
    gained = [use for use in twin.uses if use not in (*own.uses, *own.guesses, *FIELD_USES)]
    return own.model_copy(
        update={
            "uses": own.uses + gained,
            "form": twin.form,
            "takes_drop": own.takes_drop or twin.takes_drop,
            "listeners": twin.listeners,
            "owners": twin.owners,
            "pull": twin.pull,
            "key_hints": own.key_hints + twin.key_hints,
        }
    )


def _join_listings(old: PageControls, new: PageControls, controls: list[Control]) -> PageControls:
    # A listener or a timer that only one side has is worth trying on both.
    joined = {name: getattr(old, name) + getattr(new, name) for name in ("delays", "long_delays", "hears", "key_hints")}
    joined |= {
        "controls": controls,
        "can_go_back": old.can_go_back and new.can_go_back,
        "asked": old.asked or new.asked,
    }
    # A new control leaves the base as it is, so only the pull request's page tells what state it has led to.
    return (new if any(control.is_new for control in controls) else old).model_copy(update=joined)
