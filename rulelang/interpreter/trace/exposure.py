"""What play has touched since a person last decided."""

from __future__ import annotations

from attrs import Factory, define

from rulelang.values import Member


@define
class Exposure:
    """A cause is a cell as (store, key), a thing's name, or a `Secret`, as in a taint."""

    # The causes that the rules have acted on: in a test, an assignment, a list of options or a call.
    # One that only went into a line of the log is not here, since the line masks it.
    used: set[object] = Factory(set)
    # Each cell or name that a `hide` can cover, with a side to which it was found to be open.
    open: set[tuple[object, Member]] = Factory(set)
    # The sides of the bots that have had a choice.
    deciders: set[Member] = Factory(set)
    # Whether a `privately` or `secretly` block has been running, or something else out of sight.
    has_been_private: bool = False
    # Whether a `secretly` block has ended, or `reveal` has told a secret die or decision.
    has_unsealed: bool = False
    # How many events there were at the start.
    first_event: int = 0

    def copy(self) -> Exposure:
        sets = set(self.used), set(self.open), set(self.deciders)
        return Exposure(*sets, self.has_been_private, self.has_unsealed, self.first_event)
