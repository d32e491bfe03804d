"""Holds the compiled engine against the interpreter: over whole games, and from each stop to the next."""

from contextlib import contextmanager
from unittest import mock

from rulelang.bots.built_in import BOTS, random_bot
from rulelang.compiled.book import Book
from rulelang.compiled.games import CompiledGames
from rulelang.compiled.image import TooLarge, Word
from rulelang.compiled.module import GaveUp, Module
from rulelang.compiled.runtime.games import RANDOM, TACTICS, Setting
from rulelang.compiled.runtime.words import NONE
from rulelang.compiled.seats import seats_for
from rulelang.compiled.sources import REQUESTS, SORT_OF_REQUEST
from rulelang.compiled.stops import limits_record, stop_record
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Decision, Draw, Finished, Machine, Roll
from rulelang.interpreter.operations import ENDED
from rulelang.play.game import Game, first_machine, transcript_of
from rulelang.play.paired import PairedGame, shared_sites
from rulelang.program.declarations import HOLDS, PHASES


def random_games(start, **options):
    return CompiledGames(start, seats_for([random_bot] * len(start.code.sides)), **options)


class Twins:
    """Whole games of one book, on both engines."""

    def __init__(self, code, renames=()):
        self.code, (self.sites, _) = code, shared_sites(code.program, code.program, dict(renames))
        self.games = random_games(first_machine(code, None, checks_invariants=True), sites=self.sites)

    def compare(self, bot, seed, is_paired=False):
        """Gives what became of the game: "played", "broken", or "given up" though it was sound."""
        for side in range(len(self.code.sides)):
            self.games.seat(side, RANDOM if bot == "random" else TACTICS)
        self.games.module.set("is_paired", is_paired)
        found, code = self.games.transcribe(seed), self.code
        game = PairedGame(code, seed, self.sites, None, True) if is_paired else Game(code, seed, None, True)
        game.answers = []
        try:
            game.play(BOTS[bot])
        except RulesError as failure:
            assert not found, f"the compiled engine played on past: {failure}"
            return "broken"
        if not found:
            return "given up"
        expected = transcript_of(game.answers, game.machine.position, game.ending)
        assert found == ((game.machine.decisions, game.ending, ()), expected), f"seed {seed}, {bot}"
        return "played"


class Shadow:
    """While it is `following`, each run of a machine of this code is done again by the compiled engine."""

    def __init__(self, code):
        self.code, self.book = code, Book(code, code.program.routines, ("set_up", "step"))
        self.module = Module(self.book)
        self.steps = self.given_up = 0

    @contextmanager
    def following(self):
        run, end, ends = Machine._run, Machine._end, []

        def ending(machine, step):
            end(machine, step)
            ends.append((machine.position.copy(), Finished(None)))

        def running(machine, given):
            if machine.code is not self.code or given is ENDED:
                return run(machine, given)
            ends.clear()
            found = self.step(machine, given)
            try:
                request = run(machine, given)
            except RulesError as failure:
                # `step` cannot tell a game from a routine that may return. Whole games test that.
                assert ends or not found or "ran out" in str(failure), f"it played on past: {failure}"
                raise
            self.steps += 1
            self.given_up += not found
            if found:  # An example goes on after its game has ended, and a compiled game does not.
                self.compare(found, *(ends[0] if ends else (machine.position, request)), bool(ends))
            return request

        with mock.patch.object(Machine, "_run", running), mock.patch.object(Machine, "_end", ending):
            yield self

    def step(self, machine, given):
        try:
            stop = stop_record(self.book, machine.position, machine.frame, None)
            word = Word(self.book.parts.word(given))
            self.module.load(Setting(self.book.cells, stop, limits_record()))
            return [self.module.call("step", word)]
        except (GaveUp, TooLarge):
            return None

    def compare(self, found, position, request, has_ended):
        reader, stop = self.module.reader, self.module.get("stop")
        columns = zip(self.code.program.stores, reader.position().columns, position.columns, strict=True)
        for store, own, expected in columns:
            assert store.index in (PHASES, HOLDS) or own == expected, store.name
        if isinstance(request, Finished):
            assert stop == NONE
            assert has_ended or reader.value(found[0]) == request.value
            return
        assert REQUESTS[reader.field(stop, SORT_OF_REQUEST)] is type(request)
        fields = {
            Roll: ("count", "sides"),
            Draw: ("options",),
            Decision: ("side", "sort", "options", "group"),
        }
        for name in fields.get(type(request), ()):
            own = reader.value(reader.field(stop, name))
            if name == "options" and getattr(request, "sort", "") == "action":
                own = tuple(self.book.parts.meanings.get(option, option) for option in own)
            assert own == getattr(request, name), name
