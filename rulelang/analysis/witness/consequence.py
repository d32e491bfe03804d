"""Turns a game in which two versions part into a question that `ask` answers differently.

The game is played again, to learn the position in which each action and step began. Those round the
parting are written as text, and both versions are asked from that text. So what is reported is just what
a reader gets who asks the same.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from attrs import frozen

from rulelang import limits
from rulelang.analysis.asking import Inquiry, Reply, ask
from rulelang.analysis.asking.chances import chances_of
from rulelang.analysis.asking.exploring import first_choice
from rulelang.analysis.asking.scene import Scene
from rulelang.analysis.asking.working import working_of
from rulelang.analysis.diff import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.odds.explore import OutOfReach
from rulelang.analysis.reach import reachable
from rulelang.analysis.witness.calls import Entry, Recorder, meeting, users
from rulelang.analysis.witness.lockstep import Minding, Parting
from rulelang.analysis.witness.roots import Root
from rulelang.diagnostics import RulesError
from rulelang.interpreter import DONE, PASS, Code, Decision, Draw, Machine
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.offers import Args, Search
from rulelang.interpreter.script import names_of
from rulelang.play.answers import Answers
from rulelang.play.names import line_from
from rulelang.play.position_text import Moment, position_text
from rulelang.play.starts import Start, read_start
from rulelang.program import ir
from rulelang.program.declarations import Action, Routine
from rulelang.program.operations import Op
from rulelang.values import Value, show

# Whether two versions' replies read differently.
Differ = Callable[[Reply, Reply], bool]
# Of the questions that one witness may put to both versions, and of those for one parting. One whose
# exact odds are out of reach counts as several. An estimate is never made, since it may take minutes.
_MOST_QUESTIONS, _MOST_AT_ONCE, _OUT_OF_REACH = 20, 8, 4
_MOST_PICKS_TRIED = 200


@frozen
class Consequence:
    position: str
    # That position, under the old version.
    scene: Scene
    # What is done there, in the old version: an action with its actor and picks, or else a step of the game.
    subject: Action | Routine | None = None
    args: Args = ()
    # As `--answer` takes them.
    answers: tuple[str, ...] = ()
    # Of the old version and the new. None unless they show the difference.
    replies: tuple[Reply, Reply] | None = None

    @property
    def line(self) -> list[str]:
        """The action and its picks, if this is an action."""
        return _line(self.subject, self.args) if isinstance(self.subject, Action) else []

    @property
    def words(self) -> list[str]:
        """All that `ask` takes after the book, if this is an action."""
        answers = (word for answer in self.answers for word in ("--answer", answer))
        return [*self.line, *answers] if self.line else []


def _line(action: Action, args: Args) -> list[str]:
    picks = zip(action.picks, args[1:], strict=False)
    return [action.name, *(",".join(map(show, x)) if pick.is_group else show(x) for pick, x in picks)]


class _Choice(NamedTuple):
    # How many answers came before it.
    answered: int
    decision: Decision
    value: Value
    # Whether `ask` would assume it anyway.
    is_usual: bool


class _Question(NamedTuple):
    moment: Moment
    subject: Action | Routine
    args: Args
    answers: tuple[str, ...] = ()


class Examiner:
    """It has one allowance of questions, for all the partings that it is shown."""

    def __init__(self, matching: Matching, changes: list[Change], differ: Differ) -> None:
        self.matching, self.differ = matching, differ
        self.programs = matching.old.program, matching.new.program
        self.meeting = meeting(matching, matching.old, changes)
        # The actions whose legality may rest on a change.
        using = users(matching, matching.old, changes)
        self.in_doubt = {x for x in self.programs[0].actions if using.intersection(x.functions)}
        self.questions_left = _MOST_QUESTIONS

    def consequence(
        self, root: Root, codes: tuple[Code, Code], minding: Minding, answers: Sequence[Value]
    ) -> tuple[Consequence, Parting]:
        """`answers` are those of a search's trail, and must lead to a parting."""
        game = _Replayed(self, root, codes, minding, answers)
        assert game.pair.parting
        return self._shown_by(game) or self.at_the_start(root), game.pair.parting

    def _shown_by(self, game: _Replayed) -> Consequence | None:
        questions = game.questions()
        for _ in range(_MOST_AT_ONCE):
            if self.questions_left <= 0 or not (question := next(questions, None)):
                break
            try:
                if found := self._asked(question):
                    return found
                self.questions_left -= 1
            except OutOfReach:
                self.questions_left -= _OUT_OF_REACH
                game.is_too_large = True
        for moment, subject, args in game.places():
            with suppress(RulesError):
                text = self._text(moment)
                return Consequence(text, Scene(self.programs[0], Start(text)), subject, args)
        return None

    def at_the_start(self, root: Root) -> Consequence:
        scene = Scene(self.programs[0], root.start)
        moment = Moment(scene.position, scene.running if scene.phase else (), scene.layout.side)
        return Consequence(position_text(scene.code, moment), scene)

    def _text(self, moment: Moment) -> str:
        """Of either version's position, without the lines that the other cannot read. Raises RulesError."""
        code = moment.position.code
        assert isinstance(code, Code)
        start = Start(position_text(code, moment), is_lenient=True)
        left_out = {x.line for program in self.programs for x in read_start(program, start).layout.left_out}
        return "".join(x for number, x in enumerate(start.text.splitlines(True), 1) if number not in left_out)

    def _asked(self, question: _Question) -> Consequence | None:
        """Raises OutOfReach."""
        moment, subject, args, answers = question
        try:
            text = self._text(moment)
            if isinstance(subject, Action):
                line = line_from(_line(subject, args))
                inquiry = Inquiry(line, Start(text), answers=answers, may_estimate=False)
                old, new = (ask(program, inquiry) for program in self.programs)
            else:
                other, same = self.matching.counterpart(subject), self.matching.translate(args)
                if not (isinstance(other, Routine) and len(other.params) == len(args)):
                    return None
                old = _step(Scene(self.programs[0], Start(text)), subject, args, answers)
                new = _step(Scene(self.programs[1], Start(text)), other, same, answers)
            is_shown = self.differ(old, new)
        except OutOfReach:
            raise
        except RulesError:
            return None
        return Consequence(text, old.scene, subject, args, answers, (old, new)) if is_shown else None


