"""A diff for someone who reads no code: rule by rule, in the words of an errata sheet."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from rulelang.analysis.diff import Change, Comparison
from rulelang.citations import Rule, is_numbered, natural
from rulelang.diagnostics import listing, plural
from rulelang.report.change_words import ChangeWords
from rulelang.report.diff_by_rule import summary_text, version_title
from rulelang.report.text import columns, rules_listed
from rulelang.report.told import Told
from rulelang.spelling import capital, printed_number, spaced

_WIDTH = 100
# Without --all, a rule gets no more lines of one grid than this, and asides are only counted past it.
_MOST_LINES = 12
_MOST_NAMED = 6


def words_text(comparison: Comparison, in_full: bool = False) -> Iterator[str]:
    words = cache(ChangeWords)
    sorts = {x: words(x.found_in or comparison.matching).tell(x).sort for x in comparison.every_change}
    shown = [change for change, sort in sorts.items() if sort != "aside"]
    left_out = 0 if in_full or len(sorts) - len(shown) <= _MOST_LINES else len(sorts) - len(shown)
    yield from by_rule(comparison, shown if left_out else list(sorts), in_full)
    yield from summary_text(comparison)
    if left_out:
        yield f"--all also lists {plural(left_out, 'change')} to examples, tactics, names and notes."
    if "mechanism" in sorts.values():
        yield "--detail shows the code that has changed."


def by_rule(comparison: Comparison, changes: list[Change], in_full: bool) -> Iterator[str]:
    for ending, in_version in groupby(changes, lambda change: change.only_in):
        yield from () if ending is None else [version_title(ending)]
        for _, group in groupby(in_version, lambda change: change.rule):
            own = list(group)
            words = ChangeWords(own[0].found_in or comparison.matching)
            yield _heading(own)
            yield from _rule([(x, told, words.odds(x)) for x, told in words.tell_all(own)], in_full)
            yield from (*_wrapped(_reach(own)), "")


def cited(rule: Rule) -> str:
    number = printed_number(rule.number) if is_numbered(rule.number) or not rule.title else ""
    return f"{number} {rule.title}".strip()


def _heading(changes: list[Change]) -> str:
    rule = changes[0].filed_under
    layers = sorted({spaced(layer) for change in changes for layer in change.layers})
    return (cited(rule) if rule else "General") + (f"  ({', '.join(layers)})" if layers else "")


def _wrapped(text: str, indent: str = "  ") -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, initial_indent=indent, subsequent_indent=indent + "  ", break_on_hyphens=False
    )


def _rule(entries: list[tuple[Change, Told, str]], in_full: bool) -> Iterator[str]:
    worded = sorted(
        (x for x in entries if x[1].sort != "mechanism"),
        key=lambda x: (x[1].sort == "aside", bool(x[0].parts)),
    )
    for _, group in groupby(worded, lambda entry: entry[0].parts[-1:] and entry[0].parts[-1].top):
        same = list(group)
        most = len(same) if in_full or len(same) <= _MOST_LINES else _MOST_LINES // 2
        for change, told, odds in same[:most]:
            yield from _entry(change, told, odds)
        yield from (
            [f"  ... and {len(same) - most:,} more like these, which --all lists."] if same[most:] else ()
        )
    if names := list(dict.fromkeys(told.subject for _, told, _ in entries if told.sort == "mechanism")):
        most = len(names) if in_full else _MOST_NAMED
        yield from _wrapped(f"The mechanics change: {listing(names, most=most)}.")


def _entry(change: Change, told: Told, odds: str) -> Iterator[str]:
    where = f" (rule {spaced(change.amends_rule)})" if change.amends_rule else ""
    if told.passages:
        for passage in told.passages:
            yield from _wrapped(f"{capital(told.subject) or 'Text'}{where}: {passage.marked}")
    else:
        yield from _wrapped(told.sentence + where)
    yield from columns(told.grid, "    ")
    yield from _wrapped(odds, "    ")


def _reach(changes: list[Change]) -> str:
    own = {change.rule for change in changes}
    rules = {x.origin.number: x.origin.rule for change in changes for x in change.reaches if x.origin.rule}
    others = [cited(rules[number]) for number in sorted(rules.keys() - own, key=natural)]
    return f"It bears on {rules_listed(others, _MOST_NAMED)}." if others else ""
