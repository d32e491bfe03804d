"""The strengths and modifiers of an action, as the events of a game's report.

All that comes before the first die is certain. A modifier may be worked out after its die, and a strength
may itself be rolled for. So the totals that follow are kept too, from one run with the lowest dice and one
with the highest.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import NamedTuple

from rulelang.analysis.asking.exploring import Unseeing, whole_of
from rulelang.analysis.asking.notes import Nameless
from rulelang.analysis.asking.scene import Scene
from rulelang.interpreter import Decision, Draw, Roll
from rulelang.interpreter.offers import Args
from rulelang.interpreter.trace import events as e
from rulelang.play.answers import Answers, Used
from rulelang.program.charts import Chart
from rulelang.program.declarations import Action

# Of dice and decisions in one run. The highest dice may explode for ever.
_MOST_STEPS = 200


class Working(NamedTuple):
    # What both runs have, and the totals that only one has.
    common: list[e.Event]
    lowest: list[e.Event]
    highest: list[e.Event]


def working_of(
    scene: Scene, action: Action, args: Args, answers: Answers, charts: Collection[Chart]
) -> Working:
    """It goes as far as the first reading of the last of these charts."""
    (certain, low), (_, high) = (
        _parts(_events(scene, action, args, answers, x), charts) for x in (False, True)
    )
    return Working(
        [*certain, *(event for key, total in low.items() if key in high for event in total)],
        [event for key, total in low.items() if key not in high for event in total],
        [event for key, total in high.items() if key not in low for event in total],
    )


def _events(scene: Scene, action: Action, args: Args, answers: Answers, is_high: bool) -> list[e.Event]:
    tracer = Nameless(scene, records=True)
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


def _parts(
    events: list[e.Event], charts: Collection[Chart]
) -> tuple[list[e.Event], dict[Hashable, list[e.Event]]]:
    """Those before the first die, and each later total with its clauses, by what it says."""
    by_chance = [i for i, x in enumerate(events) if isinstance(x, e.Rolled | e.Drew)]
    if not by_chance:
        return events, {}
    read = ((x.chart, i) for i, x in enumerate(events) if isinstance(x, e.LookedUp) and x.chart in charts)
    end = max(dict(reversed(list(read))).values(), default=[*by_chance, len(events)][1])
    totals: list[list[e.Event]] = []
    is_open = False
    for event in events[by_chance[0] : end]:
        if is_open and event.depth > totals[-1][0].depth:
            totals[-1].append(event)
        elif is_open := isinstance(event, e.Totalled | e.FoundColumn):
            totals.append([event])
    return events[: by_chance[0]], {tuple(map(_said, total)): total for total in totals}


def _said(event: e.Event) -> Hashable:
    subject = event.subject if isinstance(event, e.Totalled) else None
    return event.origin, subject and subject.value, tuple(map(str, event.rests_on))