def _step(scene: Scene, routine: Routine, args: Args, given: Sequence[str]) -> Reply:
    """The odds of a procedure or phase, as if it were an action that is always legal."""
    action, answers = Action(routine.name, routine), Answers(given, first_choice, scene.names)
    chances = chances_of(scene, action, args, answers, limits.ASK_STATES, may_estimate=False)
    working = working_of(scene, action, args, answers, {reading.chart for reading in chances.readings})
    return Reply(scene, [], action, args, chances=chances, working=working)


class _Replayed:
    """A game, up to its parting."""

    def __init__(
        self,
        examiner: Examiner,
        root: Root,
        codes: tuple[Code, Code],
        minding: Minding,
        answers: Sequence[Value],
    ) -> None:
        self.matching, self.meeting, self.code = examiner.matching, examiner.meeting, codes[0]
        self.in_doubt = examiner.in_doubt
        recorder = self.recorder = Recorder(codes[0], self.meeting)
        self.new_recorder = Recorder(codes[1], ())
        pair = self.pair = root.pair(self.matching, (recorder.code, self.new_recorder.code), minding)
        self.choices: list[_Choice] = []
        # Whether the odds of the last question were out of reach.
        self.is_too_large = False
        # The calls that were open at the last stop before the parting, and the position there.
        self.running: list[Entry] = []
        self.before: Moment | None = None
        for count, answer in enumerate(answers):
            machine, request = pair.machines[0], pair.request
            value = request.options[answer] if isinstance(request, Decision | Draw) else answer
            if isinstance(request, Decision) and request.sort == "choice":
                self.choices.append(_Choice(count, request, value, _is_usual(machine, request, value)))
            if count + 1 == len(answers):
                self.running = recorder.running(machine)
                self.before = recorder.moment(machine.position, getattr(request, "side", None))
            recorder.answered = count + 1
            pair.answer(value)
        # Those, and the calls that have begun since.
        self.calls = [*self.running, *(x for x in recorder.entries if x.answered == len(answers))]

    def questions(self) -> Iterator[_Question]:
        """The likeliest to show the difference come first."""
        parting = self.pair.parting
        if not parting or parting.sort in ("failure", "sight"):
            return
        legality = self._of_legality()
        is_in_an_action = any(x.action for x in self.calls)
        yield from legality if parting.sort == "options" or not is_in_an_action else ()
        declared = [x for x in self.recorder.entries if x.action in self.code.program.resolving]
        is_resolving = any(x.routine in self.code.program.resolving.values() for x in self.calls)
        actions = [x for x in self.calls if x.action][::-1] or declared[::-1][: 2 * is_resolving]
        for entry in actions:
            yield from self._with_answers(entry)
        yield from legality
        phases, procedures = self._steps()
        for entry in phases:
            yield from self._with_answers(entry)
        # Where a call has odds that are alike, those inside it are likely to have too.
        is_outermost = not (actions or phases)
        while procedures:
            place = 0 if is_outermost else len(procedures) // 2 if self.is_too_large else len(procedures) - 1
            yield from self._with_answers(procedures[place])
            procedures, is_outermost = procedures[place + 1 :], False

    def places(self) -> Iterator[tuple[Moment, Action | Routine | None, Args]]:
        """Where to say that it happens, if no question shows it."""
        for entry in (x for x in self.calls[::-1] if x.action):
            yield entry.moment, entry.action, entry.args
        if self.before:
            yield self.before, None, ()
        yield from ((x.moment, None, ()) for x in self.running[::-1] if x.routine.sort == "phase")

    def _steps(self) -> tuple[list[Entry], list[Entry]]:
        """The innermost phases that may meet the change, and the procedures from the outside in."""
        met = (x for x in self.calls if not x.action and x.routine in self.meeting)
        steps = list({x.routine: x for x in met if not _offers(x.routine)}.values())
        phases = [x for x in steps if x.routine.sort == "phase"]
        deepest = sorted(phases, key=lambda x: -len(x.moment.stages))[:2]
        procedures = [x for x in steps if x.routine.sort != "phase"]
        return deepest, procedures

    def _with_answers(self, entry: Entry) -> Iterator[_Question]:
        subject = entry.action or entry.routine
        made = _answers([choice for choice in self.choices if choice.answered >= entry.answered])
        wanted = self._choice_of_one_version()
        self.is_too_large = False
        for answers in dict.fromkeys([(), *([(*made, wanted)] if wanted else []), tuple(made)]):
            if not self.is_too_large:
                yield _Question(entry.moment, subject, entry.args, answers)

    def _choice_of_one_version(self) -> str | None:
        old, new = (machine.request for machine in self.pair.machines)
        if not (isinstance(old, Decision) and isinstance(new, Decision) and old.sort == new.sort == "choice"):
            return None
        if names_of(old) != names_of(new):
            return None
        olds = self.matching.translate(old.options)
        differing = [x for x in (*olds, *new.options) if (x in olds) != (x in new.options)]
        value = next((x for x in differing if x is not PASS and x is not DONE), PASS)
        return None if value is PASS or old.group else f"{names_of(old)[0]}:{show(value)}"

    def _of_legality(self) -> Iterator[_Question]:
        """A whole action that one version allows where it has stopped, and that the other has not offered.

        The other may have gone on to a later offer, so only actions that may meet the change are tried.
        """
        translate, back = self.matching.translate, self.matching.translate_back
        old, new = self.pair.machines
        for machine, other, recorder, carry in (
            (old, new, self.recorder, translate),
            (new, old, self.new_recorder, back),
        ):
            request = machine.request
            if not isinstance(request, Decision) or request.sort == "choice":
                continue
            offered = other.request.options if isinstance(other.request, Decision) else ()
            is_offer_shared = isinstance(other.request, Decision) and other.request.side is carry(
                request.side
            )
            options = (x for x in request.options if not (is_offer_shared and carry(x) in offered))
            as_old = back if machine is new else lambda value: value
            actions = {x: as_old(request.action or x) for x in options if x is not PASS}
            likely = [x for x, action in actions.items() if action in self.in_doubt]
            for option in likely or [x for x, action in actions.items() if action in self.meeting]:
                search = Search(machine.position.afresh().cells, Mode.PLAIN, request.action or option)
                args = None
                with suppress(RulesError):
                    args = next(_completions(search, _begun(search, request, option)), None)
                if args:
                    moment, action = recorder.moment(machine.position, request.side), as_old(search.action)
                    self.is_too_large = False
                    yield _Question(moment, action, as_old(args))
                    if self.is_too_large and args[len(request.args) + 1 :]:  # Its first picks need no odds.
                        yield _Question(moment, action, as_old(args[: len(request.args) + 1]))
                    break


