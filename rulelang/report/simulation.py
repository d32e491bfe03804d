"""What `simulate` found, as text and JSON."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from rulelang.analysis.histogram import MOST_VALUES, Histogram
from rulelang.analysis.intervals import Interval, wilson
from rulelang.analysis.simulate import Simulation, Summary
from rulelang.citations import Mark
from rulelang.diagnostics import listing, plural
from rulelang.report.log import reliance, reliance_json
from rulelang.report.shell import command
from rulelang.report.text import columns
from rulelang.values import Number

_MOST_BROKEN = 10
_MOST_BARS = 25
_BAR = 30


def _ranked(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))


def interval_json(interval: Interval | None) -> list[str] | None:
    return _ends(interval, 4, "") if interval else None


def _ends(interval: Interval, places: int, grouping: str) -> list[str]:
    """With more places if that is what it takes to keep them apart."""
    low, high = interval
    if high > low:
        places = max(places, math.ceil(-math.log10(high - low)))
    return [f"{end:z{grouping}.{places}f}" for end in interval]


def marks_of(simulation: Simulation) -> list[Mark]:
    return [mark for program in simulation.study.programs for mark in program.marks]


def run_json(simulation: Simulation) -> dict[str, Any]:
    """What any study says of itself."""
    return {
        "games": simulation.games,
        "games_asked": len(simulation.seeds),
        "stopped": simulation.stop and str(simulation.stop),
        "seed": simulation.seeds.start,
        "bot": str(simulation.study.plan.bot),
        "engine": simulation.study.engine.value,
        "fell_back": sum(summary.fell_back for summary in simulation.summaries),
        **reliance_json(marks_of(simulation)),
    }


def errors_json(summary: Summary) -> dict[str, str]:
    return {str(seed): message for seed, message in summary.errors.items()}


def simulation_json(simulation: Simulation) -> dict[str, Any]:
    (summary,) = simulation.summaries
    finished = summary.results.total()

    def intervals(counts: Counter[str]) -> dict[str, list[str] | None]:
        return {name: interval_json(wilson(count, finished)) for name, count in _ranked(counts)}

    return {
        "games": summary.games,
        "results": dict(_ranked(summary.results)),
        "broken": summary.broken,
        "decisions": summary.decisions,
        "winners": dict(_ranked(summary.winners)),
        "intervals": intervals(summary.results),
        "winner_intervals": intervals(summary.winners),
        "length": _histogram_json(summary.lengths),
        "measures": [
            {"expression": text, **_histogram_json(histogram), "failed": finished - _counted(histogram)}
            for text, histogram in zip(simulation.study.plan.measures, summary.measures, strict=True)
        ],
        "errors": errors_json(summary),
        **run_json(simulation),
    }


def _counted(histogram: Histogram) -> int:
    return histogram.count + histogram.words.total() + histogram.others


def _decimal(number: Number) -> str:
    """For the edge of a band, which has a short one."""
    return str(number) if number.denominator == 1 else str(Decimal(number.numerator) / number.denominator)


def _bars(histogram: Histogram, most: int) -> tuple[list[tuple[str, int]], int]:
    """The numbers in order and the other values by rank; and how many games are in none of those."""
    width, counts = histogram.bands(most)

    def band(start: Number) -> str:
        if not width or (width == 1 and histogram.is_whole):
            return str(start)
        if histogram.is_whole:
            return f"{start}..{start + width - 1}"
        return f"{_decimal(start)} to under {_decimal(start + width)}"

    step = width or int(histogram.is_whole and histogram.most - histogram.least < min(most, _MOST_BARS))
    starts = sorted(counts)
    if starts and step:  # A gap is part of the shape.
        starts = [starts[0] + index * step for index in range((starts[-1] - starts[0]) // step + 1)]
    words = _ranked(histogram.words)
    rest = histogram.others + sum(count for _, count in words[most:])
    return [(band(start), counts[start]) for start in starts] + words[:most], rest


def _histogram_json(histogram: Histogram) -> dict[str, Any]:
    bars, rest = _bars(histogram, MOST_VALUES)
    has_numbers = histogram.count > 0
    return {
        "mean": f"{histogram.mean:z.4f}" if has_numbers else None,
        "interval": interval_json(histogram.interval),
        "least": str(histogram.least) if has_numbers else None,
        "most": str(histogram.most) if has_numbers else None,
        "histogram": [{"value": value, "count": count} for value, count in bars if count],
        "others": rest,
    }


def _spread(histogram: Histogram) -> str:
    extent = histogram.most - histogram.least
    places = 1 if extent >= 50 else 2 if extent >= 1 or not extent else 4
    ends = " to ".join(_ends(histogram.interval, places, ",")) if histogram.interval else ""
    if not extent:
        return f"{histogram.least} in all these games" + (
            f" (95% interval of the mean {ends})" if ends else ""
        )
    text = f"mean {histogram.mean:z,.{places}f}" + (f" (95% interval {ends})" if ends else "")
    return f"{text}, from {histogram.least} to {histogram.most}"


def _histogram_text(title: str, histogram: Histogram, finished: int) -> Iterator[str]:
    bars, rest = _bars(histogram, _MOST_BARS)
    extras = (("(others)", rest), ("(an error)", finished - _counted(histogram)))
    bars += [bar for bar in extras if bar[1]]
    only = "" if histogram.count == finished else "where it is a number, "
    yield f"{title}: {only}{_spread(histogram)}." if histogram.count else f"{title}:"
    highest = max(count for _, count in bars)
    digits = len(str(highest))
    yield from columns(
        [
            [value, f"{count:{digits}}", f"{count / finished:6.1%}", "#" * round(_BAR * count / highest)]
            for value, count in bars
        ],
        indent="  ",
    )


def stop_text(simulation: Simulation) -> Iterator[str]:
    if simulation.stop:
        yield f"Stopped early. These are the first {simulation.games:,} of {len(simulation.seeds):,}."


def slowness_text(simulation: Simulation) -> Iterator[str]:
    if slow := sum(summary.slow for summary in simulation.summaries):
        yield f"The slower interpreter played {plural(slow, 'game')}, with large numbers or near a limit."


def watch_command(simulation: Simulation, index: int, seed: int) -> str:
    """The command that repeats a game of one of the study's versions."""
    plan = simulation.study.plan
    labels = [version.label for version in plan.versions]
    paired = ["--paired-with", labels[1 - index]] if labels[1:] else []
    bots = (word for name in plan.bot.words for word in ("--bot", name))
    return command("play", labels[index], *paired, *bots, "--invariants", "--seed", str(seed))


