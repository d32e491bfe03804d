"""How often a change came up in a study's games, and what should make one doubt its bots."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rulelang.analysis.conduct import Conduct
from rulelang.analysis.diff.changes import Change
from rulelang.analysis.weighing import Weighing
from rulelang.diagnostics import listing, plural
from rulelang.spelling import spaced

_MOST_NAMED = 6


def conduct_json(conduct: Conduct | None) -> dict[str, Any]:
    if not conduct:
        return {"came_up": None, "mostly_passing": [], "never_taken": []}
    changes = [{"path": change.path, "games": games} for change, games in conduct.came_up.items()]
    return {
        "came_up": {"watched": conduct.games, "games": conduct.any_came_up, "changes": changes},
        "mostly_passing": conduct.mostly_passing,
        "never_taken": conduct.never_taken,
    }


def _name_of(change: Change) -> str:
    return f"rule {change.rule}" if change.rule else change.path


def _came_up(conducts: dict[str, Conduct]) -> Iterator[str]:
    changes = list(next(iter(conducts.values())).came_up)
    if not changes:
        return
    names = list(dict.fromkeys(map(_name_of, changes)))
    counts = [
        f"{x.any_came_up} of the first {plural(x.games, 'game')}"
        + (f" with {bot}" if len(conducts) > 1 else "")
        for bot, x in conducts.items()
    ]
    yield f"{'A changed rule' if names[1:] else 'The changed rule'} came up in {listing(counts)}."
    seen = {_name_of(change) for x in conducts.values() for change in +x.came_up}
    if unseen := [name for name in names if name not in seen]:
        yield f"Warning: none of those games came to the change in {listing(unseen, 'or', _MOST_NAMED)}."


def conduct_text(weighing: Weighing, retraining: str) -> Iterator[str]:
    """`retraining` is how to let the bots adapt."""
    pairs = zip(weighing.balances, weighing.conducts, strict=False)
    conducts = {balance.study.plan.bot.phrase: conduct for balance, conduct in pairs}
    if not conducts:
        return
    yield from _came_up(conducts)
    for bot, conduct in conducts.items():
        for side in conduct.mostly_passing:
            share = conduct.habits.passes[side] / conduct.habits.offers[side]
            yield f"Warning: with {bot}, {side} mostly passes, at {share:.0%} of its chances to act."
    first, *others = (conduct.never_taken for conduct in conducts.values())
    if never := [name for name in first if all(name in other for other in others)]:
        known = {action.name for action in weighing.balances[0].study.programs[0].actions}
        added = [name for name in never if name not in known]
        names = [f'"{spaced(name)}"' for name in dict.fromkeys([*added, *never])]
        games = plural(min(conduct.games for conduct in conducts.values()), "game")
        actions = f"the {'actions' if names[1:] else 'action'} {listing(names, 'or', _MOST_NAMED)}"
        yield f"Warning: in the first {games} of the new version, no bot took {actions}."
        if added and not any(balance.study.plan.new_bot for balance in weighing.balances):
            yield f"To find out what a new action is worth, give it a tactic, or use {retraining}."
