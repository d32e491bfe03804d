"""Why something is not on offer, as far as one side can tell.

All of the book's code that runs here is veiled. Asking the true position even whether a pick is in
a list, or is legal, would let a player find out a secret by guessing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from rulelang.diagnostics import listing
from rulelang.interpreter import DONE, Decision
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.offers import Args, Search
from rulelang.interpreter.veil import Hidden, as_seen_by
from rulelang.play.names import Match, Word, text_of
from rulelang.play.views import View, pick_type
from rulelang.program import prices
from rulelang.program.declarations import PHASES, Action, Clause, Function
from rulelang.program.words import Words
from rulelang.spelling import spaced
from rulelang.values import Value

_MOST_REASONS = 4
_HIDDEN_REASON = "the reason depends on something that you cannot see"
_HIDDEN_VERDICT = "whether it is allowed depends on something that you cannot see"


class Verdict(NamedTuple):
    lines: list[str]
    # Whether the side can tell, from what it sees, that the answer is no.
    is_refusal: bool = False


def reason_words(words: Words, clause: Clause) -> str:
    """Why a clause refuses, with its rule, for a player."""
    if clause.operator == "list" and clause.name != "by":
        pick = words.name(f"{clause.host}.{clause.name}")
        text = f'that is not among the choices for "{pick}"'
    elif clause.operator == "require":
        text = clause.words or "its conditions are not met"
    else:
        text = clause.words or f'it is forbidden ("{words.plain(clause.name)}")'
    origin = clause.origin
    cited = [f"rule {origin.number}"] if origin.rule else []
    cited += [spaced(layer) for layer in origin.layers if not layer.startswith("file ")]
    cited += [f"ruling {spaced(mark.name)}" for mark in origin.all_marks if mark.sort == "ruling"]
    return text + (f" ({'; '.join(cited)})" if cited else "")


class Refusals:
    def __init__(self, view: View, decision: Decision) -> None:
        self.view, self.decision, self.position = view, decision, view.position.afresh()
        self.words, self.names = view.program.words, view.names

    def of(self, words: Sequence[Word], label: str = "") -> Verdict:
        """`words` are an action and some of its picks, or go on from those made so far. In that case the
        lines call them by `label`, if one is given."""
        decision, side = self.decision, self.view.side
        offered = self.position.cells[PHASES][0][-1].actions if decision.sort != "choice" else []
        named = self.names.leading(words, [*offered, *decision.options], self.view.program.actions)
        if actions := [x for x in dict.fromkeys(named.values) if isinstance(x, Action)]:
            if (action := actions[0]) not in offered:
                phases = " or ".join(self.words.name(phase.name) for phase in action.phases)
                name, rule = self.names.printed(action), action.routine.origin.number
                return Verdict([f"{name} is not offered here: it is for the {phases} (rule {rule})."], True)
            if actions[1:]:
                return Verdict([f"{self.names.doubt(Match(actions, named.words))}."])
            return self._explain(action, (side,), words[len(named.words) :])
        if decision.action and words:
            return self._explain(decision.action, decision.args, words, label)
        if decision.action:
            return Verdict(self._left_out(decision.action))
        asked = [x for x in offered if x.side in (None, side) and (words or x not in decision.options)]
        return Verdict([line for action in asked for line in self._explain(action, (side,), words).lines])

    def of_a_choice(self, name: str, label: str = "") -> list[str]:
        """What the book's `why` says of a value that a choice lacks."""
        question = self.decision.question
        found = self._why(question.reasons, name, (self.view.side,), self.decision.args)
        return [f"{label or name}: {found}."] if found and self.decision.sort == "choice" else []

    def _why(self, reasons: list[Function], name: str, before: Args, after: Args = ()) -> str | None:
        for function in reasons:
            known = self.names.every(next(x.type for x in function.params if x.name == "option"))
            run = partial(self.position.code.function(function, Mode.VEILED), self.position.cells)
            if len(named := self.names.leading([Word(name)], known).values) == 1 and (
                clause := as_seen_by(
                    self.position, self.view.side, partial(run, *before, named[0], *after), Hidden
                )
            ):
                return _HIDDEN_REASON if clause is Hidden else reason_words(self.words, clause)
        return None

    def _seen(self, ask: Callable[[Args], Value], args: Args) -> Value:
        """The answer, or `Hidden` if the side cannot work it out."""
        return as_seen_by(self.position, self.view.side, lambda: ask(args), Hidden)

    def _search(self, action: Action) -> Search:
        return Search(self.position.cells, Mode.VEILED, action)

    def _left_out(self, action: Action) -> list[str]:
        decision = self.decision
        if (listed := self._seen(self._search(action).listed, decision.args)) is Hidden:
            return ["What this list leaves out depends on something that you cannot see."]
        shown = (*decision.options, *(decision.group or ()))
        left_out = [x for x in self.view.in_order(listed) if x not in shown]
        return [
            line
            for value, label in zip(left_out, self.names.labels(left_out), strict=True)
            for line in self._explain(action, decision.args, [Word(self.names.id(value))], label).lines
        ]

    def _explain(self, action: Action, args: Args, words: Sequence[Word], name: str = "") -> Verdict:
        """The lines call the words by `name`, if one is given. A clause that the side cannot work out does
        not end the search, since a later one may refuse in plain sight."""
        search = self._search(action)
        label = " ".join([*map(self.names.printed, (action, *args[1:])), name or text_of(words)]).strip()

        def refused(*reasons: str) -> Verdict:
            return Verdict([f"{label}: {reason}." for reason in reasons], True)

        unknown, is_unsure = Verdict([f"{label}: {_HIDDEN_VERDICT}."]), False
        for pick in action.picks[len(args) - 1 :]:
            if not words:
                break
            if (known := self._on_offer(action, args)) is False:
                unknown = refused(_HIDDEN_REASON)
            if not known and (clause := self._seen(search.forbidding, args)):
                if clause is not Hidden:
                    return refused(reason_words(self.words, clause))
                is_unsure = True
            listed = self._seen(search.listed, args)
            told = self._told(action, args) if listed is Hidden else listed
            every = self.names.every(pick_type(action, len(args) - 1))
            if pick.is_group:
                matches = self.names.group(
                    words, (*told, DONE), every, needs_commas=pick is not action.picks[-1]
                )
            else:
                matches = [self.names.leading(words, told, every)]
            found: dict[Value, None] = {}
            for match in matches:
                values, words = list(dict.fromkeys(match.values)), words[len(match.words) :]
                if found and values == [DONE]:
                    continue
                if values[1:]:
                    return Verdict([f"{label}: {self.names.doubt(Match(values, match.words))}."])
                if every and not values:
                    return refused(f"you see nothing called `{text_of(match.words)}` to choose here")
                if not values or values[0] not in told:
                    if listed is not Hidden:
                        why = self._why(pick.reasons, text_of(match.words), args)
                        return refused(why or reason_words(self.words, pick.clause))
                    if self._is_asking(action, args):
                        return refused(_HIDDEN_REASON)
                    if not values:
                        return unknown
                    is_unsure = True
                found[values[0]] = None
            members = sorted(found, key=lambda x: told.index(x) if x in told else len(told))
            args = (*args, tuple(members) if pick.is_group else members[0])
        known = self._on_offer(action, args)
        verdict = self._seen(search.can_finish, args) if known is None else known
        if verdict is Hidden or (verdict and is_unsure):
            return unknown
        if not verdict:
            return refused(
                *list(islice(dict.fromkeys(self._obstacles(search, args)), _MOST_REASONS)) or [_HIDDEN_REASON]
            )
        if words:
            wanted = listing(self.words.name(f"{action}.{pick.name}") for pick in action.picks)
            takes = f"only {wanted}" if wanted else "nothing more"
            later = f"`{text_of(words)}` is for a later question. Ask `why` there, or try the whole line."
            return Verdict([f"{label}: it takes {takes}, and so far it is allowed.", later])
        return Verdict([f"{label} is allowed."])

    def _is_asking(self, action: Action, args: Args) -> bool:
        return action is self.decision.action and args == self.decision.args

    def _told(self, action: Action, args: Args) -> tuple[Value, ...]:
        """What the side knows to be in the next list, from what it has picked or is being offered."""
        decision = self.decision
        if action is not decision.action or args != decision.args[: len(args)]:
            return ()
        if self._is_asking(action, args):
            options = (x for x in decision.options if x is not DONE)
            return (*options, *(decision.group or ()))
        made: Value = decision.args[len(args)]
        return tuple(made) if action.picks[len(args) - 1].is_group else (made,)

    def _on_offer(self, action: Action, args: Args) -> bool | None:
        """Whether these picks lead to a legal action, if the decision itself tells that."""
        decision = self.decision
        if decision.sort == "action" and len(args) == 1:
            return action in decision.options
        if action is decision.action and args == decision.args[: len(args)]:
            return True
        if self._is_asking(action, args[:-1]) and decision.group is None:
            return args[-1] in decision.options
        return None

    def _obstacles(self, search: Search, args: Args) -> Iterator[str]:
        """In words, what stops each way of finishing these picks."""
        picks = search.action.picks
        if clause := self._seen(search.forbidding, args):
            yield _HIDDEN_REASON if clause is Hidden else reason_words(self.words, clause)
        elif len(args) <= len(picks):
            pick, items = picks[len(args) - 1], self._seen(search.listed, args)
            if items is Hidden:
                yield _HIDDEN_REASON
            elif not items:
                wanted = self.words.name(f"{search.action}.{pick.name}")
                yield f"there is no {wanted} to choose (rule {pick.clause.origin.number})"
            else:
                self.position.spend(len(items) * prices.ITEM_VISITED)
                for item in self.view.in_order(items):
                    yield from self._obstacles(search, (*args, (item,) if pick.is_group else item))
