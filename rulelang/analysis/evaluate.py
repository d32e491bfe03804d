"""Works out one expression or procedure, and keeps its explanation."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import evolve, frozen

from rulelang.amend import Version
from rulelang.analysis.versions import build, build_abridged, other_variants
from rulelang.bots.built_in import BOTS, Bot, tactics_bot
from rulelang.check import Query, check_query
from rulelang.check.queries import set_up_of, statements_of
from rulelang.diagnostics import RulesError, error, listing, suggest
from rulelang.interpreter import Code, Decision, Draw, Finished, Machine, Roll, Tracer
from rulelang.interpreter.script import Queued, Script
from rulelang.play import chance
from rulelang.play.answers import Answers, Used
from rulelang.play.schedule import in_its_phase
from rulelang.play.starts import ROSTERS, Start, read_start
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.syntax import nodes as n
from rulelang.values import Value, show


@frozen
class Asked:
    """What a user asks of a book."""

    text: str
    # Statements to run first, and the title of an example whose set-up comes before those.
    given: str = ""
    example: str | None = None
    # For odds: the answers to decisions on the way, and the name of the bot that takes the rest.
    answers: tuple[str, ...] = ()
    choices: str | None = None
    # The position that the example and the statements start from.
    start: Start = ROSTERS

    def decisions(self) -> Answers:
        return Answers(self.answers, BOTS[self.choices] if self.choices else None)


@frozen
class Evaluation:
    # In printed form; the label, if the game ended.
    value: str
    tracer: Tracer
    # Says which dice or answers were given but not needed.
    left_over: RulesError | None


def prepare(version: Version, asked: Asked, may_roll_first: bool = False) -> tuple[Machine, Query]:
    """Gives a machine that is running the query's situation. With `may_roll_first`, a `given` that queues
    nothing is part of the question. Raises RulesError."""
    program = loaded(build_abridged(version) if asked.example is None else build(version))
    situation: n.Body = ()
    if asked.example is not None:
        program, example = _find_example(program, asked.example)
        situation = set_up_of(program, example)
    given, question = statements_of(asked.given, "--given"), statements_of(asked.text, "expression")
    if may_roll_first and not any(
        isinstance(node, n.Dice | n.Answer | n.Position) for s in given for node in n.walk(s)
    ):
        given, question = (), (given if asked.given else ()) + question
    query = check_query(program, question, situation + (given if asked.given else ()))
    opening = read_start(program, asked.start) if asked.start else None
    code = Code(program)
    position = in_its_phase(opening.position(code), opening.heading.stages) if opening else None
    return Machine(code, query.situation, position=position), query


def loaded(program: Program) -> Program:
    if not program.loads:
        raise RulesError(*(diagnostic for diagnostic in program.diagnostics if diagnostic.is_fatal))
    return program


def _find_example(program: Program, title: str) -> tuple[Program, n.Example]:
    """By its title or a unique part of it. One in a variant switches that variant on."""

    def examples(version: Program) -> list[n.Example]:
        return [node for node in version.book.declarations if isinstance(node, n.Example)]

    known = [(None, example) for example in examples(program)]
    others: list[tuple[str | None, n.Example]] = [*known]
    if not any(example.title == title for _, example in known):
        for name, other in other_variants(program):
            others += [(name, x) for x in examples(other) if x.origin.layer == f"variant {name}"]
    found = [pair for pair in others if pair[1].title == title][:1]
    found = found or [pair for pair in others if title.casefold() in pair[1].title.casefold()]
    if len(found) != 1:
        titles = [example.title for _, example in found or others]
        hint = suggest(title, titles) or f"There are: {listing((repr(x) for x in titles), most=6) or 'none'}."
        raise error(
            "usage", f'{"Several examples match" if found else "No example is called"} "{title}".', None, hint
        )
    variant, example = found[0]
    if variant is None:
        return program, example
    version = program.book.version
    program = loaded(build(evolve(version, variants=(*version.variants, variant))))
    return program, next(other for other in examples(program) if other.span == example.span)


def seeded_script(seed: int, bot: Bot) -> Script:
    used = 0

    def by_chance(machine: Machine) -> Value:
        nonlocal used
        request = machine.request
        assert isinstance(request, Roll | Draw)
        value = chance.outcome(seed, used, request)
        used += request.count if isinstance(request, Roll) else 1
        return value

    def by_choice(machine: Machine) -> Value:
        assert isinstance(machine.request, Decision)
        return chance.any_of(seed, machine.decisions, bot(machine, machine.request))

    return Script((), by_chance, by_choice, may_roll=True)


def answering_script(seed: int, answers: Answers) -> Script:
    used: Used = ()

    def bot(machine: Machine, decision: Decision) -> Sequence[Value]:
        nonlocal used
        options, used, _ = answers.take(machine, decision, used)
        return options

    script = seeded_script(seed, bot)
    script.asks_when_forced = bool(answers.answers)
    return script


def set_up(machine: Machine, script: Script) -> tuple[Value, ...]:
    """Run a machine that was made for a query's situation. Gives the question's arguments."""
    finished = script.run(machine)
    if finished.ending:
        message = f'The game ends ("{finished.ending.label}") while the situation is being set up.'
        raise error("run", message, None, "Make that statement part of the expression.")
    args: tuple[Value, ...] = finished.value
    return args


def value_of(query: Query, finished: Finished) -> Value:
    return None if query.question.type is t.NOTHING and not finished.ending else finished.value


def evaluate(version: Version, asked: Asked, dice: Sequence[int] = (), seed: int | None = None) -> Evaluation:
    """Dice come from `dice`, then from the seed; with dice and no seed, running out is an error.

    Decisions that the text does not `answer` are taken by the tactics bot. Raises RulesError.
    """
    machine, query = prepare(version, asked)
    script = seeded_script(1 if seed is None else seed, tactics_bot)
    args = set_up(machine, script)
    if asked.example and not asked.given:
        script.answers.clear()
    script.dice += map(Queued, dice)
    script.may_roll = seed is not None or not dice
    machine.trace(tracer := Tracer())
    machine.call(query.question, args)
    return Evaluation(show(value_of(query, script.run(machine))), tracer, script.left_over())
