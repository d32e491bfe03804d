"""A book part-way through amendment, and the record of who has changed what.

A place is a path: ("fire_table", "4", "1..2") is a part of ("fire_table",). Two layers conflict
when one's path starts with the other's, since the later would silently undo some of the earlier.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

from attrs import define, frozen
from msgspec.structs import replace

from rulelang.amend.book import Book
from rulelang.amend.layers import Layer
from rulelang.citations import Origin, Rule
from rulelang.diagnostics import Diagnostic, RulesError, Span, error, listing, suggest, suggest_or_list
from rulelang.syntax import nodes as n

Path = tuple[str, ...]
C = TypeVar("C", bound=n.Cited)


@define(eq=False)
class Slot:
    """A place in book order. It outlasts what is put in it; None means repealed."""

    node: n.Cited | None
    # The one that declared it, or last replaced it whole.
    layer: Layer


@frozen
class _Change:
    path: Path
    layer: Layer
    span: Span
    adds: bool
    repeals: bool


class Draft:
    def __init__(self, book: Book) -> None:
        self.book = book
        self.slots: list[Slot] = []
        self.layer = Layer(None, "", ())
        # Of the amendment that is being applied.
        self.rule: Rule | None = None
        self.also_builds_on: str | None = None
        self.repeals = False
        # For each file that replaces a stand-in, by its place, the invented ids that there were before it.
        self.invented: dict[int, set[str]] = {}
        self._by_name: dict[str, list[Slot]] = {}
        self._changes: dict[str | Rule, list[_Change]] = {}

    def add(self, node: n.Cited) -> None:
        self.reserve(node).node = node

    def reserve(self, node: n.Cited) -> Slot:
        self.slots.append(Slot(None, self.layer))
        self._by_name.setdefault(key_of(node), []).append(self.slots[-1])
        return self.slots[-1]

    def find_all(self, key: str) -> list[Slot]:
        return [slot for slot in self._by_name.get(key, ()) if slot.node]

    def find(self, key: str, span: Span) -> Slot:
        """Raises RulesError if there is none."""
        if found := self.find_all(key):
            return found[0]
        self.touch((key,), span)  # If another layer repealed it, that is the better message.
        sort, space, _ = key.partition(" ")
        known = [name for name in self.names() if name.startswith(sort + space)] if space else []
        parts = [f"`{name}`" for name in self._parts_called(key)]
        hint = f"It is part of something: write {listing(parts, 'or')}." if parts else None
        hint = hint or suggest(key, self.names()) or suggest_or_list(key, known) or self.what_there_is()
        raise self.missing(key, f"There is no `{key}` to amend.", span, hint)

    def names(self) -> list[str]:
        """What an amendment can call each declaration, and each clause that is added from afar."""
        return [name for name in self._by_name if self.find_all(name)]

    def _parts_called(self, name: str) -> Iterator[str]:
        for node in (node for node in self.nodes() if not isinstance(node, n.Example)):
            key = key_of(node) if not isinstance(node, n.Extend) else ""
            parts = (x for x in n.walk(node) if isinstance(x, n.Step | n.Let | n.Modifier | n.Clause))
            if "." in key and key.endswith(f".{name}"):
                yield key
            elif any(getattr(x, "name", None) == name or getattr(x, "path", ()) == (name,) for x in parts):
                yield f"{key}.{name}"

    def what_there_is(self) -> str:
        """A hint that lists the book's names, those that errata most often change first."""
        own = [x for x in self.nodes() if isinstance(x, n.Declaration) and not isinstance(x, n.Roster)]
        own.sort(key=lambda x: (self.book.is_in_library(x.span), not isinstance(x, n.Table | n.Const)))
        names = listing((f"`{x.name}`" for x in own), most=20) or "nothing yet"
        return f"An amendment can name {names}."

    def stale(self, what: str, found: str, claimed: str, span: Span) -> RulesError:
        hint = "The book has changed since this was written. Check that it still applies, then correct `was`."
        if len(files := self.book.files) > 1:
            earlier = listing(f'"{file.stem}"' for file in files if file.name != span.source.name)
            hint = (
                f"This amends {earlier}. If it was written for another sheet of errata, name that file "
                "after `amends`. If the book has changed, check that this still applies, then correct `was`."
            )
        return error("stale-erratum", f"This says that {what} was {claimed}, but it is {found}.", span, hint)

    def missing(self, name: str, message: str, span: Span, hint: str | None) -> RulesError:
        if name.rpartition(" ")[2] in self.book.lost:
            return RulesError()
        return error("unknown-name", message, span, hint or self.what_there_is())

    def missing_part(self, path: Path, what: str, known: Iterable[str], span: Span) -> RulesError:
        self.touch(path, span)
        message = f"`{path[0]}` has no {what} called `{path[-1]}`."
        return self.missing(path[-1], message, span, suggest_or_list(path[-1], known) or "It has none.")

    def nodes(self) -> Iterator[n.Cited]:
        return (slot.node for slot in self.slots if slot.node)

    def touch(self, path: Path, span: Span, *, adds: bool = False, knowingly: bool = False) -> None:
        """Record a change by the current layer. Raises RulesError if it conflicts with an earlier one."""
        if self.layer.label is not None:
            self._record(path[0], path, span, adds, knowingly)
            self.note(path)

    def note(self, path: Path) -> None:
        """As `touch`, for a change that conflicts with none."""
        self.book.changes.append((path, str(self.layer.label), self.rule))

    def touch_rule(self, rule: Rule, part: Path, span: Span, *, adds: bool = False) -> None:
        """As `touch`, for the words of a rule, whatever its number is by now."""
        if self.layer.label is not None:
            self._record(rule, (f"rule {rule.number}", *part), span, adds, False)

    def _record(self, subject: str | Rule, path: Path, span: Span, adds: bool, knowingly: bool) -> None:
        change = _Change(path, self.layer, span, adds, self.repeals)
        self._refuse_clashes(subject, change, knowingly)
        self._changes.setdefault(subject, []).append(change)

    def disturb(self, path: Path, span: Span, *, knowingly: bool) -> None:
        """As `touch`, but with no record, for a place that changes as a side effect."""
        self._refuse_clashes(path[0], _Change(path, self.layer, span, False, self.repeals), knowingly)

    def _refuse_clashes(self, subject: str | Rule, change: _Change, knowingly: bool) -> None:
        for other in self._changes.get(subject, ()):
            is_excused = other.layer is not self.layer and (knowingly or self._builds_on(other.layer))
            if not is_excused and _clash(other, change):
                path = max(change.path, other.path, key=len)
                place = path[0] + (f" ({', '.join(path[1:])})" if path[1:] else "")
                raise self.conflict(place, other.layer, other.span, change.span)

    def _builds_on(self, layer: Layer) -> bool:
        return layer.name in (*self.layer.builds_on, self.also_builds_on)

    def may_lose(self, slot: Slot, owner: str | None, span: Span) -> None:
        """Raises RulesError unless it may go with something that the layer labelled `owner` declared."""
        assert slot.node
        if slot.layer.label not in (None, owner) and not self._builds_on(slot.layer):
            raise self.conflict(key_of(slot.node), slot.layer, slot.node.span, span)

    def drop(self, slots: Iterable[Slot], target: Slot, span: Span) -> None:
        """Repeal a declaration and what goes with it, except what this layer declares anew."""
        lent = self.book.is_in_library
        older = [x for x in slots if x.layer is not self.layer or (x.node and lent(x.node.span))]
        for slot in older:
            self.may_lose(slot, target.layer.label, span)
        for slot in (target, *older):
            slot.node = None

    def conflict(self, place: str, other: Layer, first: Span, span: Span, hint: str = "") -> RulesError:
        by = f": {other.label} and {self.layer.label}" if self.layer.label else ""
        message = f"Two amendments change {place}{by}."
        hint = hint or (
            "Keep only one of them. A change to a part must follow any change to the whole."
            if other is self.layer
            else (
                "Neither follows the other, so there is no single result. If this builds on the other, give "
                f"`was`, or put `after {other.name}` in the heading of its erratum or variant."
            )
        )
        related = ((first, f"{other.label or 'the book'} changes it first"),)
        return RulesError(Diagnostic("amendment-conflict", message, span, hint, related=related))


