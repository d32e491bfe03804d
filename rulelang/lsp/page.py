"""A file as it is being typed.

The line under the cursor seldom parses, and the parser then drops its whole declaration. So what is
near the cursor is read from the text, by indentation and a few patterns.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from attrs import frozen

from rulelang.diagnostics import Source, Span
from rulelang.syntax.files import CONTAINER

_NOT_CODE = re.compile(
    r'(?P<row>^[ \t]*\|.*)|(?P<comment>#.*)|"""(?s:.*?)(?:"""(?!")|\Z)|"(?:[^"\\\n]|\\.)*"?', re.MULTILINE
)
# What stands for each character of a text and of a comment.
TEXT, COMMENT = "~", "#"
_NAME = r"[^\W\d]\w*"
# After a name is bound, the names that tell its type: `Unit`, `unit.at.links` or `units_of(`.
_SOURCE = rf"\[*\s*(?P<source>{_NAME}(?:\.{_NAME})*\(?)?"
_LET = re.compile(rf"\b(?:let|var)\s+(?P<name>{_NAME})\s*[:=]\s*(?:new\s+)?{_SOURCE}")
_LOOP = re.compile(rf"\bfor\s+(?P<name>{_NAME})\s+in\b\s*(?={_SOURCE})")
_PARAMETER = re.compile(rf"[(,]\s*(?P<name>{_NAME})\s*:\s*{_SOURCE}")
_PICK = re.compile(rf"[(,]\s*(?P<name>{_NAME})\s+in\b\s*(?={_SOURCE})")
# The names in `lose(n):` and `on destroyed(unit)`.
_BINDERS = re.compile(r"(?:^\s*|\b(?:on|before|after)\s+)[\w.]+\(([\w\s,]*)\)(?=\s*:|\s+(?:if|once|for)\b)")
# Declarations that see the parameters of another.
_GUEST = re.compile(
    rf"\s*(?:(?:replace\s+)?(?:modifier|forbid|allow|tactic)|insert\s+\w+|replace\s+step)\s+({_NAME})\."
    rf"|\s*trigger\b.*?\b(?:before|after)\s+({_NAME})"
)


@frozen
class Local:
    name: str
    span: Span
    source: str


def _masked(found: re.Match[str]) -> str:
    if found["row"]:
        return found[0]
    if found["comment"]:
        return COMMENT * len(found[0])
    return re.sub(r"(\{[^{}\n]*\}?)|.", lambda piece: piece[1] or TEXT, found[0])


class Page:
    """Lines count from 1."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.lines = ["", *source.text.split("\n")]
        # The same, with texts and comments masked. What is in a text's braces is code.
        self.code = ["", *_NOT_CODE.sub(_masked, source.text).split("\n")]
        # For each line, the first line of its statement.
        self.starts = [0]
        start = depth = 0
        for number, line in enumerate(self.code[1:], 1):
            if line.strip(f" \t{COMMENT}") and not line.startswith(TEXT):
                goes_on = self.indent(number) > self.indent(start) or line.lstrip()[0] in ")]"
                if depth <= 0 or not goes_on:
                    start, depth = number, 0
                if not line.lstrip().startswith("|"):
                    depth += sum(map(line.count, "([")) - sum(map(line.count, ")]"))
            elif not line.startswith(TEXT) and depth <= 0:
                self.starts.append(number)
                continue
            self.starts.append(start)

    def indent(self, number: int) -> int:
        return len(self.code[number]) - len(self.code[number].lstrip())

    def _is_statement(self, number: int) -> bool:
        return self.starts[number] == number and bool(self.code[number].strip(f" \t{COMMENT}"))

    def _lines_of(self, start: int) -> range:
        end = start + 1
        while end < len(self.starts) and self.starts[end] == start:
            end += 1
        return range(start, end)

    def statement(self, number: int) -> str:
        """The whole statement that this line is in, as typed."""
        start = self.starts[number]
        margin = self.lines[start][: self.indent(start)]
        return "\n".join(self.lines[line].removeprefix(margin) for line in self._lines_of(start)).strip()

    def block_end(self, start: int) -> int:
        """The last line of what is indented under this one."""
        last = start
        for number in filter(self._is_statement, range(start + 1, len(self.code))):
            if self.indent(number) <= self.indent(start):
                break
            last = number
        return self._lines_of(self.starts[last])[-1]

    def _outward(self, number: int) -> Iterator[tuple[int, bool]]:
        """Each statement from here back to the head of the declaration, and whether it holds this line."""
        start = self.starts[number]
        if CONTAINER.match(self.code[start]):
            return
        yield start, True
        depth, passed = self.indent(start), []
        for above in filter(self._is_statement, range(start - 1, 0, -1)):
            if self.indent(above) >= depth:
                passed.append((above, False))
                continue
            if CONTAINER.match(self.code[above]):
                return
            yield from (*passed, (above, True))
            depth, passed = self.indent(above), []

    def host(self, number: int) -> str | None:
        """The declaration whose parameters are seen here, as a clause from afar sees its list's."""
        heads = [start for start, holds in self._outward(number) if holds]
        found = _GUEST.match(self.code[heads[-1]]) if heads else None
        return found and (found[1] or found[2])

    def locals(self, number: int) -> Iterator[Local]:
        """Those that can be seen from this line, nearest first."""
        outward = list(self._outward(number))
        for start, holds in outward:
            is_head = start == outward[-1][0]
            patterns = [] if is_head else [_LET]
            if holds:
                patterns += [_LOOP, _PARAMETER]
            if re.match(r"\s*(replace\s+)?action\s", self.code[start]):
                patterns.append(_PICK)
            for line in self._lines_of(start):
                code = self.code[line]
                # A parameter may open a continued line.
                code = f",{code[1:]}" if line > start and code[:1].isspace() else code
                for found in (found for pattern in patterns for found in pattern.finditer(code)):
                    span = Span(self.source, line, found.start("name") + 1)
                    yield Local(found["name"], span, found["source"] or "")
                if holds and (binders := _BINDERS.search(code)):
                    for name in re.finditer(_NAME, binders[1]):
                        yield Local(name[0], Span(self.source, line, binders.start(1) + name.start() + 1), "")


@lru_cache(maxsize=32)
def _page(name: str, text: str) -> Page:
    return Page(Source(name, text))


def page_of(source: Source) -> Page:
    return _page(source.name, source.text)
