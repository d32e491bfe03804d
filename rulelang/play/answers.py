"""Takes the decisions on the way to an answer: as the user has said, or else by a bot.

Dice lead to different questions, so answers cannot be a queue. A decision takes the first answer not
yet used that it offers. One that names its question, as `retreat: 0405` does, serves every time.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rulelang.bots.built_in import Bot
from rulelang.diagnostics import Diagnostic, RulesError, error, listing
from rulelang.interpreter import DONE, PASS, Decision, Machine
from rulelang.interpreter.position import Position
from rulelang.interpreter.script import names_of
from rulelang.interpreter.trace.audience import Audience
from rulelang.play.names import Names
from rulelang.program.declarations import Question
from rulelang.spelling import folded
from rulelang.values import Value

# The places in the list of the answers that one run has used, the latest last.
Used = tuple[int, ...]
_NAMED = re.compile(r"\s*([^\W\d][\w ]*?)\s*[:=]\s*(\S.*)")
_NOTHING = ("", "none", "pass", "done")


class Taken(NamedTuple):
    # Each is equally likely.
    options: Sequence[Value]
    used: Used
    is_assumed: bool = False


class NotOffered(RulesError):
    """An answer names a question that is asked, but that never offers it."""

    def __init__(
        self, diagnostic: Diagnostic, decision: Decision, text: str, options: Iterable[Value]
    ) -> None:
        super().__init__(diagnostic)
        self.question: Question = decision.question
        self.name, self.text = names_of(decision)[0], text
        self.options = tuple(x for x in options if x is not PASS and x is not DONE)


def own_names(position: Position) -> Names:
    """The names of one who may see everything."""
    return Names(Audience(position, (), 0), None)


def group_named(names: Names, text: str, values: Sequence[Value]) -> list[Value] | None:
    """The members that `a,b` names, or None unless each word names one. A name may hold a comma."""
    if len(whole := names.matching(text, values)) == 1:
        return whole
    found = [names.matching(word.strip(), values) for word in text.split(",") if word.strip()]
    return [x[0] for x in found] if all(len(x) == 1 for x in found) else None


class Answers:
    def __init__(
        self,
        answers: Sequence[str] = (),
        bot: Bot | None = None,
        names: Callable[[Position], Names] = own_names,
        spare: Sequence[str] = (),
    ) -> None:
        """Without a bot, a decision that no answer fits is an error. The `spare` answers need not be used."""
        self.answers, self.bot, self.names = [*answers, *spare], bot, names
        # Over all runs: the answers that have been used, and what each question has offered.
        self._wanted: set[int] = set(range(len(answers), len(self.answers)))
        self._offered: dict[str, dict[Value, None]] = {}
        self._asked: dict[str, Decision] = {}

    def take(self, machine: Machine, decision: Decision, used: Used = ()) -> Taken:
        """Raises RulesError."""
        is_forced = len(decision.options) == 1
        if self.answers:
            self._asked.setdefault(names_of(decision)[0], decision)
            self._offered.setdefault(names_of(decision)[0], {}).update(dict.fromkeys(decision.options))
        for index in used[-1:] if decision.group else range(len(self.answers)):
            question, text = self._parts(self.answers[index], decision)
            if (question or decision.group or index not in used) and (
                found := self._option(machine, decision, text)
            ):
                self._wanted.add(index)
                keeps = is_forced and decision.group is None
                return Taken(found, used if keeps else (*(x for x in used if x != index), index))
        if is_forced:
            return Taken(decision.options, used)
        if not self.bot:
            hint = "Give its answer with `--answer`, or add `--choices tactics` or `--choices random`."
            message = f"{decision.side} must decide here, so there are no odds."
            raise error("decision", message, decision.question.span, hint)
        return Taken(self.bot(machine, decision), used, is_assumed=True)

    def _parts(self, answer: str, decision: Decision) -> tuple[str | None, str]:
        """Its question, if it names this one, and the rest."""
        named = _NAMED.fullmatch(answer)
        if named and folded(named[1]) in map(folded, names_of(decision)):
            return named[1], named[2]
        return None, answer

    def _option(self, machine: Machine, decision: Decision, text: str) -> list[Value]:
        """In a list of one, if the text names one."""
        names, options = self.names(machine.position.afresh()), decision.options
        way_out = [x for x in options if x is PASS or x is DONE]
        if decision.group is None:
            found = names.matching(text, options) or (way_out if folded(text) in _NOTHING else [])
            return found if len(found) == 1 else []
        known = list(dict.fromkeys(x for x in (*decision.group, *options) if x is not DONE))
        wanted = [] if folded(text) in _NOTHING else group_named(names, text.strip("[] "), known)
        if wanted is None or not all(member in wanted for member in decision.group):
            return []
        for member in decision.group:
            if member in wanted:
                wanted.remove(member)
        return [x for x in wanted[:1] if x in options] if wanted else way_out

    def left_over(self, position: Position) -> RulesError | None:
        """Says which answer no run has had a use for."""
        for index, answer in enumerate(self.answers):
            if index not in self._wanted:
                names = self.names(position)
                asked = [
                    f"`{x}` offers {listing(map(names.id, options))}" for x, options in self._offered.items()
                ]
                hint = f"On the way, {'; '.join(asked)}." if asked else "Nothing is decided on the way."
                failure = error("usage", f"No decision takes the answer `{answer}`.", None, hint)
                for name, decision in self._asked.items():
                    question, text = self._parts(answer, decision)
                    if question and decision.sort == "choice":
                        return NotOffered(failure.diagnostics[0], decision, text, self._offered[name])
                return failure
        return None
