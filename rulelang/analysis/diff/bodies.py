"""Finds which statements of a body differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, TypeVar

from attrs import evolve, frozen

from rulelang.analysis.diff.changes import Change, Kind
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.moves import passings
from rulelang.analysis.diff.parts import Outline, Part
from rulelang.citations import Origin
from rulelang.program import ir
from rulelang.program.ir import mentioned
from rulelang.syntax import nodes as n
from rulelang.syntax.headings import heading, one_line

T = TypeVar("T", ir.Local, "_Line")


def aligned(
    olds: Sequence[T], news: Sequence[T], old_keys: Sequence[Hashable], new_keys: Sequence[Hashable]
) -> Iterator[tuple[bool, Sequence[T], Sequence[T]]]:
    """Runs that are equal, and runs that are not. Swapping the two sides only swaps the runs."""
    # The matcher breaks ties in favour of its first side, so the sides take a fixed order.
    is_swapped = [item.name for item in olds] > [item.name for item in news]
    keys = (new_keys, old_keys) if is_swapped else (old_keys, new_keys)
    for tag, i, j, k, m in SequenceMatcher(None, *keys, autojunk=False).get_opcodes():
        yield (tag == "equal", olds[k:m], news[i:j]) if is_swapped else (tag == "equal", olds[i:j], news[k:m])


@frozen(eq=False)
class _Line:
    node: n.Statement
    step: str | None
    origin: Origin
    code: tuple[ir.Node, ...]

    @property
    def name(self) -> str:
        return one_line(self.node)

    @property
    def callee(self) -> str | None:
        match self.node:
            case n.Evaluate(n.Call(n.Name(name))):
                return name
        return None


def _lines(outline: Outline, body: n.Body, step: str | None, origin: Origin) -> Iterator[_Line]:
    """Steps are only labels, so their statements are compared as if they stood in the body itself."""
    for node in body:
        own = node.origin
        inner = Origin(own.rule or origin.rule, own.layer) if own.rule or own.layer else origin
        if isinstance(node, n.Step | n.Inserted):
            yield from _lines(outline, node.body, node.name if isinstance(node, n.Step) else step, inner)
        elif code := outline.program.forms_of(node):
            yield _Line(node, step, inner, code)


def _lets(outline: Outline, part: Part) -> list[ir.Local]:
    lets = (node for statement in part.body for node in n.walk(statement) if isinstance(node, n.Let))
    sets = ([x for x in ir.walk(outline.program.forms_of(let)) if isinstance(x, ir.Set)] for let in lets)
    return [found[0].local for found in sets]


class BodyDiff:
    def __init__(self, matching: Matching, old: Part, new: Part) -> None:
        self.matching, self.parts, self.outlines = matching, (old, new), (matching.old, matching.new)
        self.lets: dict[ir.Local, Hashable] = {}

    def changes(self) -> list[Change]:
        (old, new), (a, b) = self.parts, self.outlines
        if self.matching.key(a.words(a.program.forms_of(*old.body))) == self.matching.key(
            b.words(b.program.forms_of(*new.body))
        ):
            return []
        olds, news = _lets(a, old), _lets(b, new)
        self.lets = {local: ("let", id(local)) for local in olds + news}
        for _, these, those in aligned(olds, news, [x.name for x in olds], [x.name for x in news]):
            for this, that in zip(these, those, strict=False):
                self.lets[this] = self.lets[that] = ("let", min(this.name, that.name), len(self.lets))
        return list(
            self.compare(
                list(_lines(a, old.body, None, old.origin)), list(_lines(b, new.body, None, new.origin))
            )
        )

    def key(self, side: int, code: Any, with_words: bool = True) -> Hashable:
        outline = self.outlines[side]
        return self.matching.key((outline.words if with_words else outline.play)(code), self.lets)

    def compare(self, olds: list[_Line], news: list[_Line]) -> Iterator[Change]:
        key = {line: self.key(side, line.code) for side, lines in enumerate((olds, news)) for line in lines}
        moved: set[_Line] = set()
        yield from self.moves(olds, news, key, moved)
        olds, news = ([line for line in lines if line not in moved] for lines in (olds, news))
        keys = [[key[line] for line in lines] for lines in (olds, news)]
        for is_equal, these, those in aligned(olds, news, *keys):
            shapes = [[(type(line.node).__name__, line.step) for line in lines] for lines in (these, those)]
            for _, some, others in () if is_equal else aligned(these, those, *shapes):
                for this, that in zip_longest(some, others):
                    yield from (this and that and list(self.inside(this, that))) or [self.change(this, that)]

    def moves(
        self, olds: list[_Line], news: list[_Line], key: dict[_Line, Hashable], moved: set[_Line]
    ) -> Iterator[Change]:
        """Of the calls and steps that both lists have once. It adds their lines to `moved`."""
        counts = Counter(key.values())
        places = {key[line]: place for place, line in enumerate(news)}
        shared = {line: places[key[line]] for line in olds if counts[key[line]] == 2 and key[line] in places}

        def rank(line: _Line) -> tuple[bool, bool, str]:
            return line.origin.layer != news[shared[line]].origin.layer, bool(label(line)), line.name

        def label(line: _Line) -> str | None:
            return line.step or line.callee

        found: dict[str, Change] = {}
        for old, neighbour, was, now in passings(shared, lambda a, b: True, rank, lambda line: line.name):
            new, beside = news[shared[old]], label(neighbour) or neighbour.name
            if (name := label(old)) and name == label(new) != beside:
                moved |= {old, new}
                change = evolve(
                    self.change(old, new), kind="moved", old=f"{was} {beside}", new=f"{now} {beside}"
                )
                path, affects = f"{self.parts[1].path}.{name}", self.parts[1].can_affect_play
                found.setdefault(name, evolve(change, path=path, affects_play=affects))
        yield from found.values()

    def inside(self, old: _Line, new: _Line) -> Iterator[Change]:
        """The differences within two statements of the same build."""
        blocks = [_blocks(line) for line in (old, new)]
        if type(old.node) is not type(new.node) or not blocks[0] or len(blocks[0]) != len(blocks[1]):
            return
        for side, line in enumerate((old, new)):
            self.name_binders(side, line, id(old))
        for (a, a_head, a_body), (b, b_head, b_body) in zip(*blocks, strict=True):
            if self.key(0, a_head) != self.key(1, b_head):
                yield self.change(
                    _Line(a, old.step, old.origin, a_head), _Line(b, new.step, new.origin, b_head), heading
                )
            sides = zip(self.outlines, (a_body, b_body), (old, new), strict=True)
            for change in self.compare(
                *(list(_lines(outline, body, line.step, line.origin)) for outline, body, line in sides)
            ):
                yield _in_arms(change, a, b) if isinstance(a, n.Arm) else change

    def name_binders(self, side: int, line: _Line, pair: int) -> None:
        """The statements under a loop or an arm are compared one by one, so the locals that its heading
        brings in need names that hold for them all."""
        code = _uncited(line.code)
        if isinstance(code[0], ir.For):
            self.lets[code[0].local] = "loop", pair
        elif isinstance(line.node, n.Match) and isinstance(code[0], ir.Set):
            subject = code[0].local
            self.lets[subject] = "subject", pair
            for node in ir.walk(code[1:]):
                if isinstance(node, ir.Set) and subject in mentioned([node.value]):
                    self.lets[node.local] = "pattern", self.key(side, node.value)

    def change(self, old: _Line | None, new: _Line | None, text: Any = one_line) -> Change:
        kind: Kind = "changed" if old and new else "added" if new else "removed"
        line, codes = new or old, [line.code if line else () for line in (old, new)]
        assert line
        label = line.step or (line.callee if kind != "changed" else None)
        affects = self.parts[1].can_affect_play and self.key(0, codes[0], False) != self.key(
            1, codes[1], False
        )
        return Change(
            kind,
            self.parts[1].path + (f".{label}" if label else ""),
            text(old.node) if old else None,
            text(new.node) if new else None,
            affects,
            (old.origin if old else None, new.origin if new else None),
            self.parts,
            codes[0] + codes[1],
        )


def _in_arms(change: Change, old: n.Arm, new: n.Arm) -> Change:
    """Says which case of a `match` it is for."""
    before, after = (
        text and f"{heading(arm)} {text}" for arm, text in ((old, change.old), (new, change.new))
    )
    return evolve(change, old=before, new=after)


def _uncited(code: tuple[ir.Node, ...]) -> tuple[ir.Node, ...]:
    while isinstance(code[0], ir.Cited) and code[0].body:
        code = code[0].body
    return code


def _blocks(line: _Line) -> list[tuple[Any, tuple[Any, ...], n.Body]]:
    """Each heading of a compound statement, with its checked form and the statements under it."""
    node, code = line.node, _uncited(line.code)
    match node, code[0]:
        case n.If(branches, otherwise), ir.If(branches=checked):
            heads = [
                (branch, (test.condition,), branch.body)
                for branch, test in zip(branches, checked, strict=True)
            ]
            return [*heads, (node, (), otherwise)]
        case (n.For() | n.Repeat()) as loop, ir.For(items=head) | ir.While(condition=head):
            return [(node, (head,), loop.body)]
        case n.While(_, body), ir.While(condition=head):
            return [(node, (head,), body)]
        case (n.Secretly() | n.Privately()) as block, first:
            return [(node, (first,), block.body)]
        case n.Match(_, arms), first:
            tests = (
                [(branch.condition,) for branch in code[1].branches]
                if len(arms) > 1 and isinstance(code[1], ir.If)
                else []
            )
            return [
                (node, (first,), ()),
                *((arm, test or (), arm.body) for arm, test in zip_longest(arms, tests)),
            ]
    return []
