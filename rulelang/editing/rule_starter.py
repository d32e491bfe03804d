"""The amendments that `new --rule` offers: one for each part of a rule, which leaves it as it is."""

from __future__ import annotations

from collections.abc import Iterator

from rulelang.amend import Book
from rulelang.analysis.mechanics import excerpts_of, names_in, source_of
from rulelang.citations import Rule
from rulelang.editing.quoting import quoted, text_value
from rulelang.report.passages import sentences_of
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse

# A longer value is not written out again after `was`.
_SHORT = 30


def heading(book: Book, rule: Rule, name: str) -> str:
    """It builds on each layer that has changed the rule. What changes a variant is a variant too."""
    layers = [(x.layer or "").partition(" ") for x in excerpts_of(book, rule)]
    errata, variants = (sorted({x for own, _, x in layers if own == sort}) for sort in ("erratum", "variant"))
    text = f"{'variant' if variants else 'erratum'} {name} {quoted(rule.title or f'Rule {rule.number}')}"
    relations = {"after": errata, "requires": variants}
    return text + "".join(f" {word} {', '.join(names)}" for word, names in relations.items() if names)


def rewordings(book: Book, rule: Rule) -> Iterator[str]:
    texts = [" ".join(as_typed(text).split()) for text in book.prose.get(rule, ())]
    for sentence in (x for text in texts for x in sentences_of(text) if " ".join(texts).count(x) == 1):
        yield f'reword {rule.as_written} "{sentence}" was "{sentence}"'
    yield f'clarify {rule.as_written} """A sentence to add at the end."""'


def as_typed(text: n.Template) -> str:
    """As between plain quotes."""

    def plain(words: str) -> str:
        return words.replace("\\", "\\\\").replace('"', '\\"').replace("{", "{{").replace("}", "}}")

    return "".join(plain(x) if isinstance(x, str) else f"{{{unparse(x)}}}" for x in text.parts)


def amendments(book: Book, rule: Rule) -> Iterator[str]:
    """Each is one line, or several for a `replace`."""
    for name, _, node in names_in(book, rule):
        match node:
            case n.Const(value=value) | n.Var(keys=(), default=n.Expr() as value) | n.Let(value=value):
                yield from _set(name, value)
            case n.Def(body=(n.Return(n.Expr() as value),)) if node.previous is None:
                yield from _set(name, value)
            case n.Modifier() | n.Clause():
                yield from _clause(name, node)
            case n.Table():
                yield from table_sample(node)
            case n.Roster(_, (heading, row, *_)) if len(row.cells) > 1 and row.cells[0].text.isidentifier():
                cells = zip(heading.cells[1:], row.cells[1:], strict=False)
                numbers = ((x.text, cell.text) for x, cell in cells if cell.text.isdigit())
                yield from [f"set {row.cells[0].text}.{x} = {text} was {text}" for x, text in numbers][:1]
            case n.Procedure() | n.Action() | n.Trigger() | n.Def() if _is_as_written(book, node):
                first, *rest = source_of(node)
                yield "\n".join([f"replace {first.removeprefix('replace ')}", *rest])


def table_sample(table: n.Table) -> Iterator[str]:
    """For its first cell."""
    if len(table.rows) > 1 and min(len(row.cells) for row in table.rows) > 1:
        (_, column, *_), (row, cell, *_) = (row.cells for row in table.rows[:2])
        if "," not in row.text + column.text:
            value = text_value(cell.text)
            yield f"set {table.name}[{row.text}, {column.text}] = {value} was {value}"


def _set(name: str, value: n.Expr, sign: str = "") -> Iterator[str]:
    if not isinstance(value, n.MatchValue):
        text = f'"{as_typed(value)}"' if isinstance(value, n.Template) else unparse(value)
        text = sign + (f"({text})" if sign and isinstance(value, n.Arithmetic | n.Conditional) else text)
        yield f"set {name} = {text}" + (f" was {text}" if len(text) <= _SHORT else "")


def _clause(name: str, clause: n.Modifier | n.Clause) -> Iterator[str]:
    if isinstance(clause, n.Modifier):
        yield from _set(name, clause.amount, clause.operator if clause.operator in ("+", "-") else "")
    if guard := clause.guard:
        yield f"set {name} if " + (
            f"({unparse(guard)})" if isinstance(guard, n.Conditional) else unparse(guard)
        )
    if clause.words:
        yield f"reword {name} {text_value(clause.words)}"


def _is_as_written(book: Book, node: n.Declaration) -> bool:
    """Whether its lines in the file are still the whole truth. A library's may be read for areas."""
    parts = (x for statement in getattr(node, "body", ()) for x in n.walk(statement))
    is_amended = node.origin.amended or any(isinstance(x, n.Cited) and x.origin.rule for x in parts)
    is_changed = any(path[0] == node.name for path, _, _ in book.changes)
    return not (is_amended or is_changed or book.is_in_library(node.span))
