"""Which bot plays each side, as plain data that a worker or a save can hold."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import evolve, frozen

from rulelang.bots.built_in import BOTS, Bot, default_bot
from rulelang.bots.files import Weights, bot_text, read_weights
from rulelang.interpreter import Decision, Machine
from rulelang.interpreter.veil import may_have_secrets
from rulelang.program import Program
from rulelang.values import Value

SEARCH, TRAINED = "search", "trained"
# The last is the file that is beside a book.
NAMES = (*BOTS, SEARCH, TRAINED)


@frozen
class Player:
    # One of the `NAMES`, or a file's as it was typed.
    name: str
    # The text of its file, if it is trained. `search` has that of the bot which it overrules, if any.
    text: str = ""
    # Its file, if a command could not find that by the name.
    path: str = ""

    @property
    def weights(self) -> Weights:
        return read_weights(self.name, self.text) if self.text else {}

    def carried(self, source: Program, target: Program) -> Player:
        """For the target, with what only the source knows by these names taken to be renamed."""
        if not self.text:
            return self
        from rulelang.bots.renaming import renamed  # Most games need none of this.

        weights = renamed(self.weights, source, target)
        return self if weights == self.weights else evolve(self, text=bot_text(weights, ""))

    def looks_ahead_in(self, program: Program) -> bool:
        return self.name == SEARCH and not may_have_secrets(program)

    def policy_in(self, program: Program, side: str) -> Bot:
        """How it plays when it does not look ahead."""
        if not self.text:
            return BOTS[default_bot([program]) if self.name == SEARCH else self.name]
        from rulelang.bots.policy import Policy, sites_of

        return Policy(sites_of(program), self.weights.get(side, {}))

    def bot_in(self, program: Program, side: str) -> Bot:
        if not self.looks_ahead_in(program):
            return self.policy_in(program, side)
        from rulelang.bots.lookahead import Searcher

        return Searcher(self.policy_in(program, side))


@frozen
class Lineup:
    # It plays every side that has no other.
    player: Player
    sides: tuple[tuple[str, Player], ...] = ()

    def __str__(self) -> str:
        return ", ".join([self.player.name, *(f"{side}={player.name}" for side, player in self.sides)])

    @property
    def words(self) -> list[str]:
        """Each is what one `--bot` takes."""
        return [
            self.player.path or self.player.name,
            *(f"{side}={x.path or x.name}" for side, x in self.sides),
        ]

    @property
    def phrase(self) -> str:
        """Such as "the tactics bot", or "the tactics bot (random for raider)"."""
        own = ", ".join(f"{player.name} for {side}" for side, player in self.sides)
        return f"the {self.player.name} bot" + (f" ({own})" if own else "")

    def player_of(self, side: str) -> Player:
        return dict(self.sides).get(side, self.player)

    def carried(self, source: Program, target: Program) -> Lineup:
        """So that the same bots play both versions of a book, even if one has renamed something."""
        if not (self.sides or self.player.text):
            return self
        from rulelang.bots.renaming import new_names

        names = new_names([*source.sides.members], [*target.sides.members])
        sides = tuple((names.get(side, side), x.carried(source, target)) for side, x in self.sides)
        return Lineup(self.player.carried(source, target), sides)

    def bot_in(self, program: Program) -> Bot:
        bots = {name: self.player_of(name).bot_in(program, name) for name in program.sides.members}
        if len(set(bots.values())) == 1:
            return bots.popitem()[1]

        def by_side(machine: Machine, decision: Decision) -> Sequence[Value]:
            return bots[decision.side.name](machine, decision)

        return by_side


def lineup_of(bot: Lineup | str) -> Lineup:
    return Lineup(Player(bot)) if isinstance(bot, str) else bot