def _clash(first: _Change, then: _Change) -> bool:
    old, new = first.path[1:], then.path[1:]
    covers = old[: len(new)] == new
    if first.layer is then.layer:
        # Its insertions at one place simply follow each other, and a repeal cannot undo a repeal.
        is_insertion = then.path[-1].startswith(("before ", "after "))
        if then.adds or is_insertion or (first.repeals and then.repeals):
            return False
    elif then.adds:
        return first.adds and old == new
    elif not first.adds and new[: len(old)] == old:
        return True
    return covers and not (first.adds and old == new)


def key_of(node: n.Cited) -> str:
    """What an amendment calls it. A roster has its kind's name, so it needs a word more."""
    match node:
        case n.Declaration(name) if type(node) is not n.Roster:
            return name
        case n.Example(title) | n.RemoveExample(title):
            return f"example {title}"
        case n.Roster(name) | n.Extend(n.Roster(name)):
            return f"roster {name}"
        case n.Map(kind, field) | n.RemoveMap(kind, field):
            return f"map {kind}.{field}"
        case n.Modifier(path) | n.Clause(_, path) | n.Tactic(path):
            return ".".join(path)
    raise AssertionError(node)


def amended(node: C, by: Origin) -> C:
    return replace(node, origin=replace(node.origin, amended=(*node.origin.amended, by)))


def in_place_of(old: Origin, by: Origin) -> Origin:
    """The origin of a replacement: under the old rule, but free of the old marks."""
    return Origin(old.rule, old.layer, (), (*(replace(o, marks=()) for o in old.amended), by))
