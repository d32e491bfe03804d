"""An errata sheet, as publishers set one out: an entry for each erratum, in the order of the rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from attrs import evolve, frozen

from rulelang.amend import Book
from rulelang.amend.version import PRINTED
from rulelang.analysis.diff import Change
from rulelang.analysis.errata import Amendment, amendments_in, edits_between
from rulelang.analysis.left_out import rules_left_out
from rulelang.citations import Rule, is_numbered, natural
from rulelang.diagnostics import error, listing
from rulelang.interpreter import Code
from rulelang.report.change_words import ChangeWords, Worded
from rulelang.report.edits import Run
from rulelang.report.layer_notes import layer_notes
from rulelang.spelling import capital, printed_number, titled
from rulelang.syntax import nodes as n

NEW, REVISED, WITHDRAWN = "New", "Revised", "Withdrawn"


class Item(NamedTuple):
    """One thing that should now be read."""

    # The new words of a text are marked as inserted.
    runs: list[Run]
    # Of a new chart.
    grid: list[list[str]]


@frozen
class Entry:
    # What makes it the same entry on another sheet.
    key: tuple[str, str]
    # The numbers of the rules that it changes. A rule that has no number goes by its title.
    cases: list[str]
    # Such as "Correction".
    kind: str
    title: str
    date: str | None
    explanation: list[str]
    items: list[Item]
    # What it changes that has no words, by which a later sheet can tell that it is revised.
    mechanisms: frozenset[tuple[str, str | None]] = frozenset()
    # NEW, REVISED, WITHDRAWN or nothing.
    mark: str = ""

    @property
    def case(self) -> str:
        return ", ".join(self.cases) or "General"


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
    entries |= {entry.key: entry for entry in _superseded(book, entries) if entry.key not in entries}
    later = [x for x in entries.values() if date and x.mark != WITHDRAWN and (x.date or "") > date]
    if later:
        message = f"A sheet of {date} cannot have “{later[0].title}”, which is of {later[0].date}."
        raise error(
            "usage", message, None, f"For the sheet as it stood then, put @{date} after the book's name."
        )
    as_of = date or _latest(book, entries.values())
    game = book.title + "".join(f", with {title}" for title in book.other_titles)
    return Sheet(game, as_of, sorted(entries.values(), key=_place))


def _latest(book: Book, entries: Iterable[Entry]) -> str:
    """Undated errata are as old as the edition, if they stand in the book itself."""
    dates = [entry.date for entry in entries if entry.date]
    dates += [book.version.until] if book.version.until not in (None, PRINTED) else []
    edition = f"the {book.edition} edition" if book.edition and len(book.files) == 1 else ""
    return max(filter(None, dates), default=edition)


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
    before, after = ((x.explanation, x.items, x.mechanisms) for x in (earlier, entry))
    return REVISED if before != after else ""


def _withdrawn(book: Book, entry: Entry) -> Entry:
    name = entry.key[0].partition(" ")[2]
    on = {layer.name for layer in book.layers if layer.on}
    later = [x for x in book.declared_layers.values() if x.name in on and name in x.named("supersedes")]
    titles = (f"“{x.title or titled(x.name)}”" + (f" of {x.date}" if x.date else "") for x in later)
    instead = f" See {listing(titles)}." if later else ""
    return evolve(entry, mark=WITHDRAWN, items=[Item([Run(f"Disregard this item.{instead}")], [])])


def _superseded(book: Book, entries: dict[tuple[str, str], Entry]) -> list[Entry]:
    """The errata that a later one has switched off. Each stands under the rules of that one."""
    declared, found = book.declared_layers, []
    for layer in (declared[x.name] for x in book.layers if x.on and x.sort == "erratum"):
        cases = entries[f"erratum {layer.name}", ""].cases
        for old in (declared[name] for name in sorted(layer.named("supersedes"))):
            title, kind = old.title or titled(old.name), capital(old.kind or "correction")
            found.append(
                _withdrawn(book, Entry((f"{old.sort} {old.name}", ""), cases, kind, title, old.date, [], []))
            )
    return found


def _entries(code: Code, amendments: Iterator[Amendment]) -> Iterator[Entry]:
    notes, layers = layer_notes(code), code.program.book.declared_layers
    left_out = rules_left_out([code.program])
    for amendment in amendments:
        told = ChangeWords(amendment.matching).tell_all(amendment.changes)
        told = [(c, x) for c, x in told if x.sort != "aside" and not (c.home and c.home.span in left_out)]
        sort, _, name = amendment.layer.partition(" ")
        if sort in ("erratum", "variant"):
            kind = "optional rule" if sort == "variant" else layers[name].kind or _kind(told)
            note, cases = notes[amendment.layer], _cases(code.program.book, told)
            items = _items(code.program.book, told, cases, is_explained=bool(note.text))
            key, explanation = (amendment.layer, ""), note.text.splitlines()
            yield Entry(
                key, cases, capital(kind), note.title, note.date, explanation, items, _mechanisms(told)
            )
        elif any(map(_is_news, told)):
            yield _entry_for_a_rule(code.program.book, amendment, told)


def _is_news(pair: Worded) -> bool:
    """A new def or procedure only serves some other change."""
    change, told = pair
    return told.sort == "words" or change.kind != "added" or len(change.parts) > 1


def _entry_for_a_rule(book: Book, amendment: Amendment, told: list[Worded]) -> Entry:
    """A new rule's text is its explanation."""
    rule = amendment.rule
    own = next((x for x in told if x[0].path == "text" and x[0].kind == "added"), None)
    is_added = all(change.kind == "added" and not change.amends_rule for change, _ in told)
    kind = "Addition" if is_added else "Change" if own or not amendment.layer else capital(_kind(told))
    cases, explanation = [_case(rule)] if rule else [], [own[1].text[1:-1]] if own else []
    items = _items(book, told, cases, is_explained=bool(own), left_out=own)
    title = rule.title if rule and [rule.title] != cases else ""
    key = amendment.layer, rule.number if rule else ""
    return Entry(key, cases, kind, title, None, explanation, items, _mechanisms(told))


