"""What the check of one declaration can depend on in another, going by their text alone.

A declaration is checked against the *faces* of those that it names: their parameters and types, and
their whole text only where a type is deduced from it. All this goes by words, with no regard to scope,
so it errs toward finding a dependence.
"""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from rulelang.amend import Book
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import is_id
from rulelang.syntax.unparse import as_designation

# Words for what is used without being named: that there is a map, and its shape; every field of a
# kind, and those that have no default; and the things that a table's cells may name.
HEXES, SHAPE, _FIELDS, _REQUIRED, _THINGS = "(hexes)", "(shape)", "(fields)", "(required)", "(things)"
_SUMMARY = "(summary)"
# In a name that is typed with spaces.
_MOST_WORDS = 6
_WORD = re.compile(r"\w+")
_HEX_NUMBER = re.compile(r"\b([0-9]{4,6}|[A-Z]+[0-9]+)\b")


class Text(Struct, frozen=True):
    """What some syntax says, wherever it stands."""

    digest: bytes
    words: frozenset[str]


class Unit(Struct, eq=False):
    """A declaration, a field of a kind, or a paragraph."""

    node: Any
    whole: Text
    face: Text
    # The words that stand for it.
    names: frozenset[str]
    # Those of a group are checked together: the rosters and maps of a kind, or a routine and the
    # tactics for its steps.
    group: str | None


class Units:
    """Of one version."""

    def __init__(self, units: list[Unit]) -> None:
        self.all = units
        self.named: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            for name in unit.names:
                self.named[name].append(unit)

    def closure(self, first: Iterable[Unit], words: Callable[[Unit], frozenset[str]]) -> set[Unit]:
        """These, those that their words stand for, and so on."""
        found, seen = set(first), set[str]()
        pending = list(found)
        for unit in pending:  # It grows as we go.
            seen |= (new := words(unit) - seen)
            more = {other for word in new for other in self.named.get(word, ())} - found
            found |= more
            pending += more
        return found

    def stale_words(self, added: set[Unit], gone: set[Unit]) -> set[str]:
        """Those that may mean something else than in a version that has `gone` in place of `added`."""
        before, after = ({(unit.names, unit.face.digest) for unit in side} for side in (gone, added))
        stale = {name for names, _ in before ^ after for name in names}
        while more := [x for x in self.all if not (stale.isdisjoint(x.face.words) or x.names <= stale)]:
            stale.update(*(unit.names for unit in more))
        return stale


class UnitReader:
    """What two versions of a book share, it gives as the very same unit in both."""

    def __init__(self) -> None:
        self._known: dict[tuple[n.NodeId, str | None], list[tuple[n.Node, list[Unit]]]] = defaultdict(list)

    def read(self, book: Book) -> Units:
        units: list[Unit] = []
        for node in (*book.declarations, *book.paragraphs, *book.wordings):
            layer = node.origin.layer if isinstance(node, n.Cited) else None
            known = self._known[node.id, layer]
            for other, found in known:
                if other == node:
                    units += found
                    break
            else:
                earlier = {unit.whole: unit for _, found in known for unit in found}
                known.append((node, [earlier.get(unit.whole, unit) for unit in _units_of(node, layer)]))
                units += known[-1][1]
        return Units(units)


