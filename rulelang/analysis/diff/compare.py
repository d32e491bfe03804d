"""Gathers every change between two versions, with the layer behind it and what it reaches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from attrs import Factory, frozen

from rulelang.analysis.diff.bodies import BodyDiff
from rulelang.analysis.diff.changes import MARKS, TACTICS, UNPLACED, Change
from rulelang.analysis.diff.credit import Credit
from rulelang.analysis.diff.equality import differences
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.moves import with_moves_joined
from rulelang.analysis.diff.order import order_changes
from rulelang.analysis.diff.parts import Outline, Part
from rulelang.analysis.diff.rosters import cell_changes, start_changes
from rulelang.analysis.diff.rules import match_rules, rule_changes
from rulelang.analysis.diff.tables import TableDiff
from rulelang.analysis.diff.wordings import wording_changes
from rulelang.analysis.reach import named_in
from rulelang.citations import Rule, natural
from rulelang.interpreter import Code
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.syntax import nodes as n
from rulelang.values import Thing


@frozen
class Comparison:
    matching: Matching
    # By rule number.
    changes: list[Change]
    # Those that show only with other errata or variants on or off.
    elsewhere: list[Change] = Factory(list)
    # The layers that are off in an amending file that only one version has. They change nothing as yet.
    on_offer: list[str] = Factory(list)

    @property
    def has_differences(self) -> bool:
        return bool(self.changes or self.elsewhere or self.on_offer)

    @property
    def every_change(self) -> list[Change]:
        return self.changes + self.elsewhere


def compare(old: Code, new: Code) -> Comparison:
    """The two versions as they stand. `compare_books` also looks at what is switched off in them."""
    matching = Matching(old, new)
    rules = match_rules(matching)
    has_renames = bool(matching.renames)
    changes = [change for a, b in matching.pairs for change in _within(matching, rules, a, b, has_renames)]
    changes = with_moves_joined(changes)
    changes += [_stray(matching.old, part, is_added=False) for part in matching.strays(matching.old)]
    changes += [_stray(matching.new, part, is_added=True) for part in matching.strays(matching.new)]
    changes += [*order_changes(matching), *rule_changes(matching, rules), *wording_changes(matching)]
    changes += _unplaced(matching, changes)
    users = _Users(matching)
    credit = Credit(old.program.book, new.program.book)
    for change in changes:
        credit.give(change)
        if change.affects_play and _is_only_quoted(matching, change, users):
            change.affects_play = False
        if change.affects_play:
            change.reaches = _reached(change.parts[-1], users)
    return Comparison(matching, sorted(changes, key=lambda change: natural(change.rule)))


def _unplaced(matching: Matching, changes: list[Change]) -> list[Change]:
    """A change for each declaration that differs, though nothing in it or that it uses is known to."""
    changed = {part.top for change in changes if change.affects_play for part in change.parts}
    changed |= {matching.partner[part] for part in changed if part in matching.partner}
    retuned = {part.top for change in changes for part in change.parts if part.sort == "tactic"}
    found = []
    for difference in differences(matching, changed):
        old, new = parts = difference.parts
        if difference.uses & changed or (not difference.affects_play and retuned & {old, new}):
            continue
        path, origins = (
            new.path + (UNPLACED if difference.affects_play else TACTICS),
            (old.origin, new.origin),
        )
        code = matching.old.forms(old) + matching.new.forms(new)
        found.append(
            Change(
                "changed", path, old.whole_text, new.whole_text, difference.affects_play, origins, parts, code
            )
        )
    return found


def _stray(outline: Outline, part: Part, is_added: bool) -> Change:
    text, affects, code = part.whole_text, part.can_affect_play, outline.forms(part)
    if is_added:
        return Change("added", part.path, None, text, affects, (None, part.origin), (part,), code)
    return Change("removed", part.path, text, None, affects, (part.origin, None), (part,), code)


def _marks(part: Part) -> str:
    """Those on its statements too."""
    marks = list(part.origin.all_marks)
    pending: list[object] = [*part.body]
    for node in pending:  # It grows as we go.
        marks += node.origin.marks if isinstance(node, n.Cited) else ()
        pending += (*getattr(node, "branches", ()), *getattr(node, "body", ()))
    words = (f"ruling {m.name}: {m.why}" if m.sort == "ruling" else f"{m.sort}: {m.why}" for m in marks)
    return " ".join(sorted(words))


def _within(
    matching: Matching, rules: dict[Rule, Rule], old: Part, new: Part, has_renames: bool
) -> Iterator[Change]:
    a, b, origins, parts = matching.old, matching.new, (old.origin, new.origin), (old, new)

    if old.name != new.name and new.sort != "require":
        yield Change(
            "renamed", new.path, old.name, new.name, _is_spelt(a, old) or _is_spelt(b, new), origins, parts
        )
    if matching.key(a.words(old.meaning, old.wording)) != matching.key(b.words(new.meaning, new.wording)):
        affects = new.can_affect_play and matching.key(a.play(old.meaning)) != matching.key(
            b.play(new.meaning)
        )
        code = old.own_forms + new.own_forms
        yield Change("changed", new.path, old.text, new.text, affects, origins, parts, code)
    is_rehoused = old.origin.rule and rules.get(old.origin.rule) is not new.origin.rule
    if is_rehoused and new.origin.rule and new.sort != "thing" and not _shares_its_rule(old, new):
        yield Change(
            "moved", new.path, f"rule {old.origin.number}", f"rule {new.origin.number}", False, origins, parts
        )
    if new.sort != "thing" and (marks := (_marks(old), _marks(new)))[0] != marks[1]:
        yield Change("changed", new.path + MARKS, marks[0] or None, marks[1] or None, False, origins, parts)
    # If the same text has come to mean something else, `_unplaced` finds that.
    is_untouched = not has_renames and (old.text, old.body) == (new.text, new.body)
    if (old.body or new.body) and not is_untouched:
        yield from BodyDiff(matching, old, new).changes()
    if old.sort == new.sort == "table":
        yield from TableDiff(matching, old, new).changes()
    elif isinstance(old.entity, Store) and isinstance(new.entity, Store) and old.entity.kind:
        yield from cell_changes(matching, old, new)
    elif isinstance(old.entity, Store) and isinstance(new.entity, Store) and old.entity.keys:
        yield from start_changes(matching, old, new)


def _is_spelt(outline: Outline, part: Part) -> bool:
    """Whether a rule can read its name."""
    if part.sort == "clause":
        return outline.noticed.names_clauses_of(part.top.name)
    if isinstance(part.entity, Thing):
        return outline.noticed.spells(outline.program.kinds[part.entity.kind])
    return outline.noticed.spells(outline.program.sides if part.sort == "side" else part.top.entity)


def _shares_its_rule(*parts: Part) -> bool:
    """A clause that moves only because its list does is no news."""
    return all(part.parent and part.parent.origin.rule is part.origin.rule for part in parts)


def _is_only_quoted(matching: Matching, change: Change, users: _Users) -> bool:
    """Whether it is to a constant text that only the words of rules use."""
    part = change.parts[-1]
    if part.sort != "const" or getattr(part.entity, "type", None) is not t.TEXT:
        return False
    texts = (text for side in (matching.old, matching.new) for x in side.program.prose.values() for text in x)
    is_quoted = any(part.entity in named_in(text.body) for text in texts)
    return is_quoted and not any(users.of(either) for either in change.parts)


class _Users:
    """Those of a version are worked out only if they are asked for."""

    def __init__(self, matching: Matching) -> None:
        self.matching, self._in = matching, cache(users_of)
        self._new = set(matching.new.every())

    def of(self, part: Part) -> list[Part]:
        return self._in(self.matching.new if part in self._new else self.matching.old).get(part, [])


def users_of(outline: Outline) -> dict[Part, list[Part]]:
    """For each part, the declarations that name it in play."""
    users: dict[Part, dict[Part, None]] = defaultdict(dict)
    for part in outline.every():
        for atom in outline.atoms(part) if part.can_affect_play and part.sort != "thing" else ():
            if (used := outline.by_entity.get(id(atom))) and used.top is not part.top:
                users[used][part.top] = None
    return {part: list(found) for part, found in users.items()}


def _reached(part: Part, users: _Users) -> list[Part]:
    """Up to the actions, phases and triggers that start things off."""
    reached = [part.top if part.is_clause else part]
    for user in reached:  # It grows as we go.
        if user is reached[0] or user.sort not in ("action", "phase", "trigger"):
            reached += [other for other in users.of(user) if other not in reached]
    return reached[1:]
