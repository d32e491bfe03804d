"""The files that `new` writes, and the pieces of text that they and an imported erratum need."""

from __future__ import annotations

import os
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from rulelang.amend import Book
from rulelang.books import SHELF
from rulelang.citations import Rule
from rulelang.paths import split_revision
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import plain_cell


def quoted(text: str) -> str:
    return '"' + " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"') + '"'


def text_value(text: str) -> str:
    """As `quoted`, for a place where braces would hold an expression."""
    return quoted(text).replace("{", "{{").replace("}", "}}")


def amends_target(name: str, folder: Path = Path()) -> str:
    """How a file in this folder names a version's file. A shipped book goes by name, to be found anywhere."""
    path = Path(os.path.realpath(name if os.path.exists(name) else split_revision(name)[1]))
    folder = Path(os.path.realpath(folder))
    if path.parent == SHELF.resolve() != folder:
        return path.stem
    is_reachable = path.drive == folder.drive
    return Path(os.path.relpath(path, folder) if is_reachable else path).as_posix()


def _template(name: str) -> str:
    return resources.files(__package__).joinpath(f"{name}.template").read_text(encoding="utf-8")


def starter_book(title: str, kind: str | None = None) -> str:
    return _template(kind or "book").replace("TITLE", quoted(title))


def starter_errata(book: Book, folder: Path) -> str:
    """It changes nothing yet. Its comments are amendments to this very book, ready to be switched on."""
    taken = {layer.name for layer in book.layers}
    number = next(i for i in range(1, len(taken) + 2) if not {f"correction_{i}", f"house_rule_{i}"} & taken)
    return _template("errata").format(
        title=quoted(f"{book.title}: errata"),
        amends="".join(f"\n  amends {quoted(amends_target(root, folder))}" for root in book.version.roots),
        number=number,
        samples="".join(f"\n  # {plain_cell(line)}" for line in _samples(book)),
    )


def _samples(book: Book) -> Iterator[str]:
    def is_own(part: n.Node | Rule, layer: str | None) -> bool:
        return not book.is_in_library(part.span) and not (layer or "").startswith("variant")

    own = [node for node in book.declarations if is_own(node, node.origin.layer)]
    for node in own:
        if isinstance(node, n.Const) and isinstance(node.value, n.Literal):
            yield f"set {node.name} = {node.value.text} was {node.value.text}"
            break
    for node in own:
        if isinstance(node, n.Table) and len(node.rows) > 1 and min(len(r.cells) for r in node.rows) > 1:
            (_, column, *_), (row, cell, *_) = (row.cells for row in node.rows[:2])
            if "," not in row.text + column.text:
                value = text_value(cell.text)
                yield f"set {node.name}[{row.text}, {column.text}] = {value} was {value}"
                break
    for rule in [
        rule for rule in book.rules if is_own(rule, rule.layer) and rule.number.replace(".", "").isalnum()
    ][:1]:
        yield f'clarify {rule.number} """What the rule means."""'
