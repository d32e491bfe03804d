"""Whole games between bots, on the compiled engine."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rulelang.citations import Origin
from rulelang.compiled.book import Book
from rulelang.compiled.image import Word
from rulelang.compiled.module import GaveUp, Module
from rulelang.compiled.parts import is_truth
from rulelang.compiled.runtime.games import Setting
from rulelang.compiled.seats import Seats
from rulelang.compiled.stops import limits_record, stop_record
from rulelang.interpreter import Ending, Finished, Machine, Tracer
from rulelang.interpreter.memory import Mode
from rulelang.play.game import Transcript, transcript_of
from rulelang.play.habits import Habits
from rulelang.play.paired import Sites
from rulelang.program.declarations import Routine, Store
from rulelang.program.types import Kind
from rulelang.values import Items, Value

# Of games in one call of the module.
_LARGEST_BATCH = 1_000
_ADDRESS = 0xFFFF_FFFF


class Outcome(NamedTuple):
    decisions: int
    ending: Ending
    measures: Items


class CompiledGames:
    """Raises TooLarge, or RulesError."""

    def __init__(
        self,
        start: Machine,
        seats: Seats,
        measures: Sequence[Routine] = (),
        sites: Sites | None = None,
        mode: Mode = Mode.PLAIN,
    ) -> None:
        """Every game goes on from `start`, which is waiting for its first die or decision."""
        routines = [start.routine, *measures]
        self.book = book = Book(start.code, routines, ("set_up", "play"), sites, mode, seats.terms)
        self._truths = [is_truth(measure.type) for measure in measures]
        self._width = 3 + len(measures)
        self._results_at = book.parts.reserve(_LARGEST_BATCH * self._width)
        request = None if isinstance(start.request, Finished) else start.request
        stop = stop_record(book, start.position, start.frame, request, start.decisions, start.fuel_used)
        blocks = [book.first_block(measure) for measure in measures]
        self.module = Module(book)
        self._bots = Word(book.parts.word(seats.bots))
        self._weights = [Word(book.parts.word(weights)) for weights in seats.weights]
        self.module.load(
            Setting(
                cells=book.cells,
                start=stop,
                limits=limits_record(),
                bots=self._bots,
                weights=self._weights,
                is_paired=bool(sites),
                measures=blocks,
                results_at=self._results_at,
                offers_at=book.parts.habits_at + 8 * len(start.code.program.actions),
            )
        )

    def seat(self, side: int, bot: int, weights: bytes = b"") -> None:
        """For the games that follow. The weights are as many as before, as whole numbers of 64 bits."""
        self.module.write((self._bots & _ADDRESS) + 8 * side, bot.to_bytes(8, "little"))
        if weights:
            self.module.write(self._weights[side] & _ADDRESS, weights)

    def end_games_at(self, decisions: int) -> None:
        """It gives up on any that is longer."""
        address = self.module.get("limits") + self.book.parts.sources.offsets["decisions"]
        self.module.write(address, decisions.to_bytes(8, "little"))

    def play(self, seeds: range) -> Iterator[Outcome | None]:
        """None for each game that it gives up on."""
        while seeds:
            outcomes: list[Outcome | None]
            try:
                self.module.call("play", seeds.start, min(len(seeds), _LARGEST_BATCH))
                outcomes = [*self._outcomes()]
            except GaveUp:
                outcomes = [*self._outcomes(), None]
                self.module.start_afresh()
            seeds = seeds[len(outcomes) :]
            yield from outcomes

    def _outcomes(self) -> Iterator[Outcome]:
        reader, width = self.module.reader, self._width
        words = reader.words(self._results_at, self.module.get("finished") * width)
        endings: dict[tuple[int, ...], Ending] = {}
        for start in range(0, len(words), width):
            if (key := words[start + 1 : start + 3]) not in endings:
                endings[key] = Ending(*map(reader.value, key))
            measures: Value = (
                map(reader.value, words[start + 3 : start + width], self._truths) if width > 3 else ()
            )
            yield Outcome(words[start], endings[key], tuple(measures))

    def transcribe(self, seed: int) -> tuple[Outcome, Transcript] | None:
        self.module.set("keeps_answers", True)
        (outcome,) = self.play(range(seed, seed + 1))
        self.module.set("keeps_answers", False)
        if outcome is None:
            return None
        reader = self.module.reader
        return outcome, transcript_of(
            reader.items(self.module.get("answers")), reader.position(), outcome.ending
        )

    def watch(self, seed: int) -> tuple[Outcome, Habits] | None:
        """Plays a game as if there had been no other, so that `tell` tells of this one alone."""
        parts, module = self.book.parts, self.module
        actions, sides = [x.name for x in parts.program.actions], [*parts.program.sides.members]
        for address in parts.notes.values():
            module.write(address, bytes(8))
        module.write(parts.habits_at, bytes(8 * (count := len(actions) + 2 * len(sides))))
        module.set("counts_habits", True)
        module.start_afresh()
        (outcome,) = self.play(range(seed, seed + 1))
        counts = module.reader.words(parts.habits_at, count)
        lists = (actions, counts), (sides, counts[len(actions) :: 2]), (sides, counts[len(actions) + 1 :: 2])
        return outcome and (outcome, Habits(*(+Counter(dict(zip(*x, strict=False))) for x in lists)))

    def tell(self, tracer: Tracer) -> None:
        """Of all that has run in the games so far, if they were traced. The tracer must be attached."""
        for subject, address in self.book.parts.notes.items():
            if not self.module.reader.words(address, 1)[0]:
                continue
            if isinstance(subject, Store):
                tracer.use_store(subject)
            elif isinstance(subject, Kind):
                tracer.use_links(subject, None)
            else:
                assert isinstance(subject, Origin)
                tracer.ran(subject)
