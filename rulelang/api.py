"""The Python interface. Everything here raises `RulesError` for a fault in a book or a run."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from fractions import Fraction

from attrs import frozen

from rulelang.analysis.diff import compare_books
from rulelang.analysis.evaluate import Asked, evaluate
from rulelang.analysis.odds import exact
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.diagnostics import error, suggest_or_list
from rulelang.interpreter import Code, Decision, Tracer
from rulelang.play import game as games
from rulelang.play.bots import BOTS
from rulelang.play.secrets import discreetly
from rulelang.play.views import View
from rulelang.report.log import Log, reliance_json
from rulelang.values import Member, Value


def load(book: str) -> Rules:
    """Load a version of the rules, named as on the command line: "outpost@printed+night"."""
    return Rules(Code(build(find_version(book))))


def diff(old: Rules, new: Rules) -> list[Change]:
    """As the `diff` command: what differs by meaning, in order of rule number."""
    changes = compare_books(old._code, new._code).every_change
    return [Change(c.kind, c.path, c.rule or None, c.old, c.new, c.affects_play, c.only_in) for c in changes]


def sides_named(code: Code, names: Iterable[str]) -> tuple[Member, ...]:
    sides = code.program.sides.members
    for name in names:
        if name not in sides:
            raise error("usage", f"There is no side called `{name}`.", None, suggest_or_list(name, sides))
    return tuple(side for side in sides.values() if side.name in names)


@frozen
class Explained:
    value: str
    explanation: list[str]
    # The names of what the value relied on.
    standins: list[str]
    rulings: list[str]
    doubtful: list[str]


@frozen
class Change:
    kind: str
    path: str
    rule: str | None
    old: str | None
    new: str | None
    affects_play: bool
    # If it shows only in another version of the two books, the ending that names it, such as "+night".
    only_in: str | None


@frozen
class Choice:
    """A decision, as the side that must take it is shown it."""

    side: str
    prompt: str
    options: list[str]


class Rules:
    def __init__(self, code: Code) -> None:
        self._code, self._version = code, code.program.book.version
        self.title: str = code.program.book.title
        self.sides: list[str] = list(code.program.sides.members)

    def eval(
        self, expression: str, dice: Sequence[int] = (), seed: int | None = None, given: str = ""
    ) -> Explained:
        """As the `eval` command."""
        result = evaluate(self._version, Asked(expression, given), dice, seed)
        lines = list(Log(self._code.program).lines(result.tracer.notes))
        return Explained(result.value, lines, **reliance_json(result.tracer.marks))

    def odds(self, expression: str, given: str = "", choices: str | None = None) -> dict[str, Fraction]:
        """As the `odds` command: the probability of each value, in its printed form."""
        if choices not in (None, "random"):
            raise error("usage", f"Choices cannot be taken as `{choices}`.", None, 'Give choices="random".')
        return exact(self._version, Asked(expression, given), choices == "random").outcomes

    def play(self, seed: int = 1, humans: Sequence[str] = (), bot: str = "tactics") -> Game:
        """Start a game, and play it as far as the first decision of one of `humans`."""
        if bot not in BOTS:
            raise error("usage", f"There is no bot called `{bot}`.", None, suggest_or_list(bot, BOTS))
        return Game(games.Game(self._code, seed, Tracer(sides_named(self._code, humans))), bot)


class Game:
    """A game in progress. Dice and the bots' sides play themselves."""

    def __init__(self, game: games.Game, bot: str) -> None:
        assert game.machine.tracer
        self._game, self._bot, self._tracer = game, bot, game.machine.tracer
        self._decision: Decision | None = game.play(BOTS[bot], self._tracer.sides)

    @property
    def choice(self) -> Choice | None:
        """What must be decided now; None once the game is over."""
        if not (decision := self._decision):
            return None
        with discreetly(self._tracer):
            prompt = View(self._game.machine, decision.side).prompt(decision)
        return Choice(decision.side.name, prompt, [label for _, label in self._options()])

    def _options(self) -> list[tuple[Value, str]]:
        if not (decision := self._decision):
            return []
        with discreetly(self._tracer):
            return View(self._game.machine, decision.side).options(decision)

    def choose(self, option: int) -> None:
        """Take the option at this index of `choice.options`."""
        options = self._options()
        if option not in range(len(options)):
            hint = f"Give 0 to {len(options) - 1}." if options else "The game is over."
            raise error("usage", f"There is no option {option!r}.", None, hint)
        self._decision = None  # An error ends the game.
        self._game.answer(options[option][0])
        self._decision = self._game.play(BOTS[self._bot], self._tracer.sides)

    def copy(self) -> Game:
        other = copy.copy(self)
        other._game = self._game.copy()
        assert other._game.machine.tracer
        other._tracer = other._game.machine.tracer
        return other

    def log(self, side: str | None = None) -> list[str]:
        """The log as one of `humans` may read it, or without a side, in full."""
        viewer = next((human for human in self._tracer.sides if human.name == side), None)
        if side and not viewer:
            raise error("usage", f"`{side}` is not one of this game's `humans`.")
        notes = self._tracer.notes[: self._tracer.sealed_from if viewer else None]
        return list(Log(self._game.machine.code.program, viewer, detail=False).lines(notes))

    @property
    def result(self) -> str | None:
        """The `end` label, once there is one."""
        return self._game.ending.label if self._game.ending else None

    @property
    def winner(self) -> str | None:
        ending = self._game.ending
        return ending.winner.name if ending and ending.winner else None
