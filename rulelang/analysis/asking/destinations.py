"""Words after an action's last pick, as in `move Morand 0503`, where the book asks for the hex afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rulelang.analysis.asking.exploring import Unseeing, whole_of
from rulelang.analysis.asking.legality import Judge, Objection
from rulelang.analysis.asking.scene import Scene
from rulelang.diagnostics import error, listing
from rulelang.interpreter import PASS, Decision
from rulelang.interpreter.offers import Args
from rulelang.interpreter.script import names_of
from rulelang.play.names import Word, text_of
from rulelang.program.declarations import Action, Clause


class Destinations(NamedTuple):
    # As `--answer` takes them. Those that are `spare` end the move, if the question comes round again.
    answers: list[str]
    spare: list[str]
    objections: list[Objection]


def destinations(scene: Scene, action: Action, args: Args, words: Sequence[Word]) -> Destinations:
    """Each name answers the actor's next choice, as far as the first die. Raises RulesError."""
    if not words:
        return Destinations([], [], [])
    machine = Unseeing(scene.code, whole_of(scene, action), position=scene.position_for(action), args=args)
    found = Destinations([], [], [])
    while words:
        asked, position = machine.request, machine.position.afresh()
        is_a_choice = isinstance(asked, Decision) and asked.sort == "choice" and asked.group is None
        if not (isinstance(asked, Decision) and is_a_choice and asked.side is args[0]):
            break
        names = scene.names(position)
        match = names.leading(words, asked.options, names.every(asked.question.option))
        if not match.values and len(asked.options) == 1:
            machine.answer(asked.options[0])
            continue
        if len(match.values) != 1:
            break
        (value,), words, question = match.values, words[len(match.words) :], names_of(asked)[0]
        if value not in asked.options:
            judge = Judge(position, scene.code, action)
            unlisted = Objection(
                Clause(action.name, question, asked.question.origin, "list"), (value,), asked.options
            )
            return found._replace(
                objections=judge.why(asked.question.reasons, (args[0], value, *asked.args), value)
                or [unlisted]
            )
        found.answers.extend([names.id(value)] if asked.options[1:] else [])
        found.spare[:] = [f"{question}: {names.id(x)}" for x in (value, PASS)]
        machine.answer(value)
    if words:
        wanted = listing(scene.program.words.name(f"{action}.{pick.name}") for pick in action.picks)
        hint = f"It takes only: {wanted}. Write a group with commas." if wanted else "It takes nothing more."
        hint += " Give any later decision with --answer."
        raise error("usage", f"`{text_of(words)}` is more than `{action}` takes.", None, hint)
    return found
