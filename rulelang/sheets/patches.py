"""Puts the amendments for several sheets in one file, and makes sure that the book takes them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from attrs import evolve, frozen

from rulelang import limits
from rulelang.amend import Version, resolve
from rulelang.analysis.versions import build
from rulelang.diagnostics import Diagnostic, RulesError, Span
from rulelang.editing.grids import grid_lines
from rulelang.editing.quoting import quoted
from rulelang.editing.starters import amends_target
from rulelang.program import Program
from rulelang.sheets.cells import Cell
from rulelang.sheets.parts import Part

_FILE = "<the erratum>"


@frozen
class Line:
    text: str
    # What it was made from: one cell, or one for each column of a grid's row.
    cells: Sequence[Cell] = ()


@frozen
class Patch:
    part: Part
    lines: list[Line]


@frozen
class Heading:
    """Of the erratum."""

    # For the file's title, and for the erratum's own.
    subject: str
    title: str
    # Its name is this, with a number if need be, unless it is given one.
    stem: str
    name: str | None
    date: str | None


def grid_under(opening: str, grid: Sequence[Sequence[str]], cells: Sequence[Sequence[Cell]]) -> list[Line]:
    rows = zip(grid_lines(grid), cells, strict=True)
    return [Line(opening, cells[0][:1]), *(Line(f"  {text}", row) for text, row in rows)]


def marked(part: Part, is_confirmed: bool) -> list[Line]:
    """The marks that it keeps when it is replaced."""
    dropped = ("doubtful", "standin") if is_confirmed else ("doubtful",)
    marks = (mark for mark in part.marks if mark.sort not in dropped)
    words = (("standin" if x.sort == "standin" else f"ruling {x.name}", x) for x in marks)
    return [Line(text) for text in dict.fromkeys(f"{word} {quoted(mark.why)}" for word, mark in words)]


def with_file(program: Program, lines: Sequence[str], variants: Sequence[str] = ()) -> Version:
    """The book, and a file that amends it with these lines."""
    version = program.book.version
    links = {f"amends {amends_target(root)}": root for root in version.roots}
    off = (layer.name for layer in program.book.layers if layer.sort == "erratum" and not layer.on)
    return evolve(
        version,
        files={**version.files, _FILE: "\n".join([*opening(program, "", Path()), *lines, ""])},
        links={**version.links, _FILE: links},
        roots=(*version.roots, _FILE),
        variants=(*version.variants, *variants),
        without=tuple(off),
        until=None,
    )


def opening(program: Program, subject: str, folder: Path) -> list[str]:
    amends = (f"  amends {quoted(amends_target(root, folder))}" for root in program.book.version.roots)
    return [f"rulebook {quoted(f'{program.book.title}: {subject}')}:", *amends]


def amending_file(program: Program, patches: Sequence[Patch], heading: Heading, folder: Path) -> str | None:
    """For `folder`, or None if nothing has changed. Raises RulesError if the book would not load."""
    groups: dict[tuple[str, ...], list[Patch]] = {}
    for patch in (patch for patch in patches if patch.lines):
        groups.setdefault(tuple(layers_of(patch.part, "variant")), []).append(patch)
    taken = {layer.name for layer in program.book.layers}
    stem = heading.name or heading.stem
    names = (
        x for x in (f"{stem}_{k}" if k > 1 else stem for k in count(1)) if x not in taken or x == heading.name
    )
    lines: list[Line] = []
    tries = []
    for variants, group in sorted(groups.items()):
        name = next(names)
        parts = [patch.part for patch in group]
        lines += [
            Line(""),
            Line(layer_heading(parts, name, heading, () if variants else _variants_on(parts))),
        ]
        for index, patch in enumerate(group):
            lines += [Line("")] if index else []
            lines += [evolve(line, text=f"  {line.text}") for line in patch.lines]
        tries.append((group[0].part.program, [name] if variants else []))
    for book, switched_on in tries:
        refuse_faults(book, lines, switched_on)
    return (
        "\n".join([*opening(program, heading.subject, folder), *(x.text for x in lines), ""])
        if lines
        else None
    )


def layers_of(part: Part, *sorts: str) -> list[str]:
    """The names of those of these sorts that brought it or changed it."""
    changes = part.program.book.changes
    labels = [label for node in part.nodes for label in node.origin.layers]
    labels += [label for path, label, _ in changes if path[0] == part.key]
    pairs = (label.partition(" ")[::2] for label in dict.fromkeys(labels))
    return [name for sort, name in pairs if sort in sorts and name.isidentifier()]


def _variants_on(parts: Sequence[Part]) -> list[str]:
    """Those that are off and would change any of these. A variant is played on the real data too."""
    book, keys = parts[0].program.book, {part.key for part in parts}

    def changes_one(variant: str) -> bool:
        changes = resolve(evolve(book.version, variants=(variant,))).changes
        return any(path[0] in keys and label == f"variant {variant}" for path, label, _ in changes)

    return list(filter(changes_one, book.variants_off))


def layer_heading(parts: Sequence[Part], name: str, heading: Heading, later: Sequence[str] = ()) -> str:
    """What a variant brings or changes can be corrected only by another variant."""
    variants = layers_of(parts[0], "variant")
    earlier = list(dict.fromkeys(x for part in parts for x in layers_of(part, "erratum", "file")))
    relations = {"after": earlier, "before": later, "requires": variants}
    words = ["variant" if variants else "erratum", name, quoted(heading.title)]
    words += [heading.date] if heading.date else []
    words += [f"{word} {', '.join(xs)}" for word, xs in relations.items() if xs]
    return f"{' '.join(words)}:"


def refuse_faults(program: Program | None, lines: Sequence[Line], variants: Sequence[str] = ()) -> None:
    """Without a program, the lines are a whole book. Raises RulesError."""
    texts = [line.text for line in lines]
    version = with_file(program, texts, variants) if program else Version.of_text("\n".join(texts), _FILE)
    skipped = len(opening(program, "", Path())) if program else 0
    faults = [fault for fault in build(version, keeps=False).diagnostics if fault.is_fatal]
    if faults:
        raise RulesError(*_in_the_sheets(faults[: limits.SYNTAX_ERRORS], [*[Line("")] * skipped, *lines]))


def _in_the_sheets(faults: Sequence[Diagnostic], lines: Sequence[Line]) -> Iterator[Diagnostic]:
    """Nobody sees a file that fails, so a place in it is of no use."""

    def place(span: Span) -> str:
        line = lines[min(span.line, len(lines)) - 1]
        column = line.text[: span.column - 1].count("|") - 1
        return str(line.cells[min(max(column, 0), len(line.cells) - 1)]) if line.cells else ""

    for fault in faults:
        seen = tuple((span, note) for span, note in fault.related if span.source.name != _FILE)
        unseen = ((place(span), note) for span, note in fault.related if span.source.name == _FILE)
        message = fault.message + "".join(f" See {where} ({note})." for where, note in unseen if where)
        if not fault.span or fault.span.source.name == _FILE:
            where = place(fault.span) if fault.span else ""
            yield evolve(fault, message=f"{where}: {message}" if where else message, span=None, related=seen)
        elif fault.code == "unknown-name":
            hint = "The book needs it here, so keep it in the sheet under this name."
            yield evolve(fault, message=f"With the sheet's data: {message}", hint=hint, related=seen)
        else:
            yield evolve(fault, message=f"With the sheet's data: {message}", related=seen)


def confirmation(part: Part, is_confirmed: bool) -> list[Line]:
    return [Line(f"confirm {part}")] if is_confirmed and part.standins else []
