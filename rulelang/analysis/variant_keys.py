"""What the diagnostics of one variant rest on, as a key for the cache.

`check` looks at the book with each of its variants, and checking a dozen versions takes seconds. An
edit changes the text of every one of them, so a key of their whole text would never be met again. Yet
most edits have nothing to do with most variants.

A declaration that a variant leaves as it was, and that names no changed face, has the same diagnostics
as in the book itself. The rest are the variant's *core*. The key is the text of the core, the faces
that it names, and the few facts of the whole book that a check of it can consult. A variant that this
cannot vouch for gets no key, and is checked every time.
"""

from __future__ import annotations

from collections.abc import Iterable

from rulelang.amend import Book
from rulelang.analysis.faces import HEXES, SHAPE, Unit, UnitReader, Units
from rulelang.check.prose import REFERENCE
from rulelang.program import Program
from rulelang.syntax import nodes as n

# These are worked out before play, with all that they call.
_FIXED = (n.Const, n.Var, n.Field, n.Template)
_WORKED_OUT = (*_FIXED, n.Def, n.Modifiers, n.Permission, n.Action, n.Hide)


class VariantKeys:
    def __init__(self, base: Program) -> None:
        self.book, self.facts = base.book, _facts(base)
        self.reader = UnitReader()
        self.base = self.reader.read(base.book)
        fixed = _called_by(self.base, [unit for unit in self.base.all if isinstance(unit.node, _FIXED)])
        self.fixed_names = {name for unit in fixed for name in unit.names}
        self.lines = {node.span for node in base.book.declarations}
        self.extended = _first_added_clauses(base.book)
        self.bad_references = _bad_references(base.book)

    def of(self, book: Book) -> object:
        """For the book with one variant. Two with the same key both add a diagnostic to their base, or
        neither does. None if there is no telling."""
        units = self.reader.read(book)
        added, gone = set(units.all) - set(self.base.all), set(self.base.all) - set(units.all)
        stale = units.stale_words(added, gone)
        if HEXES in stale or SHAPE in stale or not self._is_ordinary(book, units, added):
            return None
        # Whether a new declaration is used, or a table's rows are reached, depends on all that name it.
        watched = (x for x in added if isinstance(x.node, n.Table) or self._is_new(x))
        touched = stale.union(*(unit.names for unit in watched))
        core = added | {unit for unit in units.all if not touched.isdisjoint(unit.whole.words)}
        groups = {unit.group for unit in core | gone if unit.group}
        core |= {unit for unit in units.all if unit.group in groups}
        fixed = {x for x in core if isinstance(x.node, _FIXED) or not self.fixed_names.isdisjoint(x.names)}
        core |= _called_by(units, fixed)
        words = {HEXES}.union(*(unit.whole.words for unit in core))
        faces = units.closure(
            (x for word in words for x in units.named.get(word, ())), lambda x: x.face.words
        )
        return (
            [(unit.whole.digest, unit in fixed, unit in added) for unit in units.all if unit in core],
            [unit.face.digest for unit in units.all if unit in faces],
            sorted(unit.whole.digest for unit in gone),
            sorted(book.lost & {"map", "hexes", "areas"}.union(words, *(unit.face.words for unit in faces))),
            book.sides and book.sides.names,
            self.facts,
        )

    def _is_new(self, unit: Unit) -> bool:
        return not isinstance(unit.node, n.Field) and unit.node.span not in self.lines

    def _is_ordinary(self, book: Book, units: Units, added: set[Unit]) -> bool:
        """Whether it is plainly free of the faults that can come from anywhere in the book."""
        actions = (unit.node for unit in added if isinstance(unit.node, n.Action) and self._is_new(unit))
        return (
            set(book.diagnostics) <= set(self.book.diagnostics)
            and _bad_references(book) <= self.bad_references
            and _first_added_clauses(book) <= self.extended
            and all(_offers(units, action.phases, set()) for action in actions)
        )


def _called_by(units: Units, first: Iterable[Unit]) -> set[Unit]:
    reached = units.closure(
        first, lambda x: x.whole.words if isinstance(x.node, _WORKED_OUT) else frozenset()
    )
    return {unit for unit in reached if isinstance(unit.node, _WORKED_OUT)}


def _offers(units: Units, names: Iterable[str], seen: set[str]) -> bool:
    """Whether one of these phases surely has an `offer`, in itself or in a procedure that it calls."""
    sort = "procedure" if seen else "phase"
    for name in set(names) - seen:
        for unit in units.named.get(name, ()):
            if isinstance(unit.node, n.Procedure) and (unit.node.name, unit.node.sort) == (name, sort):
                nodes = [node for statement in unit.node.body for node in n.walk(statement)]
                calls = (
                    x.value.callee for x in nodes if isinstance(x, n.Evaluate) and isinstance(x.value, n.Call)
                )
                called = [callee.name for callee in calls if isinstance(callee, n.Name)]
                seen.add(name)
                if any(isinstance(node, n.Offer) for node in nodes) or _offers(units, called, seen):
                    return True
    return False


def _facts(program: Program) -> object:
    """What decides whether constants are constant, and whether starting values can be put in order."""
    fixed = [x for x in program.functions if x.sort in ("const", "text") and not x.is_modified]
    return (
        sorted(f"{store.kind}.{store.name}" for store in program.stores if store.kind and store.changes),
        sorted({f"{x.kind}.{x.name}: {x.type}" for function in fixed for x in function.reads}),
        sorted(
            (
                f"{store.kind}.{store.name}",
                f"{x.kind}.{x.name}",
                not x.kind or len(x.roster) < x.kind.roster_size,
            )
            for store in program.stores
            for x in (store.default.reads if store.default else ())
        ),
    )


def _bad_references(book: Book) -> set[tuple[n.NodeId, str]]:
    numbers = {rule.number for rule in book.rules} | book.other_numbers
    pieces = (
        (text, piece)
        for text in book.paragraphs
        for piece in text.parts
        if isinstance(piece, str) and "[" in piece
    )
    return {(text.id, x) for text, piece in pieces for x in REFERENCE.findall(piece) if x not in numbers}


def _first_added_clauses(book: Book) -> set[object]:
    """Where a warning would stand that the book never consults one of a library's lists."""
    lent = (node for node in book.declarations if book.libraries and book.is_in_library(node.span))
    added = (
        [x.span for x in getattr(node, "clauses", ()) if not book.is_in_library(x.span)] for node in lent
    )
    return {spans[0] for spans in added if spans}
