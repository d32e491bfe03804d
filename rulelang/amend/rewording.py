"""`reword` with `was`, which changes one phrase of a rule's text, or the words of a clause."""

from __future__ import annotations

import re

from msgspec.structs import replace

from rulelang.amend import amendments
from rulelang.amend.draft import Draft
from rulelang.citations import Rule
from rulelang.diagnostics import RulesError, error
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import on_one_line, unparse

# A phrase that is copied from a page or a word processor has these in place of the plain signs.
_ALIKE = ("'‘’", '"“”„', "-‐‑‒–—−")
# From here on, characters have no meaning of their own. Each stands for what one pair of braces holds.
_PRIVATE = 0xF0000


class _Texts:
    """Turns texts into plain strings, which can be searched, and back."""

    def __init__(self) -> None:
        self.filled_in: list[n.Expr] = []

    def flat(self, text: n.Template) -> str:
        self.filled_in += [x for x in text.parts if not isinstance(x, str) and x not in self.filled_in]
        return "".join(
            x if isinstance(x, str) else chr(_PRIVATE + self.filled_in.index(x)) for x in text.parts
        )

    def parts(self, flat: str) -> tuple[str | n.Expr, ...]:
        values = {chr(_PRIVATE + index): value for index, value in enumerate(self.filled_in)}
        pieces = re.split(f"([{''.join(values)}])", flat) if values else [flat]
        return tuple(values.get(piece, piece) for piece in pieces if piece)


def _pattern(phrase: str) -> re.Pattern[str]:
    """It finds whole words, however the lines are broken."""

    def sign(character: str) -> str:
        return next((f"[{signs}]" for signs in _ALIKE if character in signs), re.escape(character))

    words = r"\s+".join("".join(map(sign, word)) for word in phrase.split())
    return re.compile(rf"(?:(?<!\w)|(?!\w)){words}(?:(?!\w)|(?<!\w))")


def _with_phrase(texts: list[n.Template], change: n.RewordPhrase, what: str) -> list[n.Template]:
    """Raises RulesError unless the old phrase is there just once."""
    assert change.old
    plain = _Texts()
    old, new = plain.flat(change.old), " ".join(plain.flat(change.new).split())
    if not old.strip():
        raise error(
            "amendment", "There is no phrase after `was`.", change.span, "To add words, use `clarify`."
        )
    flats = [plain.flat(text) for text in texts]
    found = [(index, place) for index, flat in enumerate(flats) for place in _pattern(old).finditer(flat)]
    quoted = " ".join(unparse(change.old).split())
    if not found:
        raise _stale(texts, change, f"This says that {what} has the words {quoted}, but it does not.")
    if len(found) > 1:
        message = f"The words {quoted} come {len(found)} times in {what}."
        raise error("amendment", message, change.span, "Quote more of the sentence, in both phrases.")
    index, place = found[0]
    before, after = flats[index][: place.start()], flats[index][place.end() :]
    reworded = (before if new else before.rstrip(" ")) + new + after
    return [*texts[:index], n.Template(plain.parts(reworded), span=change.span), *texts[index + 1 :]]


def _stale(texts: list[n.Template], change: n.RewordPhrase, message: str) -> RulesError:
    now = on_one_line(texts)
    hint = f'It now reads: "{now}"' if now else "It has no words."
    if any(not isinstance(part, str) for text in texts for part in text.parts):
        hint += " Quote what is in braces as it stands. To change that value, use `set`."
    return error("stale-erratum", message, change.span, hint)


def reword_rule(draft: Draft, rule: Rule, change: n.RewordPhrase) -> None:
    if not change.old:
        hint = 'Add was "the old phrase". To replace all of its text, put the new text in triple quotes.'
        message = f"This does not say which words of rule {rule.number} it replaces."
        raise error("amendment", message, change.span, hint)
    draft.book.prose[rule] = _with_phrase(draft.book.prose.get(rule, []), change, f"rule {rule.number}")


def reword_clause(draft: Draft, change: n.RewordPhrase) -> None:
    path, span = change.path, change.span
    clause = amendments.find_clause(draft, path, span)
    if not isinstance(clause, n.Modifier | n.Clause):
        known = amendments.clause_names(draft, draft.find(path[0], span).node)
        raise draft.missing_part(path, "clause", known, span)
    new = change.new
    if change.old:
        now = n.Template((clause.words,) if clause.words else (), span=span)
        (new,) = _with_phrase([now], change, f"`{change.subject}`")
    words = [part for part in new.parts if isinstance(part, str)]
    if len(words) < len(new.parts):
        raise error("amendment", "Braces are not filled in for a clause.", span, "Write the words out.")
    draft.touch((*path, "words"), span, knowingly=bool(change.old))
    amendments.put_clause(draft, path, change, replace(clause, words="".join(words)), keeps_marks=True)
