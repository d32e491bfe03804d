"""The strengths and modifiers of an action, as the events of a game's report.

All that comes before the first die is certain. A modifier may be worked out after its die, so the totals
that follow are kept too, from one run with the lowest dice and one with the highest. What both runs have
does not hang on the dice.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from rulelang.analysis.asking.exploring import Nameless, Unseeing, first_choice, whole_of
from rulelang.analysis.asking.scene import Scene
from rulelang.interpreter import Decision, Draw, Roll
from rulelang.interpreter.offers import Args
from rulelang.interpreter.trace import events as e
from rulelang.play.answers import Answers, Used
from rulelang.program.charts import Chart
from rulelang.program.declarations import Action

# Of dice and decisions in one run. The highest dice may explode for ever.
_MOST_STEPS = 200


def workings(
    scene: Scene, action: Action, args: Args, given: Sequence[str], charts: Collection[Chart]
) -> list[list[e.Event]]:
    """Each goes as far as the first reading of the last of these charts."""
    return [_kept(_events(scene, action, args, given, is_high), charts) for is_high in (False, True)]


def _events(scene: Scene, action: Action, args: Args, given: Sequence[str], is_high: bool) -> list[e.Event]:
    tracer, answers = Nameless(scene, records=True), Answers(given, first_choice, scene.names)
    machine = Unseeing(
        scene.code, whole_of(scene, action), tracer, position=scene.position_for(action), args=args
    )
    used: Used = ()
    for _ in range(_MOST_STEPS):
        match machine.request:
            case Roll(count, sides):
                machine.answer((sides if is_high else 1,) * count)
            case Draw(options):
                machine.answer(options[-1 if is_high else 0])
            case Decision() as decision:
                taken = answers.take(machine, decision, used)
                used = taken.used
                machine.answer(taken.options[0])
            case _:
                break
    return tracer.events


def _kept(events: list[e.Event], charts: Collection[Chart]) -> list[e.Event]:
    by_chance = [i for i, x in enumerate(events) if isinstance(x, e.Rolled | e.Drew)]
    if not by_chance:
        return events
    firsts = {
        x.chart: i
        for i, x in reversed(list(enumerate(events)))
        if isinstance(x, e.LookedUp) and x.chart in charts
    }
    end = max(firsts.values()) if firsts else [*by_chance, len(events)][1]
    later = (x for x in events[by_chance[0] : end] if isinstance(x, e.Totalled | e.Applied | e.FoundColumn))
    return [*events[: by_chance[0]], *later]