def _units_of(node: Any, layer: str | None) -> Iterator[Unit]:
    def unit(
        own: n.Node, face: object, names: Iterable[str], group: str | None = None, uses: object = ()
    ) -> Unit:
        whole = _text((own, layer, uses))
        return Unit(
            own, whole, whole if face is own else _text((type(own).__name__, face)), _words(names), group
        )

    match node:
        case n.Kind(name, members, shown, stagger, joined_by):
            head = n.Kind(name, (), None, stagger, joined_by, span=node.span)
            yield unit(head, head, [name, HEXES] if stagger or joined_by else [name])
            for index, field in enumerate(members):
                names = [field.name, _FIELDS] if field.default else [field.name, _FIELDS, _REQUIRED]
                yield unit(field, field, names, uses=(name, index))
            yield from (
                unit(drawing, (), (), uses=(name, _FIELDS, drawing.fields)) for drawing in node.drawings
            )
            if shown:
                yield unit(n.Say(shown, span=node.span), (), (), uses=name)
        case n.Roster(name, rows) | n.Extend(n.Roster(name, rows)):
            ids = tuple(row.cells[0].text for row in rows[1:])
            yield unit(node, (name, ids), [*ids, _THINGS], f"things of {name}", _REQUIRED)
        case n.Map(kind):
            yield unit(node, (_text(node).digest,), [SHAPE], f"things of {kind}", _REQUIRED)
        case n.Table(name, axes, gives, inverted, rows):
            keys = rows[0], tuple((row.cells[0], len(row.cells)) for row in rows)
            yield unit(node, (name, axes, gives, inverted, keys, node.headings), [name], uses=_THINGS)
        case n.Enum(name, cases) | n.Result(name, cases):
            yield unit(node, node, [name, *(case.name for case in cases)])
        case n.Def(name, params, n.TypeName() as gives) | n.Modifiers(name, params, n.TypeName() as gives):
            yield unit(node, (name, params, gives), [name])
        case n.Permission(name, params) | n.Event(name, params):
            yield unit(node, (name, params), [name])
        case n.Procedure(name):
            yield unit(node, (name, node.sort, node.params, node.type), [name], f"steps of {name}")
            if node.purpose:  # No two may have the same, and it needs the field for a piece's place.
                heading = replace(node, body=(), previous=None)
                yield unit(heading, (), (), "purposes", _FIELDS)
        case n.Action(name, picks):
            yield unit(node, (name, picks), [name], f"steps of {name}")
        case n.Trigger(name) | n.Invariant(name):
            yield unit(node, name, [name], f"steps of {name}")
        case n.Hide(name):
            yield unit(node, name, [name], uses=_FIELDS)
        case n.Tactic(path):
            name = f"({'.'.join(path)})"
            yield unit(node, (), [name], f"steps of {path[0]}" if path[2:] else None, name)
        case n.Why(path):
            yield unit(node, (), (), f"steps of {path[0]}")
        case n.Words((heading, *rows)):
            yield unit(heading, (), ())
            for row in rows:
                yield from _units_of_words(heading, row, layer)
        case n.Declaration(name):
            yield unit(node, node, [name])
        case _:
            yield unit(node, (), ())


def _units_of_words(heading: n.Row, row: n.Row, layer: str | None) -> Iterator[Unit]:
    """Only its first cell names anything. Rows with a heading in the summary must agree with each other."""
    cells = {column.text: cell.text for column, cell in zip(heading.cells, row.cells, strict=False)}
    names = frozenset([_SUMMARY] if cells.get("summary") else [])
    whole = Text(_text((heading, row, layer)).digest, _text(row.cells[0]).words | names)
    for host in sorted({x for target in row.cells[0].text.split(",") for x in _WORD.findall(target)[:1]}):
        own = Text(whole.digest + host.encode(), whole.words)
        yield Unit(row, own, Text(whole.digest, frozenset()), names, f"steps of {host}")


def _words(texts: Iterable[str]) -> frozenset[str]:
    distinct = set(texts)
    return frozenset([*_WORD.findall(" ".join(distinct)), *(text for text in distinct if text[:1] == "(")])


def _text(value: object) -> Text:
    atoms: list[object] = []
    texts: list[str] = []
    pending: list[Any] = [value]
    for item in pending:  # It grows as we go.
        sort: Any = type(item)
        if sort is str:
            atoms.append(item)
            texts.append(item)
        elif sort is tuple:
            atoms.append((len(item),))
            pending += item
        elif item is None or not issubclass(sort, n.Node):
            atoms.append(item)
        elif sort is n.Template and is_id(text := as_designation(item)):
            pending.append(text)
        elif sort is n.Template:  # Its own words name nothing.
            pending.append(tuple([part for part in item.parts if not isinstance(part, str)]))
        elif sort is n.Position:  # It may have spaces for underscores, and make things and place them.
            atoms.append(("Position", item.text))
            runs = [run.split() for run in re.findall(r"\w[\w ]*", item.text.casefold())]
            joined = (
                "_".join(x[i:j]) for x in runs for i in range(len(x)) for j in range(i, i + _MOST_WORDS + 1)
            )
            texts += [item.text, *joined, _FIELDS, _THINGS]
        elif sort is n.Param:  # Nor does a parameter's name.
            atoms.append(("Param", item.name))
            pending += item.type, item.default
        else:
            atoms.append((sort.__name__,))
            pending += n.said_by(item)[1:]
    if _HEX_NUMBER.search(" ".join(set(texts))):
        texts.append(SHAPE)
    if "copy" in texts or ("New",) in atoms:
        texts.append(_FIELDS)
    if "play" in texts:
        texts.append("game")
    return Text(hashlib.sha256(repr(atoms).encode()).digest(), _words(texts))
