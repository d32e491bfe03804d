"""Checks the text of rules: the constants filled into it, and its cross-references."""

from __future__ import annotations

import re

from rulelang.check import expressions as e
from rulelang.check.context import Context
from rulelang.check.scope import Scope
from rulelang.citations import Origin
from rulelang.diagnostics import Span, suggest
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.syntax import nodes as n

# Words in square brackets are a reference only with a digit or an underscore, so "[sic]" is none.
REFERENCE = re.compile(r"\[([\w.()]*[0-9_][\w.()]*)\]")


def check_prose(context: Context) -> None:
    book = context.book
    numbers = {rule.number for rule in book.rules} | book.other_numbers
    for rule, paragraphs in (*book.prose.items(), (None, book.remarks)):
        for text in paragraphs:
            function = context.function("text", "text", Origin(rule), text.span)
            value = e.infer(Scope.of(context, function, "A rule's text"), text)
            function.type, function.body = t.TEXT, (ir.Return(text.span, value),)
            if paragraphs is not book.remarks:
                context.program.prose.setdefault(rule, []).append(function)
            for part in text.parts:
                for number in REFERENCE.findall(part) if isinstance(part, str) else ():
                    if number not in numbers and number not in book.lost:
                        hint = suggest(number, numbers) or "Correct the number, or take out the brackets."
                        context.fail(
                            "bad-reference", f"There is no rule {number}.", _place(text, number), hint
                        )


def _place(text: n.Template, number: str) -> Span:
    source, first = text.span.source, text.span.line
    for line, words in enumerate(source.text.split("\n")[first - 1 :], first):
        if f"[{number}]" in words:
            column = words.index(f"[{number}]") + 1
            return Span(source, line, column, line, column + len(number) + 2)
    return text.span
