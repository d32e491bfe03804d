"""What a page calls a version's values: the book's printed names, and the codes of its charts."""

from __future__ import annotations

from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.trace.audience import Audience
from rulelang.interpreter.trace.naming import in_print
from rulelang.program.charts import Axis, Chart, Key
from rulelang.program.declarations import Function, Store
from rulelang.program.words import BLANK
from rulelang.report.pages.words import printed_key
from rulelang.spelling import spaced
from rulelang.values import Compound, Member, Thing, Value, each_shown


def is_code(value: Value) -> bool:
    """Whether a chart prints it as a code: a result with a printed form, or a member with a capital."""
    if isinstance(value, Member):
        return value.name != value.name.lower()
    return isinstance(value, Compound) and value.shape.form is not None and not _is_spelt_out(value)


def _is_spelt_out(value: Value) -> bool:
    """Whether it is a result whose printed form is a name with underscores, such as `no_effect`."""
    form = value.shape.form if isinstance(value, Compound) else None
    return any(isinstance(piece, str) and "_" in piece for piece in form or ())


class Names:
    def __init__(self, code: Code, keeps_secrets: bool = False) -> None:
        """If it `keeps_secrets`, whatever a `hide` may cover is blank."""
        self.code, self.program, self.words = code, code.program, code.program.words
        self.keeps_secrets = keeps_secrets
        self._audience = Audience(code.start, (), 0)

    def _is_secret(self, store: Store) -> bool:
        return self.keeps_secrets and bool(store.hides)

    def start(self, store: Store, thing: Value) -> Value:
        """A field's value before play."""
        return None if self._is_secret(store) else self.code.start.get(store, thing)

    def thing(self, thing: Thing) -> str:
        """A `shown` that changes in play, as one with a piece's strength or place does, is no name."""
        shown = self.program.kinds[thing.kind].shown
        if shown and not any(store.changes or self._is_secret(store) for store in shown.reads):
            return in_print(self._audience, thing, None)
        return self.words.thing(thing)

    def value(self, value: Value) -> str:
        """For a roster or a map, where nothing is a blank."""
        if type(value) is tuple:
            return ", ".join(each_shown(value, self.value))
        if _is_spelt_out(value):
            return spaced(self.words.value(value, self.thing))
        return "" if value is None else self.words.value(value, self.thing)

    def cell(self, value: Value) -> str:
        """As a chart prints it."""
        if type(value) is tuple:
            return ", ".join(each_shown(value, self.cell)) or "none"
        if value is None:
            return "none"
        if not isinstance(value, Compound) or _is_spelt_out(value):
            return value.name if is_code(value) else self.value(value)
        shape, parts = value.shape, each_shown(value.parts, self.cell)
        if shape.form is not None:
            return "".join(piece if isinstance(piece, str) else parts[piece] for piece in shape.form)
        path = self.words.paths[shape]
        if "." in path or BLANK.search(self.words[path].name):
            return self.words.value(value, self.thing)
        fields = zip(shape.fields, parts, value.parts, strict=True)
        return ", ".join(
            f"{self.words.name(f'{path}.{x}')} {text}" for x, text, part in fields if part is not None
        )

    def key(self, key: Key) -> str:
        return self.value(key.names) or printed_key(key.text.removesuffix("?"))

    def axis(self, chart: Chart, axis: Axis) -> str:
        """For a heading. One that counts something is headed by its plural."""
        path = f"{chart.name}.{axis.name}"
        return self.words[path].plural or self.words.name(path)

    def off(self, chart: Chart) -> str:
        """What the book says of keys that lead to no cell; empty if nothing."""
        is_taken = any(axis.name == "off" for axis in chart.axes)
        return "" if is_taken else self.words[f"{chart.name}.off"].name

    def constant(self, name: str) -> Value:
        """The value of a constant that is the same all game; None for any other name."""
        found = self.program.symbols.get(name)
        if not (isinstance(found, Function) and found.sort == "const") or found.is_modified:
            return None
        try:
            with self.code.located():
                return self.code.function(found, Mode.PLAIN)(self.code.start.cells)
        except RulesError:
            return None
