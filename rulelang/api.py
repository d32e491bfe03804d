"""The Python interface. Everything here raises `RulesError` for a fault in a book or a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from types import MappingProxyType

from attrs import evolve, frozen

from rulelang import limits
from rulelang.analysis.asking import Inquiry, ask
from rulelang.analysis.diff import compare_books
from rulelang.analysis.evaluate import Asked, evaluate
from rulelang.analysis.odds import exact
from rulelang.analysis.points import code_of, going_on, point_in, start_at
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.bots.built_in import BOTS
from rulelang.diagnostics import error
from rulelang.interpreter import Code
from rulelang.lineups import lineup_named
from rulelang.play.names import line_from
from rulelang.play.saves import Save, is_a_save, read_save
from rulelang.play.starts import Start
from rulelang.report.log import Log, reliance_json
from rulelang.report.replies import Verdict, in_words
from rulelang.session import Session, words_in
from rulelang.textfiles import normalised
from rulelang.values import Member

# The place for each piece, or a value for each field or variable, as `--put` takes them.
Puts = Mapping[str, object]
_NOTHING: Puts = MappingProxyType({})


def load(book: str) -> Rules:
    """Load a version of the rules, named as on the command line: "outpost@printed+night"."""
    return Rules(Code(build(find_version(book))))


def diff(old: Rules, new: Rules) -> list[Change]:
    """As the `diff` command: what differs by meaning, in order of rule number."""
    changes = compare_books(old._code, new._code).every_change
    return [Change(c.kind, c.path, c.rule or None, c.old, c.new, c.affects_play, c.only_in) for c in changes]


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
        self,
        expression: str,
        dice: Sequence[int] = (),
        seed: int | None = None,
        given: str = "",
        position: str = "",
        put: Puts = _NOTHING,
    ) -> Explained:
        """As the `eval` command."""
        result = evaluate(self._version, Asked(expression, given, start=_start(position, put)), dice, seed)
        lines = list(Log(self._code.program).lines(result.tracer.events))
        return Explained(result.value, lines, **reliance_json(result.tracer.marks))

    def odds(
        self,
        expression: str,
        given: str = "",
        choices: str | None = None,
        answers: Sequence[str] = (),
        position: str = "",
        put: Puts = _NOTHING,
        states: int = limits.ODDS_STATES,
    ) -> dict[str, Fraction]:
        """As the `odds` command: the probability of each value, in its printed form."""
        if choices and choices not in BOTS:
            hint = 'Give choices="random" or choices="tactics".'
            raise error("usage", f"Choices cannot be taken as `{choices}`.", None, hint)
        asked = Asked(expression, given, None, tuple(answers), choices, _start(position, put))
        return exact(self._version, asked, states).outcomes

    def ask(
        self,
        *words: str,
        position: str = "",
        put: Puts = _NOTHING,
        answers: Sequence[str] = (),
        side: str | None = None,
    ) -> Verdict:
        """As the `ask` command. The words are an action and its picks, or the first few, or none."""
        inquiry = Inquiry(
            line_from(words) if words[1:] else "".join(words),
            _start(position, put, side),
            side,
            tuple(answers),
        )
        return in_words(ask(self._version, inquiry))

    def play(
        self,
        seed: int = 1,
        humans: Sequence[str] = (),
        bot: str | Sequence[str] = "tactics",
        position: str = "",
        put: Puts = _NOTHING,
    ) -> Game:
        """Start a game, and play it as far as the first decision of one of `humans`.

        `bot` is what `--bot` takes, or a list of those.
        """
        lineup = lineup_named([bot] if isinstance(bot, str) else bot, self._code.program)
        if is_a_save(position):
            save = going_on(read_save("save", position), None, _start("", put).edits, self._version)
        else:
            save = Save(self._version, seed, lineup, start=_start(position, put).for_a_game())
        save = evolve(save, seed=seed, bot=lineup, humans=tuple(humans))
        session = Session(code_of(save) if position or put else self._code, save)
        session.restore()
        session.play_on()
        return Game(session)


def _start(position: str, put: Puts, side: str | None = None) -> Start:
    """`position` is the text of a position or of a saved game."""
    start = (
        start_at(read_save("save", position), None, side)
        if is_a_save(position)
        else Start(normalised(position))
    )
    return evolve(start, edits="\n".join(f"{piece} = {place}" for piece, place in put.items()))


class Game:
    """A game in progress. Dice and the bots' sides play themselves."""

    def __init__(self, session: Session) -> None:
        self._session = session
        # Only a game whose log is asked for has one.
        self._replay: Session | None = None

    @property
    def choice(self) -> Choice | None:
        """What must be decided now; None once the game is over."""
        session = self._session
        if not session.decision:
            return None
        return Choice(session.decision.side.name, session.prompt(), [label for _, label in session.options()])

    def choose(self, option: int) -> None:
        """Take the option at this index of `choice.options`."""
        options = self._session.options()
        if option not in range(len(options)):
            hint = f"Give 0 to {len(options) - 1}." if options else "The game is over."
            raise error("usage", f"There is no option {option!r}.", None, hint)
        self._session.choose(options[option][0])
        self._session.play_on()

    def why(self, words: str = "") -> list[str]:
        """As `why` at the prompt: what forbids an action and its picks, such as "advance alpha keep"."""
        if not self._session.decision:
            raise error("usage", "Nothing is on offer.", None, "The game is over.")
        return self._session.why(words_in(words))

    def ask(self, words: str = "") -> Verdict:
        """As `odds` at the prompt: what would come of an action, as far as the side to decide can see."""
        if not self._session.decision:
            raise error("usage", "Nothing is on offer.", None, "The game is over.")
        return self._session.preview(words)

    def position(self, side: str | None = None, at: int | None = None) -> str:
        """As the `position` command. Without a side, it holds every secret."""
        return point_in(read_save("save", self.save()), at).text(side)

    def undo(self) -> bool:
        """Take back the last decision. Returns False if a die, a draw or a secret stands in the way."""
        self._replay = None
        return self._session.undo()

    def copy(self) -> Game:
        return Game(self._session.copy())

    def view(self, side: str) -> dict[str, str]:
        """Each variable and field as one of `humans` sees it, with "?" for what is hidden."""
        with self._session.view(self._human(side)) as view:
            return view.variables() | view.fields()

    def log(self, side: str | None = None) -> list[str]:
        """The log as one of `humans` may read it, or without a side, in full."""
        session, reader = self._session, self._human(side) if side else None
        self._replay = self._replay or session.replay()
        return list(session.new_log(reader).lines(session.whole_log(reader, self._replay)))

    def save(self) -> str:
        """The text of a saved game, for `play --resume` and `replay`. It holds every secret."""
        return self._session.saved_text()

    def _human(self, side: str) -> Member:
        for human in self._session.humans:
            if human.name == side:
                return human
        raise error("usage", f"`{side}` is not one of this game's `humans`.")

    @property
    def result(self) -> str | None:
        """The `end` label, once there is one."""
        ending = self._session.game.ending
        return ending.label if ending else None

    @property
    def winner(self) -> str | None:
        ending = self._session.game.ending
        return ending.winner.name if ending and ending.winner else None
