"""What the codes in a chart's cells mean."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from string import ascii_lowercase

from rulelang.citations import natural
from rulelang.program.charts import Chart
from rulelang.program.words import filled
from rulelang.report.pages.names import Names, is_code
from rulelang.values import Compound, Member, Shape, Value

# A case with more values than this is explained once, with letters for its numbers.
_MOST_ALIKE = 3


def legend_of(chart: Chart, names: Names) -> dict[str, str]:
    """By code, in the order that the book declares them. A code that only spells its name is left out."""
    cases = defaultdict[Member | Shape, dict[Value, None]](dict)
    for value in (x for row in chart.cells for cell in row for x in _codes(cell.value, names)):
        cases[value.shape if isinstance(value, Compound) else value][value] = None
    legend: dict[str, str] = {}
    for case in sorted(cases, key=lambda case: (names.words.paths[case].partition(".")[0], case.index)):
        if isinstance(case, Shape) and len(cases[case]) > _MOST_ALIKE:
            legend |= _with_letters(case, names)
        else:
            legend |= {
                names.cell(value): _meaning(value, names)
                for value in sorted(cases[case], key=lambda x: natural(repr(x)))
            }
    return {code: meaning for code, meaning in legend.items() if code.casefold() != meaning.casefold()}


def _codes(value: Value, names: Names) -> Iterator[Value]:
    """A code with no name of its own may be made of codes that have."""
    if isinstance(value, Member) and is_code(value) and value in names.words.paths:
        yield value
    elif isinstance(value, Compound):
        # Its name in the book will do for a code such as NE, but would add nothing to "a great success".
        is_terse = not value.parts and not re.search("[a-z]{3}", names.cell(value))
        is_explained = is_terse or names.words[names.words.paths[value.shape]].name
        yield from [value] if is_code(value) and is_explained else ()
        yield from _codes(value.parts, names) if is_code(value) or _is_record(value, names) else ()
    elif type(value) is tuple:
        for item in value:
            yield from _codes(item, names)


def _is_record(value: Compound, names: Names) -> bool:
    return "." not in names.words.paths[value.shape]


def _meaning(value: Value, names: Names) -> str:
    if isinstance(value, Compound) and not value.parts:
        return names.words.name(names.words.paths[value.shape])
    return names.value(value)


def _with_letters(shape: Shape, names: Names) -> dict[str, str]:
    letters = "n" if len(shape.fields) == 1 else ascii_lowercase * len(shape.fields)
    entry = names.words[names.words.paths[shape]]
    code = "".join(piece if isinstance(piece, str) else letters[piece] for piece in shape.form or ())
    return {code: filled(entry.plural or entry.name, dict(zip(shape.fields, letters, strict=False)))}
