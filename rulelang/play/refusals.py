"""Why something is not on offer, as far as one side can tell.

All of the book's code that runs here is veiled. Asking the true position even whether a pick is in
a list, or is legal, would let a player find out a secret by guessing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from rulelang.diagnostics import listing
from rulelang.interpreter import DONE, Decision
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.offers import Args, Search
from rulelang.interpreter.veil import Hidden, as_seen_by
from rulelang.play.views import View
from rulelang.program import prices
from rulelang.program import types as t
from rulelang.program.declarations import PHASES, Action, Clause, Function
from rulelang.spelling import spaced
from rulelang.values import Value

_MOST_REASONS = 4
_HIDDEN_REASON = "the reason depends on something that you cannot see"
_HIDDEN_VERDICT = "whether it is allowed depends on something that you cannot see"


class Refusals:
    def __init__(self, view: View, decision: Decision) -> None:
        self.view, self.decision, self.position = view, decision, view.position.afresh()
        self.words = view.program.words

    def of(self, words: list[str]) -> list[str]:
        """`words` are an action and some of its picks, or go on from those made so far."""
        decision, side = self.decision, self.view.side
        actions = {action.name: action for action in self.view.program.actions}
        offered = self.position.cells[PHASES][0][-1].actions if decision.sort != "choice" else []
        if words and words[0] in actions:
            action = actions[words[0]]
            if action not in offered:
                phases = " or ".join(self.words.name(phase.name) for phase in action.phases)
                rule = action.routine.origin.number
                return [f"{action} is not offered here: it is for the {phases} (rule {rule})."]
            return self._explain(action, (side,), words[1:])
        if decision.action and words:
            return self._explain(decision.action, decision.args, words)
        if decision.action:
            return self._left_out(decision.action)
        asked = [x for x in offered if x.side in (None, side) and (words or x not in decision.options)]
        return [line for action in asked for line in self._explain(action, (side,), words)]

    def of_a_choice(self, name: str) -> list[str]:
        """What the book's `why` says of a value that a choice lacks."""
        question = self.decision.question
        found = self._why(question.reasons, name, (self.view.side,), self.decision.args)
        return [f"{name}: {found}."] if found and self.decision.sort == "choice" else []

    def _why(self, reasons: list[Function], name: str, before: Args, after: Args = ()) -> str | None:
        for function in reasons:
            type = t.required(next(x.type for x in function.params if x.name == "option"))
            known: tuple[Value, ...] = self.position.living(type) if isinstance(type, t.Kind) else ()
            known = tuple(type.members.values()) if isinstance(type, t.Enum) else known
            run = partial(self.position.code.function(function, Mode.VEILED), self.position.cells)
            for value in (x for x in known if self.view.show(x).casefold() == name.casefold()):
                if clause := as_seen_by(
                    self.position, self.view.side, partial(run, *before, value, *after), Hidden
                ):
                    return _HIDDEN_REASON if clause is Hidden else self._reason(clause)
        return None

    def _reason(self, clause: Clause) -> str:
        if clause.operator == "list" and clause.name != "by":
            pick = self.words.name(f"{clause.host}.{clause.name}")
            text = f'that is not among the choices for "{pick}"'
        elif clause.operator == "require":
            text = clause.words or "its conditions are not met"
        else:
            text = clause.words or f'it is forbidden ("{self.words.plain(clause.name)}")'
        origin = clause.origin
        cited = [f"rule {origin.number}"] if origin.rule else []
        cited += [spaced(layer) for layer in origin.layers if not layer.startswith("file ")]
        cited += [f"ruling {spaced(mark.name)}" for mark in origin.all_marks if mark.sort == "ruling"]
        return text + (f" ({'; '.join(cited)})" if cited else "")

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
        names = (self.view.show(x) for x in self.view.in_order(listed) if x not in shown)
        return [line for name in names for line in self._explain(action, decision.args, [name])]

    def _explain(self, action: Action, args: Args, words: list[str]) -> list[str]:
        search, picks = self._search(action), action.picks[len(args) - 1 :]
        names = [*map(self.view.show, args[1:]), *words]
        label = " ".join([action.name, *names])
        if len(words) > len(picks):
            wanted = listing(pick.name for pick in action.picks)
            return [f"{label}: it takes {f'only {wanted}' if wanted else 'nothing more'}."]
        unknown = _HIDDEN_VERDICT
        for pick, word in zip(picks, words, strict=False):
            if (known := self._on_offer(action, args)) is False:
                unknown = _HIDDEN_REASON
            if not known and (clause := self._seen(search.forbidding, args)):
                return [f"{label}: {unknown if clause is Hidden else self._reason(clause)}."]
            listed = self._seen(search.listed, args)
            told = self._told(action, args) if listed is Hidden else listed
            found = [value for value in told if self.view.show(value) == word]
            if not found and listed is not Hidden:
                why = self._why(pick.reasons, word, args)
                return [f"{label}: {why or self._reason(pick.clause)}."]
            if not found:
                return [f"{label}: {_HIDDEN_REASON if self._is_asking(action, args) else unknown}."]
            args = (*args, tuple(found) if pick.is_group else found[0])
        known = self._on_offer(action, args)
        verdict = self._seen(search.can_finish, args) if known is None else known
        if verdict is True:
            return [f"{label} is allowed."]
        if verdict is Hidden:
            return [f"{label}: {unknown}."]
        reasons = islice(dict.fromkeys(self._obstacles(search, args)), _MOST_REASONS)
        return [f"{label}: {words}." for words in reasons] or [f"{label}: {_HIDDEN_REASON}."]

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
            yield _HIDDEN_REASON if clause is Hidden else self._reason(clause)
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
