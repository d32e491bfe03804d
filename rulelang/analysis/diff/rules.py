"""Compares the numbers, titles and text of rules. None of that affects play."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from rulelang.analysis.diff.changes import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Outline
from rulelang.citations import Origin, Rule
from rulelang.interpreter.memory import Mode


def match_rules(matching: Matching) -> dict[Rule, Rule]:
    """The new version's rule for each of the old one's."""
    olds, news = list(matching.old.program.book.rules), list(matching.new.program.book.rules)
    pairs: dict[Rule, Rule] = {}

    def pair(old: Rule, new: Rule) -> None:
        if old in olds and new in news:
            olds.remove(old)
            news.remove(new)
            pairs[old] = new

    def pair_by(key: Callable[[Rule], Hashable]) -> None:
        for old, new in [(old, new) for old in olds for new in news if key(old) == key(new)]:
            pair(old, new)

    pair_by(lambda rule: (rule.number, rule.title))
    pair_by(lambda rule: rule.title or rule)
    shared = Counter(
        (a.origin.rule, b.origin.rule) for a, b in matching.pairs if a.origin.rule and b.origin.rule
    )
    for (old, new), _ in shared.most_common():
        assert old and new
        pair(old, new)
    pair_by(lambda rule: rule.number)
    return pairs


def text_of(outline: Outline, rule: Rule | None) -> str:
    code = outline.code
    texts = (
        code.function(text, Mode.PLAIN)(code.start.cells) for text in outline.program.prose.get(rule, ())
    )
    with code.located():
        return " ".join(" ".join(texts).split())


def _wording(matching: Matching, outline: Outline, rule: Rule | None) -> Hashable:
    """With its constants not filled in: a changed constant is reported once, as itself."""
    atoms = outline.words(*(text.body for text in outline.program.prose.get(rule, ())))
    return matching.key([" ".join(atom.split()) if isinstance(atom, str) else atom for atom in atoms])


def rule_changes(matching: Matching, pairs: dict[Rule, Rule]) -> Iterator[Change]:
    old, new = matching.old, matching.new
    for what in ("title", "edition"):
        before, after = (getattr(outline.program.book, what) for outline in (old, new))
        if before != after:
            yield Change("changed", what, before, after, False, (None, None))
    matched: list[tuple[Rule | None, Rule | None]] = [(None, None), *pairs.items()]
    for a, b in matched:
        origins = (Origin(a), Origin(b))
        if a and b and a.number != b.number:
            yield Change("renamed", f"rule {b.number}", a.number, b.number, False, origins)
        if a and b and a.title != b.title:
            yield Change("changed", "title", a.title, b.title, False, origins)
        if _wording(matching, old, a) != _wording(matching, new, b):
            yield Change("changed", "text", text_of(old, a), text_of(new, b), False, origins)
    for outline, known in ((old, set(pairs)), (new, set(pairs.values()))):
        for rule in outline.program.book.rules:
            # A rule that is only a heading for its declarations is told of through them.
            if rule not in known and (text_of(outline, rule) or not rule.declarations):
                text, origin = f"{rule.title}. {text_of(outline, rule)}".strip(), Origin(rule, rule.layer)
                if outline is old:
                    yield Change("removed", "text", text, None, False, (origin, None))
                else:
                    yield Change("added", "text", None, text, False, (None, origin))
