"""An errata sheet, as publishers set one out: an entry for each erratum, in the order of the rules."""

from __future__ import annotations

import re
from collections.abc import Iterator

from attrs import evolve, frozen

from rulelang.amend import Book
from rulelang.analysis.diff import Change
from rulelang.analysis.errata import Amendment, amendments_in, edits_between
from rulelang.citations import Rule, natural
from rulelang.diagnostics import listing
from rulelang.interpreter import Code
from rulelang.report.change_words import ChangeWords, Told
from rulelang.report.edits import Run
from rulelang.report.layer_notes import LayerNote, layer_notes
from rulelang.spelling import capital, titled

NEW, REVISED, WITHDRAWN = "New", "Revised", "Withdrawn"
# What Markdown would take for more than text: anywhere, and at the start of a paragraph.
_MARKUP = re.compile(r"[\\*<~`]|(?<!\w)_|_(?!\w)|(?<=\])[(\[:]|&(?=#?\w+;)")
_BLOCK_MARKUP = re.compile(r"^(\d*)([-+#>|=.)])")


@frozen
class Entry:
    # What makes it the same entry on another sheet.
    key: tuple[str, str]
    # The numbers of the rules that it changes.
    cases: list[str]
    # Such as "Correction".
    kind: str
    title: str
    date: str | None
    explanation: list[str]
    # What should now be read. The new words of a text are marked as inserted.
    items: list[list[Run]]
    # NEW, REVISED, WITHDRAWN or nothing.
    mark: str = ""

    @property
    def case(self) -> str:
        return ", ".join(map(titled, self.cases)) or "General"


@frozen
class Sheet:
    game: str
    # The date of its latest erratum, or failing one, the edition. Empty if there is neither.
    as_of: str
    entries: list[Entry]


def errata_sheet(code: Code, since: Code | None = None, date: str | None = None) -> Sheet:
    book = code.program.book
    entries = {entry.key: entry for entry in _entries(code, amendments_in(code))}
    if since:
        earlier = {entry.key: entry for entry in _entries(since, amendments_in(since))}
        entries = {key: evolve(entry, mark=_mark(earlier.get(key), entry)) for key, entry in entries.items()}
        entries |= {key: _withdrawn(book, entry) for key, entry in earlier.items() if key not in entries}
        entries |= {x.key: evolve(x, mark=NEW) for x in _entries(code, edits_between(since, code))}
    entries |= {entry.key: entry for entry in _superseded(code) if entry.key not in entries}
    dates = [entry.date for entry in entries.values() if entry.date] + [
        x for x in [book.version.until] if x and x[0].isdigit()
    ]
    as_of = date or max(dates, default=f"the {book.edition} edition" if book.edition else "")
    game = book.title + "".join(f", with {title}" for title in book.other_titles)
    return Sheet(game, as_of, sorted(entries.values(), key=_place))


def _place(entry: Entry) -> tuple[bool, list[list[str]], str]:
    """Rules that go by a word come last."""
    return (
        any(not case[0].isdigit() for case in entry.cases[:1]),
        [natural(x) for x in entry.cases],
        entry.date or "",
    )


def _mark(earlier: Entry | None, entry: Entry) -> str:
    if not earlier:
        return NEW
    return REVISED if (earlier.explanation, earlier.items) != (entry.explanation, entry.items) else ""


def _withdrawn(book: Book, entry: Entry) -> Entry:
    name = entry.key[0].partition(" ")[2]
    on = {layer.name for layer in book.layers if layer.on}
    later = [x for x in book.declared_layers.values() if x.name in on and name in x.named("supersedes")]
    instead = f" See {listing(f'“{x.title or titled(x.name)}”' for x in later)}." if later else ""
    return evolve(entry, mark=WITHDRAWN, items=[[Run(f"Disregard this item.{instead}")]])


def _superseded(code: Code) -> Iterator[Entry]:
    """The errata that a later one has switched off. Each stands under the rules of that one."""
    book = code.program.book
    declared = book.declared_layers
    for layer in (declared[x.name] for x in book.layers if x.on):
        for old in (declared[name] for name in sorted(layer.named("supersedes"))):
            if old.sort == "erratum":
                title, kind = old.title or titled(old.name), capital(old.kind or "correction")
                yield _withdrawn(book, Entry((f"erratum {old.name}", ""), [], kind, title, old.date, [], []))


