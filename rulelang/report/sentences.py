"""A sentence for each thing that can happen in a game, in the book's words where it has them.

Each is for one reader. It rests only on what that reader is told, never on a value that is masked.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from rulelang.analysis.chart_use import ChartUse, chart_uses, is_rolled
from rulelang.diagnostics import listing
from rulelang.interpreter import PASS
from rulelang.interpreter.trace import events as e
from rulelang.interpreter.trace.events import Shown
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.charts import Axis, Chart
from rulelang.program.declarations import Question
from rulelang.program.words import HIDDEN, SILENT, Words, filled
from rulelang.spelling import capital, number_words
from rulelang.values import Member, Thing, Value, show

_EFFECTS = {
    "*": "times {}",
    "/down": "divided by {}, rounded down",
    "/up": "divided by {}, rounded up",
    "=": "becomes {}",
    "least": "at least {}",
    "most": "at most {}",
}
_SHORTER = {"times 2": "doubled", "times 3": "tripled", "times 0.5": "halved", "divided by 2": "halved"}


def signed_words(number: int | Fraction) -> str:
    return ("+" if number > 0 else "") + number_words(number)


def effect_words(operator: str, amount: str) -> str:
    """What a clause does that neither adds nor takes away."""
    effect, comma, rounding = _EFFECTS[operator].format(amount).partition(", ")
    return _SHORTER.get(effect, effect) + comma + rounding


class Sentences:
    """Each method gives "" for what the report leaves out."""

    def __init__(self, program: Program, side: Member | None, words: Words | None = None) -> None:
        self.program, self.words, self.side = program, words or program.words, side

    def told(self, value: Shown | None) -> str:
        text = value.to(self.side) if value else None
        return HIDDEN if text is None else text

    def sees(self, value: Shown) -> bool:
        return value.to(self.side) is not None

    def _own(self, paths: Sequence[str], blanks: dict[str, str]) -> str | None:
        """The book's own line, from the first of these that has one."""
        template = next((x for path in paths if (x := self.words[path].log)), None)
        return template and ("" if template == SILENT else filled(template, blanks))

    def _arguments(self, call: e.Began | None) -> dict[str, str]:
        params = call.routine.params if call else ()
        return {x.name: self.told(value) for x, value in zip(params, call.args if call else (), strict=False)}

    def text(self, pieces: Sequence[Shown]) -> str:
        values = [piece.value if self.sees(piece) else None for piece in pieces]
        return self.words.sentence(values, [self.told(piece) for piece in pieces])

    def beginning(self, event: e.Began) -> str:
        routine, arguments = event.routine, self._arguments(event)
        if (own := self._own([routine.name], arguments)) is not None:
            return own
        if routine.sort == "action":
            actor, *picks = arguments.items()
            told = (f"{self.words.name(f'{routine.name}.{name}')} {text}" for name, text in picks)
            return "; ".join([f"{actor[1]}: {self.words.name(routine.name)}", *told])
        if routine.sort == "phase" and routine is not self.program.game:
            return (
                self.words.title(routine.name) + (": " if arguments else "") + ", ".join(arguments.values())
            )
        return self.words[routine.name].name

    # Dice and decisions. `call` is the routine that they are in.

    def _answer(
        self, question: Question, sort: str, call: e.Began | None, value: Value = (), **blanks: str
    ) -> str | None:
        arguments = self._arguments(call if call and call.routine.name == question.asker else None)
        paths = (f"{question.asker}.{part}" for part in (*reversed(question.steps), sort))
        endings = [f" = {'none' if value in ((), PASS) else show(value)}", ""] if sort == "choice" else [""]
        return self._own([path + ending for path in paths for ending in endings], arguments | blanks)

    def roll(self, event: e.Rolled, call: e.Began | None, subject: Shown | None, purpose: str) -> str:
        result, is_pool = self.told(event.result), isinstance(event.result.value, tuple)
        if event.count > 1 and not is_pool:
            result += f" ({' + '.join(map(str, event.faces))})"
        if (
            own := self._answer(event.question, "roll", call, it=result, subject=self.told(subject))
        ) is not None:
            return own
        dice = f"{event.count if event.count > 1 else ''}d{event.sides}"
        what = "Die roll" if dice == "d6" else f"Roll of {dice}"
        if is_pool and len(event.result.value) > 1:
            what = f"{len(event.result.value)} {'die rolls' if dice == 'd6' else f'rolls of {dice}'}"
        whose = f" for {self.told(subject)}" if subject else ""
        return f"{what}{whose}{f' ({purpose})' if purpose else ''}: {result}"

    def draw(self, event: e.Drew, call: e.Began | None) -> str:
        drawn = self.told(event.result)
        own = self._answer(event.question, "draw", call, it=drawn)
        return f"Drawn at random: {drawn}" if own is None else own

    def own_choice(self, event: e.Chose, call: e.Began | None) -> str | None:
        """The book's line for it, if it has one. Its subject is the first thing that the prompt names."""
        subject = next((piece for piece in event.prompt if isinstance(piece.value, Thing)), None)
        blanks = {
            "it": self._chosen(event),
            "actor": self.words.value(event.side),
            "subject": self.told(subject),
        }
        return self._answer(event.question, "choice", call, event.answer.value, **blanks)

    def _chosen(self, event: e.Chose) -> str:
        return "none" if event.answer.value is PASS else self.told(event.answer)

    def choice(self, event: e.Chose) -> str:
        actor, answer = self.words.value(event.side), self._chosen(event)
        if event.was_forced and self.side in (None, event.side):
            return ""
        prompt = self.text(event.prompt).rstrip()
        return f"{actor}: {prompt} " + (capital(answer) if prompt.endswith("?") else f"Chosen: {answer}")

    # Changes

    def change_path(self, event: e.Changed) -> str:
        """That of the row which words it: for its new value, for the way that it goes, or for any change."""
        path, new = event.store.path, event.new
        endings = []
        if self.sees(new) and isinstance(new.value, Thing | Member | int | None):
            endings.append(f"= {show(new.value)}")
        if way := self._way(event):
            endings.append(way)
        paths = (f"{path} {ending}" for ending in endings)
        return next((x for x in paths if self.words[x].log), path)

    def _way(self, event: e.Changed) -> str:
        old, new = event.old.value, event.new.value
        if not (self.sees(event.old) and self.sees(event.new)):
            return ""
        if event.gained and event.lost:
            is_one_way = bool(event.gained.value) != bool(event.lost.value)
            return "" if not is_one_way else "rises" if event.gained.value else "falls"
        is_number = all(type(x) in (int, Fraction) for x in (old, new))
        return "" if not is_number or old == new else "rises" if new > old else "falls"

    def can_join(self, first: e.Changed, then: e.Changed) -> bool:
        """Whether two changes in a row read as one: the steps of a move, or a count that keeps going."""
        if first.store is not then.store or first.key.value != then.key.value or first.during or then.during:
            return False
        if self.change_path(first) != self.change_path(then):
            return False
        if isinstance(first.store.type, t.Whereabouts) or first.store.name == "at":
            return self.sees(first.old) and None not in (first.old.value, first.new.value, then.new.value)
        is_a_count = not first.gained and first.origin.rule is then.origin.rule
        return is_a_count and self._way(first) == self._way(then) != ""

    def change(self, run: Sequence[e.Changed]) -> str:
        """Of one cell, over one or more changes."""
        first, last = run[0], run[-1]
        store, way, old, new = first.store, self._way(last), self.told(first.old), self.told(last.new)
        change = HIDDEN
        if way and last.gained:
            change = self.told(last.gained if way == "rises" else last.lost)
        elif way:
            change = number_words(abs(last.new.value - first.old.value))
        it = self.told(first.key) if store.kind or store.keys else ""
        blanks = dict(zip(store.key_names, map(self.told, first.keys), strict=False))
        own = self._own(
            [self.change_path(last)], blanks | {"it": it, "old": old, "new": new, "change": change}
        )
        if own is not None:
            return own
        text = self._usual_change(run, it, way, change)
        if not (text and last.during):
            return text
        which, phase = last.during
        return f"{text}, for {'this' if which == 'this' else 'the next'} {self.words.name(phase.name)}"

    def _usual_change(self, run: Sequence[e.Changed], it: str, way: str, change: str) -> str:
        first, last = run[0], run[-1]
        store, name = first.store, self.words.name(first.store.path)
        old, new = self.told(first.old), self.told(last.new)
        if store.kind and store.name == "at" and isinstance(t.required(store.type or t.UNKNOWN), t.Kind):
            return self._move(run, it)
        if store.type is t.BOOL and any(store in routine.resets for routine in self.program.routines):
            return ""  # It only notes what has been done in this phase.
        if store.path == "turn" and way == "rises":
            return f"{name} {new}"
        if store.kind and store.type is t.BOOL and self.sees(last.new):
            return f"{it}: {name if last.new.value else f'no longer {name}'}"
        label = f"{it}, {name}" if store.kind else f"{name} ({it})" if it else name
        if way and last.gained:
            return f"{label}: {change} {'added' if way == 'rises' else 'taken out'}"
        if way:
            return f"{label}: {new}, {'up' if way == 'rises' else 'down'} from {old}"
        return f"{label}: {new}" + (
            "" if old in ("none", HIDDEN, new) or store.type is t.BOOL else f", was {old}"
        )

    def _move(self, run: Sequence[e.Changed], it: str) -> str:
        first, last = run[0], run[-1]
        old, new = self.told(first.old), self.told(last.new)
        if last.new.value is None:
            return f"{it} leaves the map"
        if old in ("none", HIDDEN, new) and len(run) == 1:
            return f"{it} is {'placed' if old == 'none' else 'now'} in {new}"
        by = listing((self.told(step.new) for step in run[:-1]), most=len(run))
        return f"{it} moves{'' if old in it else f' from {old}'} to {new}" + (
            f", by way of {by}" if by else ""
        )

    def creation(self, event: e.Created) -> str:
        it = self.told(event.thing)
        own = self._own([f"{event.thing.value.kind}.new"], {"it": it})
        return f"{it} enters play" if own is None else own

    def deletion(self, thing: Shown) -> str:
        it = self.told(thing)
        own = self._own([f"{thing.value.kind}.delete"], {"it": it})
        return f"{it} is removed from play" if own is None else own

    # Charts and totals

    @cached_property
    def _uses(self) -> dict[Chart, ChartUse]:
        return chart_uses(self.program)

    def _is_told(self, chart: Chart) -> bool:
        return is_rolled(self.words, chart, self._uses[chart])

    def _key(self, axis: Axis, key: Shown) -> str:
        if axis.sort == "odds" and isinstance(key.value, int | Fraction):
            return f"{key.value.numerator}:{key.value.denominator}"
        return self.told(key)

    def column(self, event: e.FoundColumn) -> str:
        chart, axis = event.chart, event.chart.axes[-1]
        key, column = self._key(axis, event.key), self.words.value(event.column)
        if not self._is_told(chart) or (axis.sort == "odds" and isinstance(event.key.value, str)):
            return ""
        where = "" if key == column else f", which is column {column} before any shift"
        return f"{self.words.title(chart.name)}: {self.words.on_axis(chart, axis, key)}{where}"

    def look_up(self, event: e.LookedUp) -> str:
        chart, use = event.chart, self._uses[event.chart]
        if not self._is_told(chart):
            return ""
        keys, blanks = [], {}
        for index, ((axis, key), given) in enumerate(zip(chart.keys_of(event.cell), event.keys, strict=True)):
            printed, text = self.words.key(key), self._key(axis, given)
            is_the_die = bool((use.throw and use.axis == index) or axis.dice) and key.holds(given.value)
            is_plain = text == printed or is_the_die or axis.sort == "names"
            blanks[axis.name] = text if is_plain else f"{text} (read as {printed})"
            is_a_column = any(given.value is column for column in chart.columns.members.values())
            where = f"column {text}" if is_a_column else self.words.on_axis(chart, axis, text)
            keys.append(where + blanks[axis.name].removeprefix(text))
        is_printed = isinstance(chart.type, t.Variants | t.Enum) and not t.kinds_in(chart.type)
        result = self.words.result(event.cell.value) if is_printed else self.told(event.result)
        own = self._own([chart.name], blanks | {"it": result})
        return f"{', '.join([self.words.title(chart.name), *keys])}: {result}" if own is None else own

    def total(self, event: e.Totalled) -> str:
        name, start = event.function.name, self.told(event.start)
        total = signed_words(event.total.value) if event.is_sum else self.told(event.total)
        blanks = {"it": self.told(event.total), "old": start, "change": total}
        own = self._own([name], blanks | {"subject": self.told(event.subject)})
        is_about = event.subject and (event.is_surveyed or not event.is_sum)
        label = self.words.title(name) + (f" for {self.told(event.subject)}" if is_about else "")
        return f"{label}: {total}" + ("" if event.is_sum else f", from {start}") if own is None else own

    def modifier(self, event: e.Applied) -> tuple[str, str]:
        """What it does, and why. The first is empty if it changes nothing."""
        clause, amount = event.clause, event.amount
        assert amount
        why = self.words.clause(clause.name, clause.words)
        if clause.operator in ("+", "-"):
            return signed_words(
                amount.value * (1 if clause.operator == "+" else -1)
            ) if amount.value else "", why
        is_idle = clause.operator == "*" and amount.value == 1
        return "" if is_idle else effect_words(clause.operator, self.told(amount)), why

    def ending(self, event: e.Ended) -> str:
        label, winner = event.ending
        verdict = f"Winner: {self.words.value(winner)}" if winner else "No winner"
        return f"The game ends: {self.words.value(label).rstrip('.')}. {verdict}"
