"""The files that `new` writes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from importlib import resources
from itertools import islice
from pathlib import Path

from rulelang.amend import Book
from rulelang.books import SHELF
from rulelang.citations import Rule
from rulelang.editing import rule_starter
from rulelang.editing.quoting import quoted
from rulelang.paths import split_revision
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import plain_cell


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


def amends_lines(roots: Iterable[str], folder: Path = Path()) -> str:
    return "".join(f"\n  amends {quoted(amends_target(root, folder))}" for root in roots)


def starter_errata(book: Book, folder: Path, rule: Rule | None = None) -> str:
    """It changes nothing yet. Its comments are amendments to this very book, ready to be switched on."""
    taken = {layer.name for layer in book.layers}
    number = next(i for i in range(1, len(taken) + 2) if not {f"correction_{i}", f"house_rule_{i}"} & taken)
    amends = amends_lines(book.version.roots, folder)
    head = {"title": quoted(f"{book.title}: errata"), "amends": amends, "number": number}
    if not rule:
        return _template("errata").format(**head, samples=_comments(map(plain_cell, _samples(book))))
    return _template("rule").format(
        **head,
        heading=rule_starter.heading(book, rule, f"correction_{number}"),
        rule=rule.as_written,
        words=_comments(rule_starter.rewordings(book, rule)),
        mechanics=_comments(rule_starter.amendments(book, rule)) or " nothing but its words.",
    )


def _comments(texts: Iterable[str]) -> str:
    return "".join(f"\n  # {line}".rstrip() for text in texts for line in text.split("\n"))


def _samples(book: Book) -> Iterator[str]:
    def is_own(part: n.Node | Rule, layer: str | None) -> bool:
        return not book.is_in_library(part.span) and not (layer or "").startswith("variant")

    own = [node for node in book.declarations if is_own(node, node.origin.layer)]
    for node in own:
        if isinstance(node, n.Const) and isinstance(node.value, n.Literal):
            yield f"set {node.name} = {node.value.text} was {node.value.text}"
            break
    cells = (line for node in own if isinstance(node, n.Table) for line in rule_starter.table_sample(node))
    yield from islice(cells, 1)
    for rule in [
        rule for rule in book.rules if is_own(rule, rule.layer) and rule.number.replace(".", "").isalnum()
    ][:1]:
        yield f'clarify {rule.number} """What the rule means."""'
