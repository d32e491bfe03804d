"""Puts the answer of `ask` into words. `verdicts` lays those out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from attrs import Factory, define, frozen

from rulelang.analysis.asking import Reply
from rulelang.analysis.asking.chances import Chances, Reading
from rulelang.analysis.asking.legality import Objection
from rulelang.analysis.chart_use import ChartUse
from rulelang.analysis.odds.distribution import natural_order
from rulelang.citations import Mark, natural
from rulelang.diagnostics import listing
from rulelang.play.names import Names
from rulelang.play.refusals import reason_words
from rulelang.program import types as t
from rulelang.program.charts import Key
from rulelang.report.effects import Effects
from rulelang.report.game_report import GameReport
from rulelang.report.odds import percent
from rulelang.spelling import capital
from rulelang.values import Value, show

_ORDINALS = ("first", "second", "third", "fourth")
_MOST_CHOICES = 6
# For a chart of target numbers.
_NEEDED = {
    ">=": "the roll must be {} or more",
    "<=": "the roll must be {} or less",
    ">": "the roll must be over {}",
    "<": "the roll must be under {}",
}


@frozen
class Reason:
    rule: str | None
    text: str


@frozen
class Option:
    # What to type.
    value: str
    text: str


@frozen
class Result:
    # In its printed form.
    value: str
    text: str
    probability: Fraction


@frozen
class ChartOdds:
    table: str
    # Its printed title, with its column and which roll this is.
    text: str
    # The printed key of the column or row that the dice are read in, if that is certain.
    column: str | None
    # The chance that it is read at all. The outcomes are for when it is.
    reached: Fraction
    outcomes: list[Result]


@frozen
class Outcome:
    effects: tuple[str, ...]
    probability: Fraction

    @property
    def text(self) -> str:
        return ". ".join(self.effects or ["Nothing changes"]) + "."


@frozen
class Assumed:
    side: str
    # What `--answer` calls it.
    question: str
    text: str


@define
class Verdict:
    """The answer to a question about an action."""

    # The action and its picks in print; empty if none was given.
    action: str
    side: str | None
    # None if that is hidden.
    legal: bool | None
    reasons: list[Reason] = Factory(list)
    # What may be done, or what may be picked next, and a heading for that.
    options: list[Option] = Factory(list)
    options_heading: str = ""
    explanation: list[str] = Factory(list)
    charts: list[ChartOdds] = Factory(list)
    outcomes: list[Outcome] = Factory(list)
    assumed: list[Assumed] = Factory(list)
    # None if the odds are exact.
    samples: int | None = None
    notes: list[str] = Factory(list)
    marks: list[Mark] = Factory(list)

    @property
    def estimate(self) -> bool:
        return self.samples is not None


def compared(old: Reply, new: Reply) -> tuple[Verdict, Verdict]:
    """A piece's name may show its strength. So that the two can be matched, both use the old names."""
    return in_words(old), in_words(new, old.scene.names())


def in_words(reply: Reply, other: Names | None = None) -> Verdict:
    """Of an action, or of a step of the game that has been asked about as if it were one."""
    scene, names = reply.scene, reply.scene.names(other=other)
    if reply.chances and reply.action not in scene.program.actions:
        verdict = Verdict("", None, True)
        _add_chances(verdict, reply, reply.chances, other)
        return verdict
    notes = [
        f"This book lacks what line {x.line} of the position names: {x.source.line(x.line).strip()}"
        for x in scene.layout.left_out
    ]
    if not (action := reply.action):
        side = scene.layout.side
        verdict = Verdict("", side.name if side else None, reply.is_legal, notes=notes)
        verdict.options = list(_open_actions(reply, names))
        verdict.options_heading = "These may be done:" if reply.open else "No action is legal here."
        return verdict
    actor, *picks = reply.args
    title = f"{names.printed(actor)}: {names.printed(action)}" + (
        f", {'; '.join(map(names.printed, picks))}" if picks else ""
    )
    verdict = Verdict(capital(title), actor.name, reply.is_legal, notes=notes)
    verdict.reasons = list(dict.fromkeys(_reason(names, objection) for objection in reply.objections))
    if reply.chances:
        _add_chances(verdict, reply, reply.chances, other)
    elif not (reply.objections or reply.is_whole):
        wanted = names.words.name(f"{action}.{action.picks[len(picks)].name}")
        group = ", one or more with commas between" if action.picks[len(picks)].is_group else ""
        verdict.options = [Option(names.id(x), names.printed(x)) for x in reply.options or ()]
        verdict.options_heading = f'Next, choose "{wanted}"{group}' + (
            ":" if reply.options else ". What it can be is hidden."
        )
    return verdict


