"""What `simulate --profile` found, as text and JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from rulelang.analysis.profile import Profile
from rulelang.diagnostics import plural
from rulelang.program import prices
from rulelang.program.declarations import Function, Routine
from rulelang.report.text import columns

_MOST_RULES, _MOST_PARTS = 8, 15
# What an editor would call the parts that the checker makes.
_SORTS = {"part": "the choices of", "search": "map searches with", "guard": "trigger", "when": "trigger"}


class _Part(NamedTuple):
    rule: str
    name: str
    in_all: float
    own: float
    calls: int


def _name(part: Function | Routine) -> str:
    return f"{_SORTS.get(part.sort, part.sort)} {part.name}"


def _parts(profile: Profile) -> list[_Part]:
    """The dearest first. The pieces of one declaration are counted together."""
    found: dict[tuple[str, str], _Part] = {}
    for part, work in profile.parts.items():
        if part and work.calls:
            key = part.origin.number if part.origin.rule else "", _name(part)
            *_, in_all, own, calls = found.get(key, _Part(*key, 0, 0, 0))
            shares = in_all + work.in_all / profile.fuel, own + work.own / profile.fuel
            found[key] = _Part(*key, *shares, calls + (work.calls if isinstance(part, Function) else 0))
    return sorted(found.values(), key=lambda part: (-part.in_all, part.rule, part.name))


def _rules(profile: Profile) -> list[tuple[tuple[str, str], float]]:
    """The number and title of each, with the share of its own declarations."""
    fuel: Counter[tuple[str, str]] = Counter()
    for part, work in profile.parts.items():
        rule = part and part.origin.rule
        fuel[
            (rule.number, rule.title) if rule else ("", "outside any rule" if part else "the bot, and offers")
        ] += work.own
    return [(rule, count / profile.fuel) for rule, count in fuel.most_common() if count]


def _steps(profile: Profile) -> int:
    return profile.fuel // prices.STEP // profile.games


def profile_json(profile: Profile) -> dict[str, Any]:
    return {
        "games": profile.games,
        "steps": _steps(profile),
        "rules": [
            {"rule": number or None, "title": title, "share": f"{share:.4f}"}
            for (number, title), share in _rules(profile)
        ],
        "parts": [
            {
                "rule": x.rule or None,
                "name": x.name,
                "share": f"{x.in_all:.4f}",
                "own": f"{x.own:.4f}",
                "calls": x.calls,
            }
            for x in _parts(profile)
        ],
    }


def profile_text(profile: Profile) -> Iterator[str]:
    games = "the first game" if profile.games == 1 else f"the first {plural(profile.games, 'game')}"
    yield f"Where the work goes, in {games}. A game takes about {plural(_steps(profile), 'step')}."
    rules = [[number, title, f"{share:5.1%}"] for (number, title), share in _rules(profile)[:_MOST_RULES]]
    yield from ("", *columns([["Rule", "Title", "Share"], *rules]))
    parts = [
        [
            x.rule,
            x.name,
            f"{x.in_all:5.1%}",
            f"{x.own:5.1%}",
            f"{x.calls // profile.games:,}" if x.calls else "",
        ]
        for x in _parts(profile)[:_MOST_PARTS]
    ]
    yield from (
        "",
        *columns([["Rule", "Part", "With the defs that it uses", "Alone", "Uses a game"], *parts]),
    )