def _mechanisms(told: list[Worded]) -> frozenset[tuple[str, str | None]]:
    return frozenset((change.path, change.new) for change, _ in told if change.parts and change.affects_play)


def _case(rule: Rule) -> str:
    return printed_number(rule.number) if is_numbered(rule.number) or not rule.title else rule.title


def _case_of(book: Book, change: Change) -> str:
    """A player has no copy of a library's rule, so there it is the rule that amends it, if any."""
    is_lent = change.home and book.is_in_library(change.home.span)
    rule = change.filed_under if is_lent else change.home
    return _case(rule) if rule else ""


def _cases(book: Book, told: list[Worded]) -> list[str]:
    return sorted(
        {_case_of(book, change) for change, _ in list(filter(_is_news, told)) or told} - {""}, key=natural
    )


def _items(
    book: Book, told: list[Worded], cases: list[str], is_explained: bool, left_out: Worded | None = None
) -> list[Item]:
    worded = [
        (_case_of(book, change), bool(change.parts), x)
        for change, x in told
        if x.sort == "words" and (change, x) != left_out and not _is_told_by_a_text(change, told)
    ]
    items = []
    for case, _, x in sorted(worded, key=lambda item: (natural(item[0]), item[1])):
        lead = [Run(f"[{case}] ")] if case and [case] != cases else []
        instructions = [passage.instruction for passage in x.passages] or [[Run(x.sentence)]]
        items += [Item([*lead, *runs], x.grid) for runs in instructions]
    if items or is_explained:
        return items
    changed = "The way that this rule is played has changed, but its words have not."
    return [Item([Run(changed if told else "This changes nothing that is printed.")], [])]


def _is_told_by_a_text(change: Change, told: list[Worded]) -> bool:
    """A new rule's text speaks for its restrictions and constants. A deleted rule takes its parts with it."""
    texts = {x.kind for x, _ in told if x.path == "text" and x.home in (change.home, change.filed_under)}
    if not change.parts or change.kind not in texts or change.kind == "changed":
        return False
    part = change.parts[-1]
    return change.kind == "removed" or part.sort == "const" or isinstance(part.entity, n.Clause | n.Require)


def _kind(told: list[Worded]) -> str:
    playing = {change.kind for change, _ in told if change.affects_play}
    if not playing:
        only_adds = all(x.passages and not any(passage.old for passage in x.passages) for _, x in told)
        return "clarification" if only_adds else "correction"
    return "addition" if playing == {"added"} else "deletion" if playing == {"removed"} else "correction"
