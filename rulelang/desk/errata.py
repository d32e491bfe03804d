"""Adds to the file of errata, and takes from it. Nothing is written that would stop the book from loading."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count

from attrs import evolve

from rulelang.amend import Book, resolve
from rulelang.citations import Rule
from rulelang.desk.bench import Bench
from rulelang.desk.corrections import gone
from rulelang.desk.edition import Edition
from rulelang.desk.folder import MISSING
from rulelang.diagnostics import RulesError, error
from rulelang.editing import rule_starter
from rulelang.editing.quoting import indented, quoted, text_value
from rulelang.report.text import harmless
from rulelang.sheets.spelling import as_name
from rulelang.syntax import nodes as n
from rulelang.syntax.files import parse_file

_WORDS_IN_A_NAME = 5


def own_errata(bench: Bench) -> list[n.Layer]:
    """Those in the file of errata, as far as it can be read."""
    entries = parse_file(bench.errata, bench.text(bench.errata).text).entries
    return [entry for entry in entries if isinstance(entry, n.Layer) and entry.sort == "erratum"]


def _new_name(edition: Edition, title: str) -> str:
    stem = (
        as_name(" ".join(re.findall(r"[^\W_]+", title.partition(",")[0])[:_WORDS_IN_A_NAME])) or "correction"
    )
    names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in edition.book.declared_layers)


def under_each_variant(edition: Edition, rule: Rule | None, lines: Sequence[str]) -> Iterator[list[str]]:
    """The lines in a rule that exists only while a variant is on, for each that is."""
    for layer in edition.book.layers:
        if rule and layer.sort == "variant" and layer.on:
            yield [f"rule {rule.as_written} with {layer.name}:", *indented(lines)]


def add_erratum(
    bench: Bench, switches: str, title: str, explanation: str, lines: Sequence[str], rule: Rule | None
) -> str:
    """Gives its name. Raises RulesError."""
    edition, today = bench.sound(switches), datetime.date.today().isoformat()
    name = _new_name(edition, title)
    later = ", ".join(x.name for x in own_errata(bench) if (x.date or "") > today)
    heading = f"erratum {name} {quoted(title)} {today}{f' after {later}' if later else ''}"

    def block(way: Sequence[str]) -> list[str]:
        body = indented([f'""{text_value(explanation)}""', *way])
        crossed = ", ".join(_variants_crossed(bench, [f"{heading}:", *body]))
        return [f"{heading}{f' before {crossed}' if crossed else ''}:", *body]

    add(bench, switches, map(block, [lines, *under_each_variant(edition, rule, lines)]))
    return name


def _variants_crossed(bench: Bench, block: list[str]) -> list[str]:
    """Those that change what this erratum corrects, so that it applies only if it comes before them."""
    text = bench.text(bench.errata).text
    version = bench.version(bench.book, {bench.errata: _with_block(text, block)})
    old_lines = text.rstrip().count("\n") + 1

    def refuses_it(book: Book) -> bool:
        faults = (x for x in book.diagnostics if x.is_fatal and x.file == bench.errata)
        return any(x.span and x.span.line > old_lines for x in faults)

    if refuses_it(plain := resolve(version)):
        return []
    return [x for x in plain.variants_off if refuses_it(resolve(evolve(version, variants=(x,))))]


def add(
    bench: Bench, switches: str, ways: Iterable[list[str]], test: Callable[[Edition], object] = id
) -> None:
    """Appends the first of these blocks that suits the book both with the switches and without.
    `test` may refuse one by raising RulesError. If none suits, this raises the first one's."""
    text, stamp = bench.text(bench.errata)
    if stamp == MISSING:
        stamp = bench.folder.write(bench.errata, text, stamp)
    failures = []
    for block in ways:
        try:
            longer = _with_block(text, block)
            test(_tried(bench, switches, longer))
        except RulesError as failure:
            failures.append(failure)
        else:
            bench.folder.write(bench.errata, longer, stamp)
            return
    raise failures[0]


def _with_block(text: str, block: list[str]) -> str:
    new = harmless("\n".join(block))
    if re.search(r"^\t", text, re.MULTILINE):
        new = re.sub("^(?:  )+", lambda margin: "\t" * (len(margin[0]) // 2), new, flags=re.MULTILINE)
    return f"{text.rstrip()}\n\n{new}\n".lstrip("\n")


def _tried(bench: Bench, switches: str, text: str) -> Edition:
    edition = bench.edition(bench.version(bench.book + switches, {bench.errata: text}))
    if switches:
        try:
            bench.edition(bench.version(bench.book, {bench.errata: text}))
        except RulesError as failure:
            hint = "Under Publish, switch every erratum on, and only the variant that this is for."
            message = "This fits only the version that is shown, so it would break the book."
            raise RulesError(
                *error("amendment", message, None, hint).diagnostics, *failure.diagnostics
            ) from None
    return edition


def add_starter(bench: Bench, switches: str, rule: Rule) -> None:
    """An erratum that changes nothing yet, with the rule's own lines as comments. Raises RulesError."""
    book = (edition := bench.sound(switches)).book
    heading = rule_starter.heading(book, rule, _new_name(edition, rule.title or f"rule {rule.number}"))
    lines = [line for text in rule_starter.amendments(book, rule) for line in text.split("\n")]
    comments = [
        "To change one of these lines, take away its # and edit it. Leave what follows `was` as it is.",
        *lines,
        f'clarify {rule.as_written} """What the rule now means."""',
    ]
    body = ['"""Why it changes, and who says so."""', *(f"# {line}" for line in comments)]
    add(bench, switches, [[f"{heading}:", *indented(body)]])


def remove_erratum(bench: Bench, name: str) -> None:
    """Raises RulesError."""
    text, stamp = bench.text(bench.errata)
    if not (found := [layer.span for layer in own_errata(bench) if layer.name == name]):
        raise gone()
    lines = text.split("\n")
    before, after = "\n".join(lines[: found[0].line - 1]), "\n".join(lines[found[0].end_line :])
    shorter = f"{before.rstrip()}\n\n{after.lstrip(chr(10))}".strip("\n") + "\n"
    _tried(bench, "", shorter)
    bench.folder.write(bench.errata, shorter, stamp)
