"""Ten times the rules, units or games.

Start-up would flatter every ratio, so it is left out: time is taken inside the process, and memory
is the peak of what Python allocates for the work itself. For that, games are on the interpreter.
"""

from __future__ import annotations

import gc
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from timing import Line, duration, fastest, python

from rulelang.amend import Version
from rulelang.analysis.diagnosis import diagnose
from rulelang.analysis.simulate import Plan, Simulation, Study
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.compiled.engine import Engine

Work = Callable[[], object]
# A text that has been parsed is remembered, so each differs from the last.
_serial = count()
_BATCH = 20

_RULE = '''
rule {n} "Rule {n}":
  """It builds on [{last}], and costs {{cost_{n}}}."""
  const cost_{n} = {n} % 3
  table chart_{n}(die: d6 clamp) -> Int:
    | die  | loss |
    | 1..3 | 0    |
    | 4..6 | 1    |
  modifier drm.clause_{n}: +1 if unit.men == {n} + cost_{n}
  procedure step_{n}(unit: Unit):
    if any(u.men > {n} for u in Unit):
      step_{last}(unit)
    unit.men -= chart_{n}[roll d6 + drm(unit)]
  example "Rule {n}":
    dice 4
    step_{n}(scout)
    expect scout.men == 0
'''
_FIRST_RULE = """
rulebook "Many rules":
rule 0 "The start":
  kind Unit:
    men: Int
  roster Unit:
    | id    | men |
    | scout | 1   |
  modifiers drm(unit: Unit):
    base: +0
  procedure step_0(unit: Unit):
    unit.men += 1
"""
_ARMIES = """
rulebook "Many units":
  sides red, blue
kind Area:
  links: [Area] mutual
kind Unit:
  side: Side
  at: Area
  men: Int = 9
  moved: Bool = false resets each player_turn
var orders: Int = 0 resets each player_turn
def enemies(unit: Unit, area: Area) -> [Unit] = [u for u in Unit if u.at == area and u.side != unit.side]
action march(unit in [u for u in Unit if u.side == actor], to in unit.at.links) during player_turn:
  forbid no_orders if orders >= {orders}
  forbid spent if unit.moved
  unit.at = to
  unit.moved = true
  orders += 1
tactic march.always: +1
tactic march.to_the_guns: +1 if count(enemies(unit, to)) > 0
phase player_turn(side: Side):
  offer side
  for unit in Unit:
    if unit.side == side and count(enemies(unit, unit.at)) > 0 and roll d6 > 4:
      unit.men -= 1
phase game:
  repeat {turns}:
    for side in Side:
      player_turn(side)
  end "Done"
"""


def many_rules(size: int) -> str:
    return _FIRST_RULE + "".join(_RULE.format(n=n, last=n - 1) for n in range(1, size + 1))


def many_units(size: int, orders: int, turns: int) -> str:
    """Two to an area, on a ring."""
    areas = size // 2
    rows = ["roster Area:", "  | id | links |", *(f"  | a{n} | a{(n + 1) % areas} |" for n in range(areas))]
    rows += ["roster Unit:", "  | id | side | at |"]
    rows += [f"  | u{n} | {'red' if n % 2 else 'blue'} | a{n // 2} |" for n in range(size)]
    return _ARMIES.format(orders=orders, turns=turns) + "\n".join(rows) + "\n"


def _check(text: str) -> None:
    found = diagnose(build(Version.of_text(f"{text}# {next(_serial)}\n"), keeps=False))  # As `check` does.
    if errors := [diagnostic for diagnostic in found if diagnostic.severity == "error"]:
        raise RuntimeError(errors[0].message)


def _simulate(study: Study, games: int) -> None:
    simulation = Simulation(study, range(games))
    for played in study.play_all(simulation.seeds):
        simulation.add(played)
    if errors := simulation.summaries[0].errors:
        raise RuntimeError(errors)


def _game(units: int, orders: int, turns: int, engine: Engine) -> Work:
    """The compiled engine plays a batch, or the cost of calling it would flatter the ratio."""
    plan = Plan(
        (Version.of_text(many_units(units, orders, turns)),), "tactics", engine=engine, first_checked=-1
    )
    (work := partial(_simulate, Study(plan), _BATCH if engine is Engine.COMPILED else 1))()
    return work


def _peak(work: Work) -> float:
    gc.collect()
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def _line(work: str, small: float, large: float, shown: Callable[[float], str], most: int = 12) -> Line:
    ratio = large / small
    return Line(
        work, shown(large), f"a tenth {shown(small)}", f"{ratio:.1f}x", f"within {most}x", ratio <= most
    )


def _time(work: str, small: Work, large: Work, most: int = 12) -> Line:
    """The small one runs ten times over, so that both timings are as long, and as much disturbed."""
    few, many = fastest(lambda: [small() for _ in range(10)], large, rounds=3)
    return _line(f"{work}, time", few / 10, many, duration, most)


def _memory(work: str, small: float, large: float) -> Line:
    return _line(f"{work}, memory", small, large, "{:.3g} MB".format)


def measure() -> Iterator[Line]:
    small, large = partial(_check, many_rules(40)), partial(_check, many_rules(400))
    yield _time("check of 400 rules", small, large)
    yield _memory("check of 400 rules", _peak(small), _peak(large))
    for title, sizes, most in (
        ("400 units, 5 moves a turn", [(40, 5, 6), (400, 5, 6)], 12),
        # Ten times the decisions, each with ten times the options.
        ("400 units, all moving", [(40, 40, 1), (400, 400, 1)], 25),
    ):
        yield _time(
            f"{_BATCH} games of {title}",
            _game(*sizes[0], Engine.COMPILED),
            _game(*sizes[1], Engine.COMPILED),
            most,
        )
        yield _memory(
            title, _peak(_game(*sizes[0], Engine.INTERPRETER)), _peak(_game(*sizes[1], Engine.INTERPRETER))
        )
    study = Study(Plan((find_version("outpost"),), "tactics"))
    yield _time("1,000 games", partial(_simulate, study, 100), partial(_simulate, study, 1_000))
    few, many = (
        python("-m", "rulelang", "simulate", "outpost", "--jobs=1", f"--games={n}") for n in (300, 3_000)
    )
    yield _memory("3,000 games, whole process", few.megabytes, many.megabytes)
