"""Carries a trained bot's weights across a renaming, which would otherwise seem to tilt a game."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher

from rulelang.bots.files import Weights
from rulelang.bots.policy import sites_of
from rulelang.program import Program


def new_names(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    """A name that has gone is taken to be the new one that stands in its place."""
    found: dict[str, str] = {}
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        gone = [name for name in old[start:end] if name not in new]
        come = [name for name in new[new_start:new_end] if name not in old]
        if len(gone) == len(come):
            found |= zip(gone, come, strict=True)
    return found


def renamed(weights: Weights, source: Program, target: Program) -> Weights:
    old, new = sites_of(source), sites_of(target)
    sides = new_names([*source.sides.members], [*target.sides.members])
    sites = new_names([*old], [*new])
    found: dict[str, dict[str, dict[str, int]]] = {}
    for side, by_site in weights.items():
        for site, by_name in by_site.items():
            there, terms = sites.get(site, site), {}
            if site in old and there in new:
                terms = new_names([x.name for x in old[site].terms], [x.name for x in new[there].terms])
            own = found.setdefault(sides.get(side, side), {})
            own[there] = {terms.get(name, name): weight for name, weight in by_name.items()}
    return found
