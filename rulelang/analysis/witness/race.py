"""A long search splits in two, so that it can use a second core.

After the first steps, each branch goes on with random numbers of its own. The one that finds a case
in fewer steps wins, so the answer is the same whether they run side by side or one after the other.
"""

from __future__ import annotations

import math
from collections.abc import Callable, MutableSequence
from functools import partial

from rulelang.analysis import processes
from rulelang.analysis.witness.search import Report, Search

Begin = Callable[[], Search]
_TOGETHER = 1_500


def race(
    begin: Begin, begin_elsewhere: Begin, steps: int, jobs: int | None, on_step: Callable[[int], object]
) -> tuple[Search, Report]:
    """Both make the same search each time, and the second must pickle. Gives the first search made, and
    the report of all."""
    search = _as_far_as_the_split(begin, steps)
    search.on_step = on_step
    if search.best or steps <= _TOGETHER:
        return search, search.report()
    each, shared_tries = (steps + _TOGETHER) // 2, search.tries
    if (jobs or processes.cores()) > 1:
        parcel = processes.parcel_of(partial(_as_far_as_the_split, begin_elsewhere, steps))
        with processes.pool_for(search, parcel, 1, signals=[math.inf, math.inf]) as pool:
            second = pool.submit(_second_branch, each)
            search.on_step = lambda taken: on_step(2 * taken - _TOGETHER)
            reports = [_branch(search, 0, each, pool.signals), second.result()]
    else:
        search.run(each, each)
        other = _as_far_as_the_split(begin, steps)
        other.branch_off()
        other.on_step = lambda taken: on_step(search.steps + taken - _TOGETHER)
        other.run(min(each, search.found_at), each)
        reports = [search.report(), other.report()]
    winner = min(reports, key=lambda report: report.found_at)
    tries = winner.tries if winner.answers is not None else sum(r.tries for r in reports) - shared_tries
    return search, winner._replace(tries=tries)


def _as_far_as_the_split(begin: Begin, steps: int) -> Search:
    search = begin()
    search.run(min(steps, _TOGETHER), steps)
    return search


def _second_branch(search: Search, each: int) -> Report:
    search.branch_off()
    search.on_step = int  # A worker shows no progress.
    return _branch(search, 1, each, processes.signals())


def _branch(search: Search, own: int, each: int, finds: MutableSequence[float]) -> Report:
    """`finds` has the step at which each branch has found a case, after which the other need not go on."""

    def is_beaten() -> bool:
        finds[own] = search.found_at
        return finds[1 - own] < min(search.steps, search.found_at)

    search.run(each, each, is_beaten)
    finds[own] = search.found_at
    return search.report()
