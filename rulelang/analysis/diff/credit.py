"""Which erratum, variant or amending file made a change, and in which of its rules."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from rulelang.amend import Book
from rulelang.analysis.diff.changes import WORDS, Change
from rulelang.citations import Origin, Rule
from rulelang.syntax import nodes as n
from rulelang.values import Thing


class _Amendment(NamedTuple):
    # As explanations cite it, such as "erratum misprint".
    layer: str
    rule: Rule | None


class _Record:
    """What the layers of one version did."""

    def __init__(self, book: Book) -> None:
        names = {layer.name for layer in book.layers if layer.on}
        declared = book.declared_layers
        labels = {name: f"{layer.sort} {name}" for name, layer in declared.items()}
        self.on = {labels[name] for name in names}
        # A file is a layer of its own only if it has something outside its errata and variants.
        amending = (file for file in book.files[1:] if not all(isinstance(x, n.Layer) for x in file.entries))
        self.on |= {f"file {file.stem}" for file in amending}
        self.superseders = {
            labels[other]: labels[name]
            for name in sorted(names)
            for other in sorted(declared[name].named("supersedes"))
        }
        # By what a diff would call the place, and by the declaration that it is in.
        self.at: dict[str, list[_Amendment]] = defaultdict(list)
        self.within: dict[str, list[_Amendment]] = defaultdict(list)
        for path, layer, rule in book.changes:
            first, last = path[0], path[-1]
            name = last if first.startswith("roster ") else first if len(path) == 1 else f"{first}.{last}"
            for place in dict.fromkeys((name, f"{first}[{last}]", ".".join(path))):
                self.at[place].append(_Amendment(layer, rule))
            host = first.removeprefix("roster ").removeprefix("map ").partition(".")[0]
            self.within[host].append(_Amendment(layer, rule))

    def hands_in(self, change: Change, origin: Origin | None) -> list[_Amendment]:
        """`origin` is that of what changed, as this version has it."""
        if origin is None:
            return self._amendments_to(change)
        hands = [_Amendment(x.layer, x.rule) for x in origin.amended if x.layer]
        hands += [_Amendment(origin.layer, None)] if origin.layer else []
        return hands if change.parts else hands + self._amendments_to(change)

    def _amendments_to(self, change: Change) -> list[_Amendment]:
        if change.parts:
            return self.at[
                change.path.replace('"', "") if change.parts[-1].sort == "example" else change.path
            ]
        if change.kind == "renamed":
            return self.at[f"the number of rule {change.old}"]
        return [] if change.path.endswith(WORDS) else self.at[f"the text of rule {change.rule}"]


class Credit:
    def __init__(self, old: Book, new: Book) -> None:
        self.records = _Record(old), _Record(new)
        # The layers that are on in one version only, each with the one that answers for it.
        superseders = self.records[0].superseders | self.records[1].superseders
        self.switched = {x: superseders.get(x, x) for x in self.records[0].on ^ self.records[1].on}
        # Whether no file has been edited, so that every change is some layer's doing.
        texts = set(old.version.files.values()), set(new.version.files.values())
        self.is_unedited = texts[0] <= texts[1] or texts[1] <= texts[0]

    def give(self, change: Change) -> None:
        """To the layers that have a hand in it in one version and not in the other."""
        hands = [x.hands_in(change, origin) for x, origin in zip(self.records, change.origins, strict=True)]
        if self.is_unedited and change.parts and _in_one_only(hands).isdisjoint(self.switched):
            # Of two calls that have changed places, the one that seems to have gone may be the other.
            top = change.parts[-1].top
            host = top.entity.kind if isinstance(top.entity, Thing) else top.name
            wider = [record.within[host] for record in self.records]
            hands = wider if _in_one_only(wider) else hands
        layers = _in_one_only(hands)
        layers = {self.switched[x] for x in layers if x in self.switched} or layers
        if self.is_unedited and not layers and len(set(self.switched.values())) == 1:
            layers = set(self.switched.values())
        change.layers = sorted(layers)
        rules = [x.rule for side in hands for x in side if x.layer in layers and x.rule]
        change.made_by = rules[-1] if rules else None


def _in_one_only(hands: list[list[_Amendment]]) -> set[str]:
    return {x.layer for x in hands[0]} ^ {x.layer for x in hands[1]}