def _entries(code: Code, amendments: Iterator[Amendment]) -> Iterator[Entry]:
    notes, layers = layer_notes(code), code.program.book.declared_layers
    for amendment in amendments:
        words = ChangeWords(amendment.matching)
        told = [(change, words.tell(change)) for change in amendment.changes]
        told = [(change, x) for change, x in told if x.sort != "aside"]
        layer = (
            layers.get(amendment.layer.partition(" ")[2]) if not amendment.layer.startswith("file") else None
        )
        if layer:
            kind = "optional rule" if layer.sort == "variant" else layer.kind or _kind(told)
            yield _entry((amendment.layer, ""), code, capital(kind), notes[amendment.layer], told)
        elif told:
            yield _entry_for_a_rule(code, amendment, told)


def _entry_for_a_rule(code: Code, amendment: Amendment, told: list[tuple[Change, Told]]) -> Entry:
    """A new rule's text is its explanation."""
    rule = amendment.rule
    own = next((x for x in told if x[0].path == "text" and x[0].kind == "added"), None)
    note = LayerNote("", rule.title if rule else "", None, own[1].text[1:-1] if own else "")
    is_added = all(change.kind == "added" and not change.amends_rule for change, _ in told)
    kind = "Addition" if is_added else "Change" if own or not amendment.layer else capital(_kind(told))
    key = amendment.layer, rule.number if rule else ""
    return _entry(key, code, kind, note, [x for x in told if x is not own], [rule] if rule else [])


def _entry(
    key: tuple[str, str],
    code: Code,
    kind: str,
    note: LayerNote,
    told: list[tuple[Change, Told]],
    rules: list[Rule] | None = None,
) -> Entry:
    def number(change: Change) -> str:
        is_lent = change.home and code.program.book.is_in_library(change.home.span)
        return change.rule if is_lent else change.amends_rule or change.rule

    worded = [(change, x) for change, x in told if x.sort == "words"]
    # A new def only serves some other change, so its rule need not be one that a player looks at.
    about = [change for change, x in told if x.sort == "words" or change.kind != "added"] or [
        x for x, _ in told
    ]
    cases = [x.number for x in rules] if rules else sorted({number(x) for x in about} - {""}, key=natural)
    items = []
    for change, x in sorted(worded, key=lambda pair: (natural(number(pair[0])), bool(pair[0].parts))):
        lead = [Run(f"[{titled(number(change))}] ")] if [number(change)] != cases and number(change) else []
        items += [[*lead, *passage.instruction] for passage in x.passages] or [[*lead, Run(x.sentence)]]
    if told and not (items or note.text):
        items = [[Run("The way that this rule is played has changed, but its words have not.")]]
    return Entry(key, cases, kind, note.title, note.date, note.text.splitlines(), items)


def _kind(told: list[tuple[Change, Told]]) -> str:
    playing = {change.kind for change, _ in told if change.affects_play}
    if not playing:
        only_adds = all(x.passages and not any(passage.old for passage in x.passages) for _, x in told)
        return "clarification" if only_adds else "correction"
    return "addition" if playing == {"added"} else "deletion" if playing == {"removed"} else "correction"


def markdown(sheet: Sheet) -> Iterator[str]:
    yield from (f"# {_escaped(sheet.game)}: errata", "")
    yield from (f"As of {_escaped(sheet.as_of)}.", "") if sheet.as_of else ()
    if not sheet.entries:
        yield from ("There are no errata.", "")
    for entry in sheet.entries:
        mark = f" ({entry.mark.upper()})" if entry.mark else ""
        title = f": {_escaped(entry.title)}" if entry.title else ""
        yield from (f"## [{_escaped(entry.case)}] {entry.kind}{title}{mark}", "")
        yield from (line for text in entry.explanation for line in (_paragraph(_escaped(text)), ""))
        for item in entry.items:
            pieces = (f"**{_escaped(text)}**" if edit else _escaped(text) for text, edit in item)
            yield f"- {_paragraph(''.join(pieces))}"
        yield from [""] if entry.items else ()


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _paragraph(text: str) -> str:
    return _BLOCK_MARKUP.sub(r"\1\\\2", text)
