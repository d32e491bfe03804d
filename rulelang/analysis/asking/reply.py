"""Reads a question about an action, and gathers the answer."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from attrs import Factory, define, frozen

from rulelang import limits
from rulelang.amend import Version
from rulelang.analysis.asking.chances import Chances, chances_of
from rulelang.analysis.asking.destinations import destinations
from rulelang.analysis.asking.exploring import first_choice
from rulelang.analysis.asking.legality import Judge, Objection
from rulelang.analysis.asking.scene import Scene
from rulelang.analysis.asking.working import Working, working_of
from rulelang.check.layout_values import ValueReader
from rulelang.diagnostics import RulesError, error, listing, suggest_or_list
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.offers import Args, Search, legal_picks
from rulelang.play.answers import Answers, NotOffered
from rulelang.play.names import Match, Names, Word, text_of, words_of
from rulelang.play.starts import ROSTERS, Start, side_named
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.declarations import Action, Clause
from rulelang.values import Member, Value


@frozen
class Inquiry:
    # An action and its picks, or the first of them, as a player types them. It may be empty.
    line: str = ""
    start: Start = ROSTERS
    # The side that is asking, which is told nothing that is hidden from it.
    side: str | None = None
    answers: tuple[str, ...] = ()
    budget: int = limits.ASK_STATES
    # Otherwise going past the budget raises OutOfReach.
    may_estimate: bool = True


class Open(NamedTuple):
    """An action that a side may take."""

    side: Member
    action: Action
    # Otherwise it depends on something hidden.
    is_sure: bool


@define
class Reply:
    scene: Scene
    # With no action, all that may be done.
    open: list[Open] = Factory(list)
    action: Action | None = None
    # The actor, and the picks that were given.
    args: Args = ()
    objections: list[Objection] = Factory(list)
    # Whether it may be illegal all the same, for a reason that is hidden.
    is_unsure: bool = False
    # If some picks are yet to be made, what the next can be. None if that is hidden.
    options: Sequence[Value] | None = ()
    chances: Chances | None = None
    working: Working | None = None

    @property
    def is_whole(self) -> bool:
        return bool(self.action and len(self.args) > len(self.action.picks))

    @property
    def is_legal(self) -> bool | None:
        """None if that is hidden. With no action, whether any may be taken."""
        if not self.action:
            return bool(self.open)
        return False if self.objections else None if self.is_unsure else True


def ask(version: Version | Program, inquiry: Inquiry) -> Reply:
    """Raises RulesError if the words name nothing, or if the rules hit an error."""
    return ask_in(Scene.seen_by(version, inquiry.start, inquiry.side), inquiry)


def ask_in(scene: Scene, inquiry: Inquiry, with_odds: bool = True) -> Reply:
    """As `ask`, with the inquiry's position already set up."""
    sides = _sides(scene, inquiry.side)
    if not (words := words_of(inquiry.line)):
        return Reply(scene, _open_actions(scene, sides))
    names = scene.names()
    match = _only(names, names.leading(words, scene.program.actions), "action", scene.program.actions)
    action, words = match.values[0], words[len(match.words) :]
    if action.side and not scene.layout.side:
        sides = [action.side]
    picked = {side: _picks(scene, names, action, side, words) for side in sides}
    # A side whose pieces these are gives better reasons than one whose lists lack them.
    reply = min(
        (_judged(scene, action, args) for args, _ in picked.values()),
        key=lambda x: (sum(bool(y.subject) for y in x.objections), len(x.objections)),
    )
    if reply.objections:
        return reply
    if not reply.is_whole:
        _add_options(reply, action)
        return reply
    given, spare, reply.objections = destinations(scene, action, *picked[reply.args[0]])
    if with_odds and not reply.objections:
        answers = Answers([*given, *inquiry.answers], first_choice, scene.names, spare)
        try:
            reply.chances = chances_of(
                scene, action, reply.args, answers, inquiry.budget, inquiry.may_estimate
            )
        except NotOffered as refused:
            reply.objections = [_not_offered(scene, refused)]
            return reply
        charts = {reading.chart for reading in reply.chances.readings}
        reply.working = working_of(scene, action, reply.args, answers, charts)
    return reply


def _sides(scene: Scene, asking: str | None) -> list[Member]:
    """Those that may be the actor."""
    if not scene.program.sides.members:
        raise error("usage", "This book has no sides, so nobody can act.", None, "Ask with `eval` or `odds`.")
    side = scene.layout.side or next((x.side for x in scene.layout.stages[-1:]), None)
    side = side or (side_named(scene.program, asking) if asking else None)
    return [side] if side else list(scene.program.sides.members.values())


