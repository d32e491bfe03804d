"""A rule's text as sentences that can be typed over, and the `reword` that comes of it."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from rulelang.citations import Rule
from rulelang.diagnostics import error
from rulelang.editing.rule_starter import as_typed
from rulelang.interpreter import Code
from rulelang.interpreter.memory import Mode
from rulelang.report.edits import paragraphs
from rulelang.report.passages import sentences_of
from rulelang.syntax import nodes as n

# From here on, characters have no meaning of their own. Each stands for what one pair of braces holds.
_PRIVATE = 0xF0000
_BLANK = re.compile("([\U000f0000-\U000ffffd])")
# Words that are kept on each side of a change, so that the erratum can be read.
_CONTEXT = 2


class Prose:
    """Its sentences are *flat*: each has one character for each value that is filled in."""

    def __init__(self, code: Code, rule: Rule) -> None:
        self.rule = rule
        # For each such character, its expression and its value in print.
        self.blanks: dict[str, tuple[n.Expr, str]] = {}
        written = zip(code.program.book.prose.get(rule, ()), code.program.prose.get(rule, ()), strict=True)
        with code.located():
            flats = [self._flat(x, code.function(run, Mode.PLAIN)(code.start.cells)) for x, run in written]
        self.paragraphs = [sentences_of(line) for line in paragraphs(flats).splitlines()]
        self.sentences = [sentence for paragraph in self.paragraphs for sentence in paragraph]

    def _flat(self, template: n.Template, filled: str) -> str:
        pattern = "".join(re.escape(x) if isinstance(x, str) else "(.*?)" for x in template.parts)
        found = re.fullmatch(pattern, filled, re.DOTALL)
        values, flat = iter(found.groups() if found else ()), ""
        for part in template.parts:
            if isinstance(part, str):
                flat += _BLANK.sub("\ufffd", part)
            else:
                flat += (sign := chr(_PRIVATE + len(self.blanks)))
                self.blanks[sign] = part, next(values, "")
        return flat

    def pieces(self, flat: str) -> list[str | tuple[n.Expr, str]]:
        return [self.blanks.get(piece, piece) for piece in _BLANK.split(flat) if piece]

    def shown(self, flat: str) -> str:
        return "".join(x if isinstance(x, str) else x[1] for x in self.pieces(flat))

    def _quoted(self, words: list[str]) -> str:
        parts = tuple(x if isinstance(x, str) else x[0] for x in self.pieces(" ".join(words)))
        return f'"{as_typed(n.Template(parts, span=self.rule.span))}"'

    def rewording(self, flat: str, typed: str) -> list[str]:
        """The line that turns a sentence into what was typed; none if they are alike. Raises RulesError."""
        old = flat.split()
        new = self._keeping_blanks(old, typed)
        if new == old:
            return []
        same_start = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
        start = min(len(old), len(new)) if same_start is None else same_start
        tails = zip(old[start:][::-1], new[start:][::-1], strict=False)
        end = next((i for i, (a, b) in enumerate(tails) if a != b), min(len(old), len(new)) - start)
        whole = " ".join(self.sentences)
        for context in range(_CONTEXT, len(old) + _CONTEXT):
            first, spare = max(0, start - context), max(0, end - context)
            if whole.count(" ".join(was := old[first : len(old) - spare])) == 1:
                break
        now = new[first : len(new) - spare]
        return [f"reword {self.rule.as_written} {self._quoted(now)} was {self._quoted(was)}"]

    def _keeping_blanks(self, old: list[str], typed: str) -> list[str]:
        """The words that were typed. A value that is still among them is filled in as before."""
        typed = _BLANK.sub("", " ".join(typed.split()))
        shown = [self.shown(word).replace(" ", "\0") for word in old]
        for word in shown:
            typed = typed.replace(word.replace("\0", " "), word)
        words, new = typed.split(), []
        for tag, i, j, k, m in SequenceMatcher(None, shown, words, autojunk=False).get_opcodes():
            lost, gained = " ".join(old[i:j]), " ".join(words[k:m]).replace("\0", " ")
            for sign in _BLANK.findall(lost) if tag == "replace" else ():
                value = self.blanks[sign][1]
                gained, count = re.subn(rf"(?<![\w.]){re.escape(value)}(?!\w|\.\d)", sign, gained, count=1)
                if not count and re.search("[0-9]", gained):
                    hint = "Leave it as it is here. Click the number itself, and the words will follow."
                    raise error("usage", f"The {value} in this sentence is one that play uses.", None, hint)
            new += old[i:j] if tag == "equal" else gained.split()
        return new
