"""What a change does, as the work of two jobs. Each tells its answers as parts of the page."""

from __future__ import annotations

import time
from contextlib import closing, suppress
from typing import NamedTuple

from rulelang.amend import Version
from rulelang.analysis.asking.scene import Scene
from rulelang.analysis.diff import Comparison, compare_books
from rulelang.analysis.diff.examples import broken_examples, is_dropped
from rulelang.analysis.diff.wordings import warnings_of
from rulelang.analysis.evaluate import loaded
from rulelang.analysis.simulate import Plan, Studies
from rulelang.analysis.versions import build
from rulelang.analysis.weighing import Weighing
from rulelang.analysis.witness import Wish, Witness, find_witness
from rulelang.analysis.witness.consequence import Consequence
from rulelang.analysis.witness.story import Story
from rulelang.analysis.workers import play_locally
from rulelang.bots.lineup import Player
from rulelang.desk.board import Board, ground_of
from rulelang.desk.jobs import Part, Progress, Tell
from rulelang.desk.odds import Odds
from rulelang.desk.question import fields_for
from rulelang.desk.templating import fill
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter import Code
from rulelang.lineups import lineups_for_a_verdict
from rulelang.play.starts import Start
from rulelang.play.views import Sight
from rulelang.report import witness as words
from rulelang.report.balance import conclusion, differing_text
from rulelang.report.conduct import conduct_text
from rulelang.report.pages.diff import shown_changes
from rulelang.report.pages.errata import Changes
from rulelang.report.pages.rosters import changed_cells
from rulelang.report.replies import compared
from rulelang.report.simulation import marks_of, marks_text
from rulelang.spelling import capital
from rulelang.values import things_in

_SECONDS_BETWEEN_NEWS = 0.4
# The plot of the intervals reaches this far each way, as a share of the games.
_WIDEST_SHIFT = 0.5


def _part(name: str, **values: object) -> Part:
    return Part(name, fill("findings.html", part=name, **values))


def explain(tell: Tell, old: Version, new: Version) -> None:
    tell(Progress("Comparing the two versions"))
    comparison = compare_books(Code(loaded(build(old))), Code(loaded(build(new))))
    shown = shown_changes(comparison)
    tell(_part("changes", shown=shown, warnings=warnings_of(comparison.matching, comparison.changes)))
    tell(_part("charts", shown=shown))
    tell(Progress("Running the examples"))
    failing = list(broken_examples(comparison))
    tell(_part("examples", broken=[pair for pair in failing if not is_dropped(comparison, pair[0])]))
    wish, shares = Wish(), set[int]()

    def on_step(taken: int) -> None:
        if (share := min(99, 100 * taken // wish.steps)) not in shares:
            shares.add(share)
            tell(Progress("Looking for a position in which it matters", share, 100))

    on_step(0)
    witness = find_witness(comparison, wish, [x for x, _ in failing], words.read_differently, 1, on_step)
    if witness.story and witness.consequence:
        tell(_part("witness", case=_case(comparison, witness, witness.story, witness.consequence)))
    else:
        tell(_part("witness", case=None, tries=witness.tries))


class Case(NamedTuple):
    """A witness, for the page."""

    headline: str
    moment: list[str]
    subject: str
    # Under each version; None if the position cannot be drawn there.
    boards: list[Board | None]
    # The ids of what matters on them.
    marked: list[str]
    # If the odds do not show the difference, what differs and each version's story.
    odds: Odds | None
    difference: str
    stories: list[list[str]]
    responsible: list[str]
    # The fields of the form under Question.
    question: list[tuple[str, str]]


def _case(comparison: Comparison, witness: Witness, story: Story, found: Consequence) -> Case:
    matching, pieces = comparison.matching, words.pieces_that_matter(found, story)
    changed = {x.name for x in things_in(tuple(thing for thing, _ in changed_cells(Changes(comparison))))}
    named = [*things_in(found.args), *pieces, *things_in(tuple(pieces.values()))]
    chosen = [f"Chosen on the way: {words.chosen_on_the_way(found)}."] if found.answers else []
    return Case(
        capital(words.headline(witness, found)),
        [capital(words.when(found)), *words.pieces_text(found, story), *chosen],
        capital(words.subject_of(found)),
        [_board(side.program.book.version, found, changed) for side in (matching.old, matching.new)],
        [thing.name for thing in named],
        Odds(compared(*found.replies)) if found.replies else None,
        "" if found.replies else words.difference_text(witness, story, found),
        [] if found.replies or witness.is_bare else words.explanations(story),
        list(words.responsible(story)),
        [("position", found.position), *fields_for(found.subject, found.args, found.answers)],
    )


def _board(version: Version, found: Consequence, changed: set[str]) -> Board | None:
    with suppress(RulesError):
        scene = Scene(program := build(version), Start(found.position, is_lenient=True))
        places: set[object] = {x for kind in program.kinds.values() for x in kind.things if x.name in changed}
        return Board(Sight(scene.audience(scene.position.afresh()), None), ground_of(scene.code, places))
    return None


def weigh(tell: Tell, old: Version, new: Version, games: int, trained: Player | None) -> None:
    programs = [loaded(build(version)) for version in (old, new)]
    if not all(program.game for program in programs):
        tell(_part("balance", weighing=None))
        return
    studies = Studies([Plan((old, new), bot) for bot in lineups_for_a_verdict(programs, trained)], programs)
    weighing, last_news = Weighing(studies, range(1, games + 1)), 0.0
    tell(Progress("Playing both versions on the same dice", 0, games))
    with closing(play_locally(studies, weighing.seeds, None)) as stream:
        for played in stream:
            weighing.add(played)
            # The editor may stop at any look, so each look is judged as a study that was cut short.
            weighing.stop = None if weighing.is_done else error("interrupted", "Stopped.")
            if not weighing.stop or time.monotonic() > last_news + _SECONDS_BETWEEN_NEWS:
                tell(_balance_part(weighing))
                tell(Progress("Playing both versions on the same dice", weighing.games, games))
                last_news = time.monotonic()
    tell(Progress("Counting how often the change comes up"))
    weighing.watch(compare_books(*studies.each[0].codes).changes)
    tell(_balance_part(weighing))


def _balance_part(weighing: Weighing) -> Part:
    has_pairs = any(balance.results.pairs for balance in weighing.balances)
    return _part(
        "balance",
        weighing=weighing,
        widest=_WIDEST_SHIFT,
        conclusion=list(conclusion(weighing, "More games")) if has_pairs else [],
        differing=differing_text,
        conduct=list(conduct_text(weighing, "rulelang diff --retrain")),
        reliance=list(marks_text(marks_of(weighing.balances[0]), "They rest on")),
    )
