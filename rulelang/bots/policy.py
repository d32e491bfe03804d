"""A trained bot. It is the tactics bot with a weight on each tactic, and with features as further tactics.

A *site* is an action, or a place in the book that asks for a choice. A *term* is a tactic or a feature of
one site.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from rulelang import limits
from rulelang.bots.built_in import tactics_bot
from rulelang.bots.features import Features, Found
from rulelang.bots.files import ONE, Weights
from rulelang.bots.previews import Previews
from rulelang.bots.weighting import Weighted
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Decision, Machine
from rulelang.interpreter.memory import Mode
from rulelang.program import Program, ir
from rulelang.program import types as t
from rulelang.program.declarations import Action, Function, Question, Routine
from rulelang.values import Value

ALWAYS = "always"
# A bot may have learnt to like something that can be done for ever. The tactics finish such a game.
MOST_DECISIONS = limits.DECISIONS // 3
Subject = Action | Question


class Term(NamedTuple):
    name: str
    # For an action, it takes the actor and some picks. For a choice, it takes what a tactic does.
    function: Function
    # Its weight where a file gives none.
    default: int = 0

    @property
    def picks(self) -> int:
        return len(self.function.params) - 1


class Site:
    def __init__(self, name: str, subject: Subject, routine: Routine, finder: _Finder) -> None:
        self.name, self.subject, self._routine, self._finder = name, subject, routine, finder

    @cached_property
    def tactics(self) -> list[Term]:
        subject = self.subject
        every = (
            [x for level in subject.tactics for x in level]
            if isinstance(subject, Action)
            else subject.tactics
        )
        return [Term(f"tactic {x.name.partition('.')[2]}", x, ONE) for x in every]

    @cached_property
    def terms(self) -> list[Term]:
        """The tactics come first."""
        features, routine = self._finder.features, self._routine
        given = [ir.Local(param.name, param.type) for param in routine.params]
        found = [(ALWAYS, features.const(1))]
        if isinstance(subject := self.subject, Question):
            others = given if subject.tactics or subject.reasons else []  # Only then does a choice have them.
            option = ir.Local("option", subject.option)
            found += features.of(features.get(option), others)
            return [*self.tactics, *self._terms(iter(found), [option, *others])]
        terms, picks = [*self._terms(iter([*found, *features.of_time()]), [])], given[1:]
        for count, pick in enumerate(picks, 1):
            numbers = features.of(features.get(pick), picks[: count - 1])
            terms += self._terms(((f"{pick.name}: {name}", x) for name, x in numbers), picks[:count])
        changes = self._finder.previews.of(routine, tuple(map(features.get, (features.actor, *picks))))
        return [*self.tactics, *terms, *self._terms(changes, picks)]

    def _terms(self, found: Found, locals: list[ir.Local]) -> Iterator[Term]:
        routine, locals = self._routine, [self._finder.features.actor, *locals]
        params = [t.Parameter(local.name, local.type) for local in locals]
        for name, number in dict(found).items():
            body = (ir.Return(routine.span, number),)
            function = Function(
                f"feature {self.name} {name}",
                name,
                "part",
                routine.origin,
                routine.span,
                params,
                t.NUMBER,
                locals,
                body,
                may_read_hidden=True,
            )
            yield Term(name, function)


class _Finder:
    def __init__(self, program: Program) -> None:
        self.features = Features(program)
        self.previews = Previews(program, self.features.actor)


def sites_of(program: Program) -> dict[str, Site]:
    """By names such as `attack` and `move_unit.waypoint`. A step's second choice ends in #2."""
    finder, namesakes = _Finder(program), Counter[str]()
    sites = {x.name: Site(x.name, x, x.routine, finder) for x in program.actions if not x.is_for_humans}
    for routine in (x for x in program.routines if x.sort not in ("example", "query")):
        for question in routine.questions:
            name = ".".join((routine.name, *(question.steps or ["choice"])))
            namesakes[name] += 1
            name += f"#{namesakes[name]}" if namesakes[name] > 1 else ""
            sites[name] = Site(name, question, routine, finder)
    return sites


def unknown_in(weights: Weights, program: Program) -> list[str]:
    """The weights for sides, sites and terms that this book does not have."""
    sites = sites_of(program)
    return [
        f"{side}.{site}: {name}"
        for side, by_site in weights.items()
        for site, by_name in by_site.items()
        for known in [{x.name for x in sites[site].terms} if site in sites else set()]
        for name in by_name
        if side not in program.sides.members or name not in known
    ]


class Policy:
    """One side's weights, for the sites of one program. Call it as a bot."""

    def __init__(self, sites: Mapping[str, Site], weights: Mapping[str, Mapping[str, int]]) -> None:
        # Those of its terms whose weight is not 0.
        self.terms: dict[Subject, list[tuple[Term, int]]] = {}
        for name, site in sites.items():
            given = weights.get(name, {})
            weighted = ((x, given.get(x.name, x.default)) for x in (site.terms if given else site.tactics))
            self.terms[site.subject] = [(term, weight) for term, weight in weighted if weight]

    def __call__(self, machine: Machine, decision: Decision) -> Sequence[Value]:
        """A feature may use a def where the book never meant it to. If that fails, the tactics decide."""
        position, fuel = machine.position, machine.position.fuel
        try:
            liked = tactics_bot(machine, decision, self) if machine.decisions < MOST_DECISIONS else None
        except RulesError:
            liked = None
        position.fuel, position.viewer = fuel, None
        return liked or tactics_bot(machine, decision)

    def terms_for(self, code: Code, subject: Subject, picks: int | None = None) -> Weighted:
        terms = (pair for pair in self.terms.get(subject, ()) if picks in (None, pair[0].picks))
        return tuple([(code.function(term.function, Mode.VEILED), weight) for term, weight in terms])

    def scoring_for(self, code: Code, action: Action) -> tuple[list[Weighted], int, None]:
        """As `Code.scoring`. Its scores are not remembered, since other bots share the position."""
        levels = [self.terms_for(code, action, picks) for picks in range(len(action.picks) + 1)]
        return levels, max((count for count, terms in enumerate(levels, 1) if terms), default=1), None
