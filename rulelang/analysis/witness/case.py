"""Finds a witness, and believes it only after replaying it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from attrs import frozen

from rulelang.amend import Version
from rulelang.analysis.diff import Comparison, compare
from rulelang.analysis.diff.examples import broken_examples
from rulelang.analysis.versions import build
from rulelang.analysis.witness.lockstep import Lockstep, Minding, telling
from rulelang.analysis.witness.roots import roots_of
from rulelang.analysis.witness.search import Search
from rulelang.analysis.witness.steering import Steering
from rulelang.analysis.witness.story import Retelling, Story
from rulelang.interpreter import Code, Decision, Draw, Machine
from rulelang.program.declarations import Routine
from rulelang.values import Value

# Dice and decisions that a search may play through, in all its tries.
STEPS = 40_000
_LONG = 150


@frozen
class Witness:
    # None if the search found nothing, which does not show that there is nothing.
    story: Story | None
    tries: int
    # The expression that it starts from; None for a game.
    call: str | None = None


class _Quest:
    """What a search looks for, and where it may start."""

    def __init__(self, comparison: Comparison, seed: int, broken: Sequence[Routine]) -> None:
        self.matching, self.seed, self.broken = comparison.matching, seed, broken
        self.changes, self.minding = telling(comparison.changes), Minding.for_witness(comparison.changes)
        self.roots = roots_of(self.matching, self.changes) if self.changes else []

    def begin(self) -> Search:
        steering, pairs = Steering(self.matching, self.changes, self.broken), []
        for root in self.roots:
            both = zip(steering.codes, root.routines, strict=True)
            old, new = (partial(Machine, *args, None, self.minding.invariants) for args in both)
            pairs.append(Lockstep(self.matching, (old, new), self.minding))
        return Search(pairs, steering, self.seed)


def _begin_afresh(old: Version, new: Version, seed: int) -> Search:
    comparison = compare(Code(build(old)), Code(build(new)))
    return _Quest(comparison, seed, [example for example, _ in broken_examples(comparison)]).begin()


def find_witness(
    comparison: Comparison, seed: int, steps: int, broken: Sequence[Routine], jobs: int | None
) -> Witness:
    """`broken` are the examples that `broken_examples` gives. The search takes hints from them."""
    from rulelang.analysis.witness.race import race  # Processes are slow to import.

    quest, matching = _Quest(comparison, seed, broken), comparison.matching
    if not quest.roots:
        return Witness(None, 0)
    versions = matching.old.program.book.version, matching.new.program.book.version
    search, report = race(quest.begin, partial(_begin_afresh, *versions, seed), steps, jobs)
    if report.answers is None:
        return Witness(None, report.tries)
    root = quest.roots[report.root]
    retelling = partial(Retelling, comparison, search.steering.codes, root.routines, quest.minding)
    # A long game is traced only from the outer phase that it parts in, unless that explains nothing.
    story = None
    if len(report.answers) > _LONG and report.start_of_last_stage:
        story = _retold(retelling(is_traced=False), report.answers, report.start_of_last_stage)
    if not (story and story.is_explained):
        story = _retold(retelling(), report.answers)
    return Witness(story, max(1, report.tries), root.call)


def _retold(retelling: Retelling, answers: list[Value], watch_from: int | None = None) -> Story | None:
    for count, answer in enumerate(answers, 1):
        if count == watch_from:
            retelling.watch()
        if retelling.pair.can_go_on:
            request = retelling.pair.request
            value = request.options[answer] if isinstance(request, Decision | Draw) else answer
            retelling.answer(value, may_be_last=count == len(answers))
    return retelling.story()
