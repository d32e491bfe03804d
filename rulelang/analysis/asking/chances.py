"""The odds of each chart's results and of each way that an action can end: exact, or else estimated."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from fractions import Fraction
from typing import Any, NamedTuple

from rulelang import limits
from rulelang.analysis.asking.exploring import ActionExplorer
from rulelang.analysis.asking.notes import Assumption
from rulelang.analysis.asking.scene import Scene
from rulelang.analysis.odds import flow
from rulelang.analysis.odds.explore import STATE, OutOfReach, Stop
from rulelang.citations import Mark
from rulelang.interpreter import Ending
from rulelang.interpreter.offers import Args
from rulelang.interpreter.position import Position
from rulelang.play.answers import Answers
from rulelang.program.charts import Cell, Chart
from rulelang.program.declarations import Action
from rulelang.program.layout import UNTOLD

# Of the rolls on one chart, only the first few are given.
_MOST_READINGS = 4
# Sampling stops after so many times the work of the default budget, if it has the fewest samples of any use.
_SAMPLING_BUDGETS, _FEWEST_SAMPLES = 2, 100


class Reading(NamedTuple):
    """The first roll on a chart, or the second, and so on."""

    chart: Chart
    number: int
    # The chance of each cell. They add up to the chance that the chart is read this often.
    cells: list[tuple[Cell, Fraction]]


class End(NamedTuple):
    # None if it depends on what the position does not give.
    position: Position | None
    ending: Ending | None
    share: Fraction


class Chances(NamedTuple):
    readings: list[Reading]
    ends: list[End]
    # The printed answers that the bot gave to each.
    assumed: dict[Assumption, list[str]]
    marks: list[Mark]
    # None if it is exact.
    samples: int | None


def chances_of(
    scene: Scene, action: Action, args: Args, answers: Answers, budget: int, may_estimate: bool = True
) -> Chances:
    """Raises RulesError if any outcome is an error, or if one of the answers is never wanted."""
    try:
        found = _exact(ActionExplorer(scene, action, answers, budget), args)
    except OutOfReach:
        if not may_estimate:
            raise
        found = _estimate(ActionExplorer(scene, action, answers, sys.maxsize), args)
    if all(end.position for end in found.ends) and (failure := answers.left_over(scene.position.afresh())):
        raise failure
    return found


def _exact(explorer: ActionExplorer, args: Args) -> Chances:
    stops, edges = explorer.graph_of(explorer.routine, args)
    ends: dict[tuple[Any, int], Fraction] = defaultdict(Fraction)
    for node, share in explorer.ends(stops, edges).items():
        ends[stops[node].request, stops[node].state] += Fraction(*share)
    readings = {}
    for chart in dict.fromkeys(chart for stop in stops for chart, _ in _readings_at(stop)):
        for number in range(1, _MOST_READINGS + 1):
            if not (places := _nth_reading(stops, edges, chart, number)):
                break
            readings[chart, number] = places
    return _gathered(explorer, readings, ends, None)


def _readings_at(stop: Stop) -> Any:
    return stop.mark


def _nth_reading(stops: list[Stop], edges: flow.Edges, chart: Chart, number: int) -> dict[int, Fraction]:
    """By the cell's place. The graph is walked with a count of the readings so far, and cut where the count
    reaches the number."""
    nodes, numbers = [(0, 0)], {(0, 0): 0}
    counted: flow.Edges = []
    found: dict[int, int] = {}
    for index, (node, before) in enumerate(nodes):  # It grows as we go.
        places = [place for read, place in _readings_at(stops[node]) if read is chart]
        counted.append({})
        if before + len(places) >= number:
            found[index] = places[number - before - 1]
        else:
            for target, weight in edges[node].items():
                if (key := (target, before + len(places))) not in numbers:
                    numbers[key] = len(nodes)
                    nodes.append(key)
                counted[-1][numbers[key]] = weight
    shares: dict[int, Fraction] = defaultdict(Fraction)
    for index, share in flow.ends(counted, lambda _: None).items() if found else ():
        if index in found:
            shares[found[index]] += Fraction(*share)
    return shares


def _estimate(explorer: ActionExplorer, args: Args) -> Chances:
    ends: Counter[tuple[Any, int]] = Counter()
    readings: dict[tuple[Chart, int], Counter[int]] = defaultdict(Counter)
    samples, allowance = 0, _SAMPLING_BUDGETS * limits.ASK_STATES * STATE
    while samples < limits.ASK_SAMPLES and (explorer.work < allowance or samples < _FEWEST_SAMPLES):
        samples += 1
        times: Counter[Chart] = Counter()
        for stop in explorer.sampled(args, samples):
            for chart, place in _readings_at(stop):
                times[chart] += 1
                if times[chart] <= _MOST_READINGS:
                    readings[chart, times[chart]][place] += 1
        ends[stop.request, stop.state] += 1

    def shares(counts: Counter[Any]) -> dict[Any, Fraction]:
        return {key: Fraction(count, samples) for key, count in counts.items()}

    known = {key: shares(counts) for key, counts in readings.items()}
    return _gathered(explorer, known, shares(ends), samples)


def _gathered(
    explorer: ActionExplorer,
    readings: dict[tuple[Chart, int], dict[int, Fraction]],
    ends: dict[tuple[Any, int], Fraction],
    samples: int | None,
) -> Chances:
    notes = explorer.notes
    return Chances(
        [
            Reading(chart, number, [(explorer.cell(chart, place), places[place]) for place in sorted(places)])
            for (chart, number), places in readings.items()
        ],
        [
            End(None if request.value is UNTOLD else explorer.position_at(state), request.ending, share)
            for (request, state), share in ends.items()
        ],
        {assumption: list(answers) for assumption, answers in notes.assumed.items()},
        notes.marks,
        samples,
    )