def broken_text(simulation: Simulation, index: int, whose: str = "") -> Iterator[str]:
    summary = simulation.summaries[index]
    if summary.broken:
        yield from ("", f"{plural(len(summary.broken), 'game')}{whose} broke:")
        yield from (f"  seed {seed}: {why}" for seed, why in list(summary.errors.items())[:_MOST_BROKEN])
        if not simulation.study.plan.new_bot:  # A retrained bot is in no file.
            yield f"To watch one: {watch_command(simulation, index, summary.broken[0])}"


def marks_text(marks: list[Mark], verb: str) -> Iterator[str]:
    """Stand-ins by name. A large book has too many rulings and doubtful cells for that."""
    standins = [mark for mark in marks if mark.sort == "standin"]
    also = "They also rest on" if standins else verb
    yield from reliance(standins, verb)
    others = Counter[str](sort for sort, _ in {(mark.sort, mark.name) for mark in marks})
    nouns = {"ruling": "ruling", "doubtful": "doubtful cell"}
    if counts := [plural(others[sort], noun) for sort, noun in nouns.items() if others[sort]]:
        yield f"{also} {listing(counts)}."


def simulation_text(simulation: Simulation) -> Iterator[str]:
    (summary,), plan = simulation.summaries, simulation.study.plan
    finished = summary.results.total()
    games, decisions = plural(summary.games, "game"), plural(summary.decisions, "decision")
    yield f"{games} with {plan.bot.phrase}, {decisions}."
    yield from (*stop_text(simulation), *slowness_text(simulation))
    if finished:
        for title, tally in (("Result", summary.results), ("Winner", summary.winners)):
            rows = [
                [name, str(n), f"{n / finished:.1%}", "{:.1%} to {:.1%}".format(*wilson(n, finished))]
                for name, n in _ranked(tally)
            ]
            yield from ("", *columns([[title, "Games", "Share", "95% interval"], *rows]))
        yield from ("", f"Decisions in a game: {_spread(summary.lengths)}.")
        for text, histogram in zip(plan.measures, summary.measures, strict=True):
            yield from ("", *_histogram_text(text, histogram, finished))
    if game := summary.unmeasured:
        yield from ("", f"A measure first failed with seed {game.seed}: {game.failure}")
    yield from broken_text(simulation, 0)
    if marks := list(marks_text(marks_of(simulation), "These figures rest on")):
        yield from ("", *marks)
