"""Colours for a map: the customary one where a name suggests it, and light enough to write on."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, count

_CUSTOMARY = {
    "#b9dcf0": "sea ocean water lake river coast gulf",
    "#a9cf9b": "woods wood forest jungle trees",
    "#f4f0dc": "clear open plain plains flat steppe",
    "#dcebb9": "lawn grass grassland field farm fertile cultivated",
    "#f3dfa6": "desert sand beach dunes",
    "#dbc69c": "rough hill hills broken",
    "#bb9f80": "mountain mountains summit peak",
    "#b5d6c8": "marsh swamp bog",
    "#e8b4a4": "city town urban building indoors village settlement",
    "#eef4f8": "glacier ice snow",
    "#e4e2de": "road track",
    "#c6c7cb": "street out impassable",
}
_OTHERS = ("#cfc4e6", "#f5cf9b", "#b4c9e8", "#eec3d9", "#e3e39a", "#a8d8d4", "#d6c1b0", "#c4d4ae", "#f0b8b0")


def fills(names: Iterable[str]) -> dict[str, str]:
    """A different one for each name."""
    found = dict.fromkeys(names, "")
    for name in sorted(found, key=lambda name: name.count(" ")):  # Forest comes before light forest.
        words = name.lower().split()
        fitting = (colour for word in words for colour, usual in _CUSTOMARY.items() if word in usual.split())
        found[name] = next((colour for colour in fitting if colour not in found.values()), "")
    spare = chain(_OTHERS, (f"hsl({step * 137 % 360} 45% {84 - step % 3 * 6}%)" for step in count(1)))
    return {name: colour or next(spare) for name, colour in found.items()}
