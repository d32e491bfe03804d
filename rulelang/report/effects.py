"""What has come of an action, in words: how the position afterwards differs from that before."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from rulelang.analysis.asking.chances import End
from rulelang.analysis.asking.scene import Scene
from rulelang.interpreter.position import Position
from rulelang.interpreter.trace import events as e
from rulelang.interpreter.trace.events import Shown
from rulelang.interpreter.untold import Untold
from rulelang.play.names import Names
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.program.layout import place_field
from rulelang.report.sentences import Sentences
from rulelang.spelling import capital
from rulelang.values import Thing, Value, things_in

UNKNOWN = "It depends on something that is hidden"


class Effects:
    """Each piece is called what it was before, so that one loss reads alike in every outcome."""

    def __init__(self, scene: Scene, before: Position, other: Names | None) -> None:
        self.scene, self.before, self.program = scene, before, scene.program
        self.names, words = scene.names(before, other), scene.program.words
        self.sentences = Sentences(scene.program, None, words.for_outcomes())
        # Bookkeeping is left out, unless the book has words for it here.
        worded = {path.partition(" ")[0] for path, entry in words.entries.items() if entry.outcome}
        places = {place_field(self.program, kind) for kind in self.program.kinds.values()}
        told = (x for x in self.program.stores if x in places or x.path in worded or not x.is_unlogged)
        self.stores = [store for store in told if not store.is_internal]
        self._printed: dict[Thing, str] = {}

    def of(self, end: End) -> list[str]:
        if not (after := end.position):
            return [UNKNOWN]
        lines = [line for kind in self.program.kinds.values() for line in self._of_kind(kind, after)]
        for store in self.stores:
            if not store.kind and self._differs(store, after):
                keys = dict.fromkeys([*self.before.keys_of(store), *after.keys_of(store)])
                lines += [self._change(store, key, after) for key in keys]
        if end.ending:
            lines.append(self.sentences.ending(e.Ended(end.ending)))
        # Two pieces may have one name.
        counted = Counter(capital(line.rstrip(".")) for line in lines if line)
        return [line + (f" ({count} of them)" if count > 1 else "") for line, count in counted.items()]

    def _differs(self, store: Store, after: Position) -> bool:
        return bool(after.cells[store.index] != self.before.cells[store.index])

    def _of_kind(self, kind: t.Kind, after: Position) -> Iterator[str]:
        place = place_field(self.program, kind)
        stores = [store for store in self.stores if store.kind is kind and self._differs(store, after)]
        if not (stores or self._differs(kind.living, after)):
            return
        for thing in self.before.living(kind):
            if not after.exists(thing):
                yield self.sentences.deletion(self._shown(thing, after))
                continue
            lines = {store: self._change(store, thing, after) for store in stores}
            has_left = place in lines and lines[place] and after.get(place, thing) is None
            if place and has_left and sum(map(bool, lines.values())) > 1:  # Another line says why.
                del lines[place]
            yield from lines.values()
        for thing in after.living(kind):
            if not self.before.has(kind, thing):
                yield self.sentences.creation(e.Created(self._shown(thing, after), None, {}))

    def _change(self, store: Store, key: Value, after: Position) -> str:
        changed = self._changed(store, key, after)
        return self.sentences.change([changed]) if changed else ""

    def _changed(self, store: Store, key: Value, after: Position) -> e.Changed | None:
        try:
            old, new = self.before.get(store, key), after.get(store, key)
        except Untold:
            return None
        if old == new:
            return None
        place, was, now = (self._shown(x, after) for x in (key, old, new))
        event = e.Changed(store, place, was, now, None)
        event.keys = tuple(self._shown(x, after) for x in key) if store.key_names else ()
        if type(old) is type(new) is tuple:
            gained, lost = (tuple((Counter(a) - Counter(b)).elements()) for a, b in ((new, old), (old, new)))
            event.gained, event.lost = self._shown(gained, after), self._shown(lost, after)
        return event

    def _shown(self, value: Value, after: Position) -> Shown:
        is_old = all(self.before.has(self.program.kinds[x.kind], x) for x in things_in(value))
        if not (is_old and isinstance(value, Thing)):
            return Shown(value, (self.names if is_old else self.scene.names(after)).printed(value))
        if value not in self._printed:
            self._printed[value] = self.names.printed(value)
        return Shown(value, self._printed[value])
