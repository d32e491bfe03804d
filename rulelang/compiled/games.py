"""Whole games between bots, on the compiled engine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rulelang.citations import Origin
from rulelang.compiled.book import Book
from rulelang.compiled.module import GaveUp, Module
from rulelang.compiled.parts import is_truth
from rulelang.compiled.runtime.games import RANDOM, TACTICS, Setting
from rulelang.compiled.stops import limits_record, stop_record
from rulelang.interpreter import Ending, Finished, Machine, Tracer
from rulelang.interpreter.memory import Mode
from rulelang.play.game import Transcript, transcript_of
from rulelang.play.paired import Sites
from rulelang.program.declarations import Routine, Store
from rulelang.program.types import Kind
from rulelang.values import Items, Value

BOT_NUMBERS = {"random": RANDOM, "tactics": TACTICS}
# Of games in one call of the module.
_LARGEST_BATCH = 1_000


class Outcome(NamedTuple):
    decisions: int
    ending: Ending
    measures: Items


class CompiledGames:
    """Raises TooLarge, or RulesError."""

    def __init__(
        self,
        start: Machine,
        bot: str,
        measures: Sequence[Routine] = (),
        sites: Sites | None = None,
        mode: Mode = Mode.PLAIN,
    ) -> None:
        """Every game goes on from `start`, which is waiting for its first die or decision."""
        self.book = book = Book(start.code, [start.routine, *measures], ("set_up", "play"), sites, mode)
        self._truths = [is_truth(measure.type) for measure in measures]
        self._width = 3 + len(measures)
        self._results_at = book.parts.reserve(_LARGEST_BATCH * self._width)
        request = None if isinstance(start.request, Finished) else start.request
        stop = stop_record(book, start.position, start.frame, request, start.decisions, start.fuel_used)
        blocks = [book.first_block(measure) for measure in measures]
        self.module = Module(book)
        self.module.load(
            Setting(
                book.cells, stop, limits_record(), BOT_NUMBERS[bot], bool(sites), blocks, self._results_at
            )
        )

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
