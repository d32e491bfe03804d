"""Finds a witness, and believes it only after replaying it and asking both versions.

Short searches come first, each from roots of one sort. If none of them parts the versions, a long one
takes the rest of the budget, and then the compiled engine plays whole games.
A parting that `ask` cannot show is kept in reserve, while the short searches look for a better one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import partial
from typing import NamedTuple

from attrs import evolve, frozen

from rulelang.amend import Version
from rulelang.analysis.diff import Comparison, compare
from rulelang.analysis.diff.examples import broken_examples
from rulelang.analysis.versions import build
from rulelang.analysis.witness.closeness import closeness
from rulelang.analysis.witness.consequence import Consequence, Differ, Examiner
from rulelang.analysis.witness.footholds import Footholds
from rulelang.analysis.witness.lockstep import Lockstep, Minding, telling
from rulelang.analysis.witness.roots import Root, roots_of
from rulelang.analysis.witness.scouting import scout
from rulelang.analysis.witness.search import PATIENCE, Report, Search
from rulelang.analysis.witness.steering import Steering
from rulelang.analysis.witness.story import Retelling, Story
from rulelang.compiled.engine import Engine
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Decision, Draw
from rulelang.play.starts import ROSTERS, Start, read_start
from rulelang.program.declarations import Action, Routine
from rulelang.values import Value

# Dice and decisions that a search may play through, in all its tries.
STEPS = 40_000
_LONG = 150
# The shares of the budget for the short searches, and how long a try from an example goes without news.
_FROM_EXAMPLES, _FROM_THE_START, _FROM_CALLS, _EXAMPLE_PATIENCE = 0.12, 0.1, 0.02, 20
# The compiled engine plays this many times the budget.
_SCOUTED = 4
# Of the partings that are examined.
_MOST_PARTINGS = 4
# Of the roots from examples that are not broken.
_NEAR_ROOTS = 16


@frozen
class Wish:
    """What sort of witness is wanted, as plain data."""

    seed: int = 1
    steps: int = STEPS
    # If one is given, every search starts there.
    start: Start = ROSTERS
    # Whether it must be a game, as a save is, and whether that must be from set-up.
    needs_a_game: bool = False
    needs_set_up: bool = False
    # Whether its story is to be told in words.
    in_print: bool = True
    engine: Engine = Engine.COMPILED


@frozen
class Witness:
    # None if the search found nothing, which does not show that there is nothing.
    story: Story | None
    tries: int
    # What the story starts from, and what it comes to. They are None if it is.
    root: Root | None = None
    consequence: Consequence | None = None
    # Whether all that was found is a starting value that differs.
    is_bare: bool = False

    @property
    def call(self) -> str | None:
        """The expression that it starts from; None for a game."""
        return self.root.call if self.root else None


class _Worth(IntEnum):
    BOOKKEEPING = 0
    WITHOUT_ODDS = 1
    # The odds differ only in what is left of a value that differed from the start.
    CARRIED = 2
    SHOWN = 3


class _Find(NamedTuple):
    worth: _Worth
    root: Root
    codes: tuple[Code, Code]
    minding: Minding
    report: Report
    consequence: Consequence


class _Quest:
    """What a search looks for, and where it may start."""

    def __init__(self, comparison: Comparison, wish: Wish, broken: Sequence[Routine]) -> None:
        matching = self.matching = comparison.matching
        self.wish, self.changes = wish, telling(comparison.changes)
        self.minding = Minding.for_witness(comparison.changes)
        self.roots = roots_of(matching, self.changes, wish.start) if self.changes else []
        for start in {root.start for root in self.roots if root.start}:
            read_start(matching.old.program, start)
            read_start(matching.new.program, evolve(start, is_lenient=True))
        self.closeness = closeness(matching, self.changes, broken)
        is_free = self.changes and not (wish.start or wish.needs_set_up)
        self.footholds = Footholds(matching, self.changes, broken, self.closeness) if is_free else None

    def steering(self) -> Steering:
        return Steering(self.matching, self.changes, self.closeness)

    def short_searches(self) -> Iterator[tuple[list[Root], float, int]]:
        """The roots of each, its share of the budget and its patience."""
        if footholds := self.footholds:
            yield footholds.games(footholds.broken), _FROM_EXAMPLES, _EXAMPLE_PATIENCE
        yield self.roots, _FROM_THE_START, PATIENCE
        if footholds:
            may_call = not self.wish.needs_a_game
            yield footholds.calls(footholds.broken if may_call else []), _FROM_CALLS, _EXAMPLE_PATIENCE
            yield footholds.games(footholds.near)[:_NEAR_ROOTS], _FROM_EXAMPLES, _EXAMPLE_PATIENCE
            yield footholds.calls(footholds.near if may_call else []), _FROM_CALLS, _EXAMPLE_PATIENCE

    def pairs(self, roots: list[Root], steering: Steering) -> list[tuple[Root, Lockstep]]:
        """An example's position may be one that the game never comes to. Raises RulesError for any other."""
        found = []
        for root in roots:
            with suppress(*[RulesError] if root.example else []):
                pair = root.pair(self.matching, steering.codes, self.minding)
                if pair.failure and pair.failure.code == "position":
                    raise pair.failure
                found.append((root, pair))
        return found

    def long_search(self) -> Search:
        steering = self.steering()
        return Search([pair for _, pair in self.pairs(self.roots, steering)], steering, self.wish.seed + 1)


def _long_search_afresh(old: Version, new: Version, wish: Wish) -> Search:
    comparison = compare(Code(build(old)), Code(build(new)))
    return _Quest(comparison, wish, [example for example, _ in broken_examples(comparison)]).long_search()