def _open_actions(reply: Reply, names: Names) -> Iterator[Option]:
    words = names.words
    for side, action, is_sure in reply.open:
        picks = ", ".join(words.name(f"{action}.{pick.name}") for pick in action.picks)
        remarks = [] if reply.scene.phase else [listing((words.name(x.name) for x in action.phases), "or")]
        remarks += [f"rule {action.routine.origin.number}"] if action.routine.origin.rule else []
        remarks += [] if is_sure else ["unless something hidden stops it"]
        text = f"{names.printed(side)}: {names.printed(action)}" + (f" [{picks}]" if picks else "")
        yield Option(action.name, capital(text) + (f" ({'; '.join(remarks)})" if remarks else ""))


def _reason(names: Names, objection: Objection) -> Reason:
    clause, subject, choices = objection
    rule, text = clause.origin.number if clause.origin.rule else None, reason_words(names.words, clause)
    if choices is not None and not subject:
        wanted = names.words.name(f"{clause.host}.{clause.name}")
        return Reason(
            rule, f'There is nothing to choose for "{wanted}"' + (f" (rule {rule})." if rule else ".")
        )
    text = capital(f"{names.printed(subject[0])}: {text}." if subject else f"{text}.")
    if choices is not None:
        listed = listing(map(names.printed, choices), most=_MOST_CHOICES)
        text += (
            f" {'Those are' if choices[1:] else 'There is only'} {listed}." if choices else " There are none."
        )
    return Reason(rule, text)


def _add_chances(verdict: Verdict, reply: Reply, chances: Chances, other: Names | None) -> None:
    scene, words = reply.scene, reply.scene.program.words
    assert reply.action and reply.working
    verdict.explanation = list(_explanation(reply))
    verdict.charts = [_chart(reply, reading, chances.readings) for reading in chances.readings]
    effects = Effects(scene, scene.position_for(reply.action), other)
    shares: dict[tuple[str, ...], Fraction] = defaultdict(Fraction)
    for end in chances.ends:
        shares[tuple(effects.of(end))] += end.share
    verdict.outcomes = [
        Outcome(lines, shares[lines])
        for lines in sorted(shares, key=lambda x: (-shares[x], natural(" ".join(x))))
    ]
    for (side, question, prompt), answers in chances.assumed.items():
        chosen = capital("; or ".join(answers[:_MOST_CHOICES]))
        text = " ".join(filter(None, [f"{capital(words.value(side))}:", prompt, chosen]))
        verdict.assumed.append(
            Assumed(side.name, question, text + ("; and so on." if answers[_MOST_CHOICES:] else "."))
        )
    if scene.has_blind_trigger:
        verdict.notes.append("Some rules watch what is hidden. What they would do is left out.")
    verdict.samples, verdict.marks = (
        chances.samples,
        list(dict.fromkeys([*chances.marks, *reply.working.marks])),
    )


def _explanation(reply: Reply) -> Iterator[str]:
    working = reply.working
    assert working
    yield from GameReport(reply.scene.program).lines(working.common)
    for dice, events in (("lowest", working.lowest), ("highest", working.highest)):
        if lines := list(GameReport(reply.scene.program).lines(events)):
            yield from (f"With the {dice} dice:", *lines)


def _column_odds(reply: Reply, reading: Reading) -> dict[Key, Fraction]:
    """Of the keys on the axis that the dice are not read on. A chart with one axis has none."""
    chart, shares = reading.chart, defaultdict[Key, Fraction](Fraction)
    use = reply.scene.charts[chart]
    if len(chart.axes) == 2 or use.test:
        for cell, share in reading.cells:
            shares[chart.keys_of(cell)[_column_axis(use)][1]] += share
    return shares


def _column_axis(use: ChartUse) -> int:
    return 0 if use.axis == 1 or (use.chart.is_inverted and not use.throw) else -1


def _chart(reply: Reply, reading: Reading, every: list[Reading]) -> ChartOdds:
    chart, names = reading.chart, reply.scene.names()
    words, reached = names.words, sum((share for _, share in reading.cells), Fraction())
    keys, parts = _column_odds(reply, reading), [words.title(chart.name)]
    if keys:
        chances = [f" ({percent(share / reached)})" if len(keys) > 1 else "" for share in keys.values()]
        either = listing((words.key(key) + x for key, x in zip(keys, chances, strict=True)), "or")
        parts.append(words.on_axis(chart, chart.axes[_column_axis(reply.scene.charts[chart])], either))
    if any(other.chart is chart and other is not reading for other in every):
        parts.append(f"{_ORDINALS[reading.number - 1]} roll")
    shares: dict[Value, Fraction] = defaultdict(Fraction)
    for cell, share in reading.cells:
        shares[cell.value] += share / reached
    printed = words.result if isinstance(chart.type, t.Variants | t.Enum) else names.printed
    test = reply.scene.charts[chart].test
    wording = _NEEDED[test.sign] if test else "{}"
    outcomes = [
        Result(show(x), wording.format(printed(x)), shares[x]) for x in sorted(shares, key=natural_order)
    ]
    return ChartOdds(
        chart.name, ", ".join(parts), next(iter(keys)).text if len(keys) == 1 else None, reached, outcomes
    )
