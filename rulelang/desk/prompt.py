"""A decision as the desk puts it to a player."""

from __future__ import annotations

from typing import NamedTuple

from rulelang.citations import Rule
from rulelang.desk.counters import has_counters
from rulelang.interpreter import DONE, PASS, Decision
from rulelang.interpreter.trace.events import Shown
from rulelang.play.views import View, pick_type
from rulelang.program import types as t
from rulelang.program.declarations import Action
from rulelang.report.options import question_text
from rulelang.spelling import capital
from rulelang.values import Thing, Value, things_in


class Offer(NamedTuple):
    name: str
    # That of the place or counter that stands for it on the board, if any.
    id: str
    rule: Rule | None
    # Whether it ends the asking, as a pass does.
    is_way_out: bool


class Prompt(NamedTuple):
    side: str
    phase: str
    question: str
    rule: Rule | None
    offers: list[Offer]
    # "place" or "piece" if the answer is one, so that pointing at another says why not.
    wants: str
    # The ids of what has been picked so far, or of what the question is about.
    picked: list[str]


def prompt_for(view: View, decision: Decision) -> Prompt:
    options, words = view.in_order(decision.options), view.program.words
    named = zip(options, view.names.labels(options), strict=True)
    told = [x.value for x in decision.prompt if isinstance(x, Shown) and x.to(view.side) is not None]
    about = told if decision.sort == "choice" else decision.args[1:]
    return Prompt(
        words.proper(view.side.name),
        words.title(view.phases[-1]) if view.phases else "",
        capital(question_text(view, decision)),
        decision.action.routine.origin.rule if decision.action else _asking_rule(decision),
        [_offer(view, option, name) for option, name in named],
        _wanted(view, decision),
        [view.show(x) for x in view.in_order(tuple(things_in((*about, decision.group))))],
    )


def _asking_rule(decision: Decision) -> Rule | None:
    return decision.question.origin.rule if decision.sort == "choice" else None


def _offer(view: View, option: Value, name: str) -> Offer:
    rule = option.routine.origin.rule if isinstance(option, Action) else None
    id = view.show(option) if isinstance(option, Thing) else ""
    return Offer(capital(name), id, rule, option is PASS or option is DONE)


def _wanted(view: View, decision: Decision) -> str:
    if decision.sort == "action":
        return ""
    type = pick_type(decision.action, len(decision.args) - 1) if decision.action else decision.question.option
    if not isinstance(kind := t.core(type), t.Kind):
        return ""
    return "piece" if has_counters(view.program, kind) else "place"