class _Hunt:
    def __init__(self, quest: _Quest, differ: Differ, on_step: Callable[[int], object]) -> None:
        self.quest, self.on_step = quest, on_step
        self.examiner = Examiner(quest.matching, quest.changes, differ)
        self.finds: list[_Find] = []
        self.unwanted: set[str] = set()
        self.steps = self.tries = 0

    @property
    def is_over(self) -> bool:
        return len(self.finds) == _MOST_PARTINGS or any(x.worth is _Worth.SHOWN for x in self.finds)

    def run_short(self, steering: Steering, roots: list[Root], share: float, patience: int) -> None:
        quest = self.quest
        pairs, budget = quest.pairs(roots, steering), max(1, int(share * quest.wish.steps))
        steering.forget()
        hints = [root.hints for root, _ in pairs]
        search = Search(
            [pair for _, pair in pairs], steering, quest.wish.seed, patience, self.unwanted, hints
        )
        search.on_step = lambda steps: self.on_step(self.steps + steps)
        while not self.is_over:
            search.run(budget, budget)
            if (report := search.report()).answers is None:
                break
            self.examine(pairs[report.root][0], steering.codes, report)
            search.look_further()
        self.steps += search.steps
        self.tries += search.tries
        self.unwanted.clear()

    def run_long(self, jobs: int | None) -> None:
        from rulelang.analysis.witness.race import race  # Processes are slow to import.

        quest, matching = self.quest, self.quest.matching
        versions = matching.old.program.book.version, matching.new.program.book.version
        search, report = race(
            quest.long_search,
            partial(_long_search_afresh, *versions, quest.wish),
            quest.wish.steps - self.steps,
            jobs,
            lambda steps: self.on_step(self.steps + steps),
        )
        self.tries += report.tries
        if report.answers is not None:
            self.examine(quest.roots[report.root], search.steering.codes, report)

    def run_scouts(self, steering: Steering) -> None:
        quest = self.quest
        for root, pair in quest.pairs([root for root in quest.roots if not root.call], steering):
            report = scout(pair, quest.wish.seed, _SCOUTED * quest.wish.steps)
            self.tries += report.tries
            if report.answers is not None:
                self.examine(root, steering.codes, report)

    def examine(self, root: Root, codes: tuple[Code, Code], report: Report) -> None:
        assert report.answers is not None
        minding = evolve(self.quest.minding, overlooked=frozenset(self.unwanted))
        consequence, parting = self.examiner.consequence(root, codes, minding, report.answers)
        if consequence.replies:
            is_legality = len({reply.is_legal for reply in consequence.replies}) > 1
            worth = _Worth.CARRIED if parting.is_carried and not is_legality else _Worth.SHOWN
        elif parting.cell and parting.cell[0].is_unlogged and parting.sort == "state":
            worth = _Worth.BOOKKEEPING
        else:  # No question can show the first two.
            worth = _Worth.SHOWN if parting.sort in ("sight", "failure") else _Worth.WITHOUT_ODDS
        self.unwanted.add(parting.gist)
        self.finds.append(_Find(worth, root, codes, minding, report, consequence))


def find_witness(
    comparison: Comparison,
    wish: Wish,
    broken: Sequence[Routine],
    differ: Differ,
    jobs: int | None = 1,
    on_step: Callable[[int], object] = int,
) -> Witness:
    """`broken` are the examples that `broken_examples` gives. `on_step` is told how many steps have been
    taken. Raises RulesError if the wish's start cannot be played from."""
    quest = _Quest(comparison, wish, broken)
    if not quest.changes:
        return Witness(None, 0)
    hunt, steering = _Hunt(quest, differ, on_step), quest.steering()
    for roots, share, patience in quest.short_searches():
        hunt.run_short(steering, roots, share, patience)
        if hunt.is_over:
            break
    if quest.roots and not hunt.finds and hunt.steps < wish.steps:
        hunt.run_long(jobs)
    if not hunt.finds and wish.engine is Engine.COMPILED:
        hunt.run_scouts(steering)
    if hunt.finds:
        find = max(hunt.finds, key=lambda x: (x.worth, isinstance(x.consequence.subject, Action)))
        return Witness(_story(comparison, quest, find), max(1, hunt.tries), find.root, find.consequence)
    for root in quest.roots[:1]:
        minding = evolve(quest.minding, starts=True)
        if story := Retelling(comparison, steering.codes, root, minding, wish.in_print).story():
            return Witness(story, max(1, hunt.tries), root, hunt.examiner.at_the_start(root), is_bare=True)
    return Witness(None, hunt.tries)


def _story(comparison: Comparison, quest: _Quest, find: _Find) -> Story | None:
    """A long game is traced only from the outer phase that it parts in, unless that explains nothing."""
    retelling = partial(Retelling, comparison, find.codes, find.root, find.minding, quest.wish.in_print)
    answers, story = find.report.answers or [], None
    if len(answers) > _LONG and find.report.start_of_last_stage:
        story = _retold(retelling(is_traced=False), answers, find.report.start_of_last_stage)
    return story if story and story.is_explained else _retold(retelling(), answers)


def _retold(retelling: Retelling, answers: list[Value], watch_from: int | None = None) -> Story | None:
    for count, answer in enumerate(answers, 1):
        if count == watch_from:
            retelling.watch()
        if retelling.pair.can_go_on:
            request = retelling.pair.request
            value = request.options[answer] if isinstance(request, Decision | Draw) else answer
            retelling.answer(value, may_be_last=count == len(answers))
    return retelling.story()