def _open_actions(scene: Scene, sides: list[Member]) -> list[Open]:
    found = []
    for side in sides:
        for action in scene.phase.actions if scene.phase else scene.program.actions:
            try:
                with scene.code.located(action.routine.span):
                    if Search(scene.position_for(action).cells, Mode.PLAIN, action).can_finish((side,)):
                        found.append(Open(side, action, is_sure=True))
            except RulesError as failure:
                if failure.code == "untold":
                    found.append(Open(side, action, is_sure=False))
                elif scene.phase:  # Otherwise the position may just be one that its phase never has.
                    raise
    return found


def _only(names: Names, match: Match, what: str, known: Sequence[Value]) -> Match:
    if match.values[1:]:
        raise error("usage", f"{names.doubt(match)}.", None, "Give its id, or more of its name.")
    if not match.values:
        hint = suggest_or_list(text_of(match.words), dict.fromkeys(map(names.id, known)))
        raise error("usage", f"There is no {what} called `{text_of(match.words)}` here.", None, hint)
    return match


def _picks(
    scene: Scene, names: Names, action: Action, side: Member, words: Sequence[Word]
) -> tuple[Args, Sequence[Word]]:
    """With the words that are left. A name is looked for on its pick's list, then among all of its type."""
    search = Search(scene.position_for(action).cells, Mode.PLAIN, action)
    args: Args = (side,)
    for pick, param in zip(action.picks, action.routine.params[1:], strict=True):
        if not words:
            break
        listed: Sequence[Value] = ()
        with suppress(RulesError):  # The judge will report it, if no earlier pick is the cause.
            listed = search.listed(args)
        type = param.type.item if pick.is_group and isinstance(param.type, t.ListOf) else param.type
        others = names.every(type) or _typed_values(scene, type, words)
        if pick.is_group:
            matches = names.group(words, listed, others, needs_commas=pick is not action.picks[-1])
        else:
            matches = [names.leading(words, listed, others)]
        what = names.words.name(core.name) if isinstance(core := t.core(type), t.Named) else "value"
        values = dict.fromkeys(_only(names, x, what, [*listed, *others]).values[0] for x in matches)
        words = words[sum(len(match.words) for match in matches) :]
        in_order = [*(x for x in listed if x in values), *(x for x in values if x not in listed)]
        args += (tuple(in_order) if pick.is_group else in_order[0],)
    return args, words


def _typed_values(scene: Scene, type: t.Type, words: Sequence[Word]) -> list[Value]:
    """What the words could be if they are not names, such as a number that is not on the list."""
    reader, found = ValueReader(scene.program, None, {}), []
    for word in words if not isinstance(t.core(type), t.Kind) else ():
        with suppress(RulesError):
            found.append(reader.value(word.text, type))
    return list(dict.fromkeys(found))


def _judged(scene: Scene, action: Action, args: Args) -> Reply:
    judge = Judge(scene.position_for(action), scene.code, action)
    objections = judge.objections(args)
    if scene.phase and action not in scene.phase.actions:
        words = scene.program.words
        phases = listing((words.name(phase.name) for phase in action.phases), "or")
        why = f"it is done in the {phases}, and this is the {words.name(scene.phase.name)}"
        objections.insert(0, Objection(Clause(action.name, "during", action.routine.origin, "forbid", why)))
    return Reply(scene, [], action, args, objections, judge.is_unsure)


def _not_offered(scene: Scene, refused: NotOffered) -> Objection:
    """Raises it again if the answer names nothing that its question could offer."""
    question, names = refused.question, scene.names()
    known = [*names.every(question.option), *_typed_values(scene, question.option, words_of(refused.text))]
    if not (values := names.matching(refused.text, known)):
        raise refused
    clause = Clause(question.asker, refused.name, question.origin, "list")
    return Objection(clause, (values[0],), refused.options)


def _add_options(reply: Reply, action: Action) -> None:
    scene, args = reply.scene, reply.args
    cells = scene.position_for(action).cells
    try:
        with scene.code.located(action.routine.span):
            if action.picks[len(args) - 1].is_group:
                reply.options = Search(cells, Mode.PLAIN, action).members(args, ())
            else:
                reply.options = legal_picks(cells, Mode.PLAIN, action, args)
    except RulesError as failure:
        if failure.code != "untold":
            raise
        reply.options, reply.is_unsure = None, True
