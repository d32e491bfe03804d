"""What a click on the rules offers to change, and the amendment that a new value makes.

| Key                   | Stands for                                        |
|-----------------------|---------------------------------------------------|
| cell TABLE ROW COLUMN | a cell or a heading, by its place in the grid      |
| number NAME           | a constant, or the start of a variable             |
| amount LIST.CLAUSE    | a modifier's amount                                |
| words LIST.CLAUSE     | a modifier's words                                 |
| field KIND ID FIELD   | a value on a counter, an area or a hex             |
| phrase RULE SENTENCE  | a sentence, by its rule's place and then its own   |
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial

from attrs import Factory, frozen

from rulelang.amend.unworded import is_quoted
from rulelang.citations import Rule
from rulelang.desk.phrases import Prose
from rulelang.desk.reading import Reader, plain_value
from rulelang.diagnostics import RulesError, error
from rulelang.editing.quoting import quoted, text_value
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Store
from rulelang.report.pages.charts import is_of_records
from rulelang.sheets.parts import Part, map_of, roster_of
from rulelang.sheets.spelling import Speller, as_value, default_text, with_decimal_point
from rulelang.spelling import capital, spaced
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import id_as_written, plain_cell
from rulelang.syntax.unparse import unparse
from rulelang.values import Thing

_NUMBER = re.compile(r"[-+]?[0-9]+([.:][0-9]+| ?/ ?[0-9]+)?")


@frozen
class Correction:
    # In print, such as "Fire table, die 4, 1-2 men".
    subject: str
    # What the editor types over.
    old: str
    rule: Rule | None
    # The amendments for a new value. Raises RulesError.
    lines: Callable[[str], list[str]]
    # Values that would do, each with its printed name.
    suggestions: dict[str, str] = Factory(dict)
    is_prose: bool = False
    # The rule's text, if the change would leave it behind.
    prose: Prose | None = None

    def explanation(self, new: str) -> str:
        """For an editor who gives none."""
        if self.is_prose:
            return "The wording is corrected."
        old, new = (spaced(x) or "nothing" for x in (self.old, new))
        return f"Read {new} in place of {old}."

    def with_words(self, new: str, sentences: Sequence[str]) -> list[str]:
        """All the lines of the erratum. `sentences` are those of `prose`, as the editor has left them."""
        lines = self.lines(new) if new.strip() != self.old else []
        if not lines:
            raise error("usage", "That is what it says now.", None, "Type the new value over the old one.")
        if not (prose := self.prose):
            return lines
        pairs = zip(prose.sentences, sentences, strict=False)
        reworded = [line for flat, typed in pairs for line in prose.rewording(flat, typed)]
        return [*lines, *(reworded or [f"keep words {prose.rule.as_written}"])]


def gone() -> RulesError:
    return error("usage", "The book has changed since this page was shown.", None, "Find the place again.")


def correction_at(reader: Reader, key: str) -> Correction:
    """Raises RulesError."""
    program = reader.program
    try:
        match key.split("|"):
            case ["cell", table, row, column]:
                return _cell(program, program.charts[table], int(row), int(column))
            case ["number", name]:
                return _number(reader, name)
            case [("amount" | "words") as part, path]:
                return _modifier(reader, path, part)
            case ["field", kind, id, field]:
                things = {thing.name: thing for thing in program.kinds[kind].things}
                return _field(reader, things[id], program.kinds[kind].fields[field])
            case ["phrase", rule, sentence]:
                return _phrase(Prose(reader.code, reader.rules[int(rule)]), int(sentence))
    except (LookupError, ValueError):
        raise gone() from None
    raise gone()


def suggestions_for(program: Program, type: t.Type | None) -> dict[str, str]:
    match type and t.required(type):
        case t.Enum(members=members):
            return {name: program.words.value(member) for name, member in members.items()}
        case t.Kind() as kind:
            return {x.name: program.words.thing(x) for x in kind.things[: kind.roster_size]}
        case t.BOOL:
            return {"yes": "yes", "no": "no"}
    return {}


def _cell(program: Program, chart: Chart, y: int, x: int) -> Correction:
    words, rows = program.words, chart.declaration.rows
    written = rows[y].cells[x]
    row, column = (_key(cell.text) for cell in (rows[y].cells[0], rows[0].cells[x]))
    if not (x and y):
        axis, key = (chart.axes[0], row) if y else (chart.axes[-1], column)
        return Correction(
            f"{words.title(chart.name)}, heading of the {'row' if y else 'column'} {written.text}",
            written.text,
            chart.origin.rule,
            lambda new: [f"set heading {chart.name}.{axis.name}[{key}] = {text_value(new)}"],
        )
    type: t.Type | None = None if chart.is_inverted else chart.type
    subject = (
        f"{words.title(chart.name)}, row {words.plain(rows[y].cells[0].text)}, column {words.plain(column)}"
    )
    if isinstance(chart.type, t.Variants) and is_of_records(chart):
        fields = (field for case in chart.type.cases.values() for field in case.fields)
        type = next((field.type for field in fields if field.name == column), chart.type)
    elif type and (cell := next((c for cells in chart.cells for c in cells if c.span == written.span), None)):
        subject = words.cell(chart, cell)

    def lines(new: str) -> list[str]:
        value = text_value(Speller(program).cell(plain_cell(new), type))
        return [f"set {chart.name}[{row}, {column}] = {value} was {text_value(written.text)}"]

    in_use = {cell.text: "" for other in rows[1:] for cell in other.cells[1:]}
    suggestions = in_use if isinstance(type, t.Variants) else suggestions_for(program, type)
    return Correction(subject, written.text, chart.origin.rule, lines, suggestions)


def _key(text: str) -> str:
    return quoted(text) if re.search('[,"#]', text) else text


def _as_number(typed: str) -> str:
    if not _NUMBER.fullmatch(text := with_decimal_point(plain_cell(typed))):
        hint = "Type one such as 7, -2 or 1.5. For anything else, use the text editor."
        raise error("usage", f"`{typed.strip()}` is not a number.", None, hint)
    return text


def _prose_of(reader: Reader, rule: Rule | None) -> Prose | None:
    return Prose(reader.code, rule) if rule and reader.program.book.prose.get(rule) else None


def _number(reader: Reader, name: str) -> Correction:
    node, program = reader.numbers[name], reader.program
    old, rule = plain_value(node) or "", node.origin.rule
    return Correction(
        program.words.title(name),
        old,
        rule,
        lambda new: [f"set {name} = {_as_number(new)} was {old}"],
        prose=None if is_quoted(program.book, name) else _prose_of(reader, rule),
    )


def _modifier(reader: Reader, path: str, part: str) -> Correction:
    program, (host, _, name) = reader.program, path.partition(".")
    clauses: dict[tuple[str, str], n.Modifier] = {
        (node.name, clause.path[-1]): clause
        for node in program.book.declarations
        if isinstance(node, n.Modifiers | n.Const | n.Def)
        for clause in node.clauses
    }
    clause = clauses[host, name]
    rule, told = program.clause_origins[clause.id].rule, program.words.clause(name, clause.words)
    subject = f"{program.words.title(host)}: {told}"
    if part == "words":
        was = f" was {text_value(clause.words)}" if clause.words else ""
        return Correction(
            subject, told, rule, lambda x: [f"reword {path} {text_value(x)}{was}"], is_prose=True
        )
    sign, amount = clause.operator if clause.operator in ("+", "-") else "", unparse(clause.amount)
    old = sign + (
        f"({amount})" if sign and isinstance(clause.amount, n.Arithmetic | n.Conditional) else amount
    )

    def lines(new: str) -> list[str]:
        value = _as_number(new) if _NUMBER.fullmatch(old) else plain_cell(new)
        return [f"set {path} = {'+' if sign and value[:1].isdigit() else ''}{value} was {old}"]

    return Correction(subject, old, rule, lines, prose=_prose_of(reader, rule))


def written_values(program: Program, store: Store) -> Callable[[str], str]:
    """Gives what the book writes in a field, for the thing with an id."""
    assert store.kind
    roster = roster_of(Part("roster", store.kind.name, program))
    drawn = map_of(Part("map", store.path, program)) if store.kind.grid else {}
    usual = default_text(program.node_of(store.kind), store)
    return lambda id: drawn.get(id) or roster.get(id, {}).get(store.name) or usual


def field_line(store: Store, ids: Sequence[str], old: str, new: str) -> str:
    """Several ids must be of hexes."""
    kind = store.kind
    is_on_the_map = kind and kind.grid and ids[0] in kind.grid.by_number
    place = f"{store.path}[{', '.join(ids)}]" if is_on_the_map else f"{id_as_written(ids[0])}.{store.name}"
    return f"set {place} = {as_value(new, store.type)} was {as_value(old.removesuffix('?'), store.type)}"


def _field(reader: Reader, thing: Thing, store: Store) -> Correction:
    program = reader.program
    old = written_values(program, store)(thing.name)
    if store.is_mutual:
        old = ", ".join(other.name for other in reader.code.start.get(store, thing)) or "none"

    def lines(new: str) -> list[str]:
        value = Speller(program).cell(plain_cell(new), store.type)
        return [field_line(store, [thing.name], old, value or ("" if store.type is t.TEXT else "none"))]

    subject = f"{capital(reader.names.thing(thing))}, {program.words.name(store.path)}"
    rule = store.roster_origins.get(thing, store.origin).rule or store.origin.rule
    return Correction(subject, old, rule, lines, suggestions_for(program, store.type))


def _phrase(prose: Prose, index: int) -> Correction:
    flat, rule = prose.sentences[index], prose.rule
    subject = f"Wording of rule {rule.number}"
    return Correction(subject, prose.shown(flat), rule, partial(prose.rewording, flat), is_prose=True)
