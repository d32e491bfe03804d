"""The answer to `why` at the prompt: what forbids an option, or where the list that lacks it is made."""

from __future__ import annotations

from collections.abc import Iterator

from rulelang.citations import Origin
from rulelang.diagnostics import RulesError, listing
from rulelang.interpreter import Decision
from rulelang.interpreter.offers import reason
from rulelang.play.refusals import Refusals
from rulelang.play.views import View


def why_text(view: View, decision: Decision, words: list[str]) -> list[str]:
    """A list is any expression, so nothing can say why it lacks a value. The reader is sent to its rule."""
    offered = {name.casefold(): name for name in map(view.show, decision.options)}
    words = [offered.get(word.casefold(), word) for word in words]
    try:
        lines = Refusals(view, decision).of(words)
    except (RulesError, RecursionError):  # Its message could name what is hidden, and play has not needed it.
        return ["The rules hit an error or a limit in working that out."]
    if lines:
        return [*lines, *_list_behind(view, lines[0])] if words and len(lines) == 1 else lines
    name = " ".join(words)
    if name.casefold() in offered:
        return [f"{name} is one of the options."]
    verdict = f"{name} is not among the options." if words else "The list has all that the rule offers here."
    return [verdict, _choices_like(view, decision)] if decision.sort == "choice" else [verdict]


def _list_behind(view: View, refusal: str) -> Iterator[str]:
    for action in view.program.actions:
        for pick in action.picks:
            if refusal.startswith(f"{action}(") and refusal.endswith(f": {reason(pick.clause)}."):
                span = pick.options.span
                yield _listed(pick.clause.origin, str(span))
                yield f"  {span.source.line(span.line).strip()}"


def _choices_like(view: View, decision: Decision) -> str:
    """Each place in the rule that could be asking, since which one is may depend on a secret."""
    asked = decision.question
    others = (x for routine in view.program.routines if routine.sort != "example" for x in routine.questions)
    spans = [
        x.span for x in (asked, *others) if x.origin.rule is asked.origin.rule and x.option == asked.option
    ]
    spans.sort(key=lambda span: (span.source.name, span.line))
    return _listed(asked.origin, listing(dict.fromkeys(map(str, spans)), "or"))


def _listed(origin: Origin, place: str) -> str:
    if not origin.rule:
        return f"They are listed at {place}."
    return f"Rule {origin.number} lists them, at {place}. Type `rule {origin.number}` to read it."
