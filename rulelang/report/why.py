"""The answer to `why` at the prompt: what forbids an option, or which rule makes the list that lacks it."""

from __future__ import annotations

from rulelang.diagnostics import RulesError
from rulelang.interpreter import Decision
from rulelang.play.names import text_of, words_of
from rulelang.play.refusals import Refusals
from rulelang.play.views import View


def why_text(view: View, decision: Decision, typed: list[str], is_at_prompt: bool = True) -> list[str]:
    """A list is any expression, so only the book's `why` can say why it lacks a value. Without one, the
    reader is sent to its rule."""
    words, refusals = words_of(" ".join(typed)), Refusals(view, decision)
    name = text_of(words)
    try:
        # One who has pointed at a thing has typed no name for it.
        pointed_at = view.called(name).values if words and not is_at_prompt else []
        label = view.names.printed(pointed_at[0]) if pointed_at else ""
        offered = view.names.labels(view.names.matching(name, decision.options))
        lines = refusals.of(words, label).lines or ([] if offered else refusals.of_a_choice(name, label))
    except (RulesError, RecursionError):  # Its message could name what is hidden, and play has not needed it.
        return ["The rules hit an error or a limit in working that out."]
    if lines or offered:
        return lines or [f"{x} is one of the options." for x in offered]
    verdict = (
        f"{label or name} is not among the options."
        if words
        else "The list has all that the rule offers here."
    )
    number = decision.question.origin.number if decision.sort == "choice" else ""
    advice = f" Type `rule {number}` to read it." if is_at_prompt else ""
    return [verdict, f"Rule {number} lists them.{advice}"] if number else [verdict]
