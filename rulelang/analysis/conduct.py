"""What went on in a study's first games: whether a change came up at all, and what the bots did.

A verdict says little of a rule that no game came to, or of a side that hardly played. Noting what runs
slows a game, so only a sample is watched.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from attrs import Factory, define

from rulelang.analysis.diff.changes import Change
from rulelang.analysis.simulate import Study
from rulelang.citations import Origin
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Tracer
from rulelang.play.habits import Habits
from rulelang.program.charts import Chart
from rulelang.program.declarations import Action, Function, Routine, Store
from rulelang.values import Thing

# No game is begun after so many, or after so many decisions.
_MOST_GAMES, _MOST_DECISIONS = 100, 40_000
# A side "mostly passes" if it passes at more than this share of its chances to act.
_MOSTLY = 0.5


@define
class Conduct:
    games: int = 0
    # For how many seeds each change came up, in the game of either version, and for how many any did.
    came_up: Counter[Change] = Factory(Counter)
    any_came_up: int = 0
    # In the new version.
    habits: Habits = Factory(Habits)
    never_taken: list[str] = Factory(list)

    @property
    def mostly_passing(self) -> list[str]:
        offers, passes = self.habits.offers, self.habits.passes
        return sorted(side for side in offers if passes[side] > _MOSTLY * offers[side])


def conduct_of(study: Study, changes: Sequence[Change], seeds: range) -> Conduct:
    """The changes must be between the study's own programs."""
    every = {change: _signs_of(change, study) for change in changes if change.affects_play}
    signs = {change: origins for change, origins in every.items() if origins}
    conduct, decisions = Conduct(came_up=Counter(dict.fromkeys(signs, 0))), 0
    new, old = _watched(study, 1, seeds), _watched(study, 0, seeds)
    while conduct.games < min(len(seeds), _MOST_GAMES) and decisions < _MOST_DECISIONS:
        length, habits, ran = next(new)
        ran |= next(old)[2] if any(change.kind != "added" for change in signs) else set()
        found = [change for change, origins in signs.items() if not origins.isdisjoint(ran)]
        conduct.came_up.update(found)
        conduct.any_came_up += bool(found)
        conduct.habits.add(habits)
        conduct.games, decisions = conduct.games + 1, decisions + length
    actions = study.programs[1].actions
    conduct.never_taken = [x.name for x in actions if not (x.is_for_humans or conduct.habits.taken[x.name])]
    return conduct


def _signs_of(change: Change, study: Study) -> set[Origin]:
    """What a tracer notes when the change comes up. There is none for what never runs, such as an enum.

    A cell that has been amended has an origin of its own. Any other shares that of its whole grid.
    """
    if change.cells:
        return {change.cells[-1].origin}
    field = change.parts[-1].entity if change.parts else None
    if isinstance(field, Store) and field.kind and change.subjects[1:]:
        return {field.roster_origins.get(change.subjects[1], field.origin)}
    fields = [store for program in study.programs for store in program.stores if store.kind]
    found = set()
    for part in change.parts:
        if isinstance(thing := part.entity, Thing):
            found |= {x.roster_origins[thing] for x in fields if thing in x.roster_origins}
        elif part.is_clause or isinstance(part.entity, Action | Chart | Function | Routine | Store):
            found.add(part.origin)
    return found


def _watched(study: Study, index: int, seeds: range) -> Iterator[tuple[int, Habits, set[Origin]]]:
    """For each game its decisions, its habits and what ran. One that breaks counts as far as it gets."""
    games = study.compile(index, opening := Tracer(records=False))
    for seed in seeds:
        tracer, habits, decisions = Tracer(records=False), Habits(), 0
        if games and (watched := games.watch(seed)):
            decisions, habits = watched[0].decisions, watched[1]
            tracer.attach(opening.position.copy())
            tracer.origins |= opening.origins
            games.tell(tracer)
        else:
            with suppress(RulesError):
                game = study.new_game(index, seed, tracer=tracer)
                game.habits = habits
                with suppress(RulesError):
                    game.play(study.bots[index])
                decisions = game.machine.decisions
        yield decisions, habits, set(tracer.origins)