def _is_usual(machine: Machine, decision: Decision, value: Value) -> bool:
    with suppress(RulesError):
        return len(decision.options) == 1 or first_choice(machine.untraced(), decision) == [value]
    return False


def _offers(routine: Routine) -> bool:
    bodies = (node for x in reachable([routine]) if isinstance(x, Routine) for node in x.body)
    return any(isinstance(node, ir.Ask) and node.op is Op.OFFER for node in ir.walk(bodies))


def _answers(choices: list[_Choice]) -> list[str]:
    """Those that lead `ask` the same way. An answer that names its question serves every time. So if one
    question gets different answers, they are all given bare, in their order."""
    made: list[tuple[str, list[Value]]] = []
    for _, decision, value, _ in choices:
        if decision.group is None and len(decision.options) == 1:
            continue
        if not decision.group:
            made.append((names_of(decision)[0], []))
        if made and value is not PASS and value is not DONE:
            made[-1][1].append(value)
    texts = [(name, ",".join(map(show, values)) or "none") for name, values in made]
    unusual = {names_of(choice.decision)[0] for choice in choices if not choice.is_usual}
    named = dict.fromkeys((name, text) for name, text in texts if name in unusual)
    if len(named) > len(dict(list(named))):
        return [text for _, text in texts]
    return [f"{name}:{text}" for name, text in named]


def _begun(search: Search, decision: Decision, option: Value) -> Iterator[Args]:
    """The picks so far, with this option."""
    if not decision.action:
        yield (decision.side,)
    elif decision.group is None:
        yield (*decision.args, option)
    elif option is DONE:
        yield (*decision.args, decision.group)
    else:
        groups = search.groups(search.listed(decision.args), (*decision.group, option))
        yield from ((*decision.args, group) for group in islice(groups, _MOST_PICKS_TRIED))


def _completions(search: Search, beginnings: Iterator[Args]) -> Iterator[Args]:
    """The legal ways to finish them."""
    for args in filter(search.can_finish, beginnings):
        if len(args) > len(search.action.picks):
            yield args
            continue
        listed = search.listed(args)
        values = search.groups(listed, ()) if search.action.picks[len(args) - 1].is_group else listed
        yield from _completions(search, iter([(*args, x) for x in islice(values, _MOST_PICKS_TRIED)]))
