"""The file of a trained bot: a TOML table of weights for each side and site. docs/bots.md describes it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from rulelang.diagnostics import RulesError, Source, Span, error

FORMAT, VERSION = "rulelang bot", 1
SUFFIX = ".bot"
# Weights are kept in thousandths, so that both engines can add them up exactly.
ONE = 1_000
HEAVIEST = 10_000 * ONE
# By side, site and term.
Weights = Mapping[str, Mapping[str, Mapping[str, int]]]
_MAKE_ONE = "Make one with `rulelang train BOOK -o FILE`."


def count_of(weights: Weights) -> int:
    return sum(len(by_name) for by_site in weights.values() for by_name in by_site.values())


def bot_text(weights: Weights, note: str) -> str:
    lines = [f"# {line}" for line in note.splitlines()]
    lines += ["", f'format = "{FORMAT}"', f"version = {VERSION}"]
    for side, by_site in weights.items():
        for site, by_name in by_site.items():
            lines += ["", f"[weights.{_key(side)}.{_key(site)}]"]
            lines += [f"{_key(name)} = {weight / ONE:.12g}" for name, weight in by_name.items()]
    return "\n".join(lines) + "\n"


def _key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.ASCII) else json.dumps(name, ensure_ascii=False)


def read_weights(name: str, text: str) -> Weights:
    """Raises RulesError, with the line that is wrong."""
    import tomllib  # Every command imports this file, and few read a bot.

    source = Source(name, text)
    if FORMAT not in text:
        raise error("bot", "This is not a trained bot.", Span(source, 1, 1), _MAKE_ONE)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as failure:
        place = re.search(r"at line (\d+), column (\d+)", str(failure))
        line, column = map(int, place.groups()) if place else (text.rstrip().count("\n") + 1, 1)
        hint = 'A weight is written "name" = 1.5, with straight quotes and a decimal point, and only once.'
        raise error("bot", "This line of the bot cannot be read.", Span(source, line, column), hint) from None
    if document.get("format") != FORMAT or type(version := document.get("version")) is not int or version < 1:
        hint = f'It starts with the two lines `format = "{FORMAT}"` and `version = {VERSION}`.'
        raise error("bot", "This bot's heading is missing or damaged.", Span(source, 1, 1), hint)
    if version > VERSION:
        message = f"This bot has format {version}, and this rulelang reads {VERSION}."
        raise error("bot", message, _line_of(source, "version"), "Upgrade rulelang.")
    if strays := [key for key in document if key not in ("format", "version", "weights")]:
        raise _misplaced(source, strays[0])
    return {
        side: {
            site: {term: _weight(source, site, term, x) for term, x in _table(source, site, by_name).items()}
            for site, by_name in _table(source, side, by_site).items()
        }
        for side, by_site in _table(source, "weights", document.get("weights", {})).items()
    }


def _table(source: Source, key: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _misplaced(source, key)
    return value


def _misplaced(source: Source, key: str) -> RulesError:
    hint = "Weights go under a heading such as [weights.SIDE.ACTION]."
    return error("bot", f"`{key}` does not belong here.", _line_of(source, key), hint)


def _weight(source: Source, site: str, term: str, value: Any) -> int:
    if type(value) in (int, float) and abs(value) <= HEAVIEST // ONE:
        return round(float(value) * ONE)
    hint = f"Give a number from -{HEAVIEST // ONE} to {HEAVIEST // ONE}. Put a name with a dot in quotes."
    raise error("bot", f"`{term}` does not have a weight.", _line_of(source, site, term), hint)


def _line_of(source: Source, *keys: str) -> Span:
    """The first that has the last key, after lines with the others."""
    lines, number = source.text.split("\n"), 0
    for key in keys:
        later = (n for n in range(number, len(lines)) if key in lines[n] and not lines[n].startswith("#"))
        number = next(later, number)
    return Span(source, number + 1, 1)
