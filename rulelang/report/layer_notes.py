"""What amending files, errata and variants say about themselves."""

from __future__ import annotations

import inspect

from attrs import frozen

from rulelang.amend import Book
from rulelang.interpreter import Code
from rulelang.interpreter.memory import Mode
from rulelang.report.edits import paragraphs
from rulelang.spelling import titled
from rulelang.syntax import nodes as n


@frozen
class LayerNote:
    # As explanations cite it, such as "erratum misprint".
    label: str
    title: str
    date: str | None
    text: str

    @property
    def is_file(self) -> bool:
        return self.label.startswith("file ")


def layer_notes(code: Code) -> dict[str, LayerNote]:
    """Of the amending files, and the errata and variants that are on, by label."""
    book = code.program.book
    on = {layer.name for layer in book.layers if layer.on}
    texts = {function.span: function for function in code.program.functions if function.sort == "text"}

    def words(entries: tuple[n.Node, ...]) -> str:
        remarks = (texts[entry.text.span] for entry in entries if isinstance(entry, n.RuleText))
        with code.located():
            return paragraphs(
                [inspect.cleandoc(code.function(x, Mode.PLAIN)(code.start.cells)) for x in remarks]
            )

    notes = [
        LayerNote(f"file {file.stem}", file.header.title, None, words(file.header.entries))
        for file in book.files[1:]
        if file.header
    ]
    for x in (x for x in book.declared_layers.values() if x.name in on):
        notes.append(LayerNote(f"{x.sort} {x.name}", x.title or titled(x.name), x.date, words(x.entries)))
    return {note.label: note for note in sorted(notes, key=lambda note: note.date or "")}


def renumberings(book: Book) -> dict[str, str]:
    """The new number for each old one."""
    pending = [entry for file in book.files for entry in file.entries]
    for entry in pending:  # It grows as we go.
        pending += entry.entries if isinstance(entry, n.Layer | n.Rule) else ()
    return {entry.old: entry.new for entry in pending if isinstance(entry, n.Renumber)}
