"""A rule's declarations as source, as they stand after every amendment."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from rulelang.citations import Rule
from rulelang.program import Program
from rulelang.syntax import nodes as n
from rulelang.syntax.headings import heading
from rulelang.syntax.unparse import unparse

# A line, and how deep it is indented.
Line = tuple[int, str]


def sources(program: Program) -> dict[Rule | None, list[Line]]:
    """A clause added from afar stands under its own rule. Grids are shown elsewhere."""
    found: dict[Rule | None, list[Line]] = {}
    for node in program.book.declarations:
        if not isinstance(node, n.Declaration) or isinstance(node, n.Invariant) or hasattr(node, "rows"):
            continue
        rule = node.origin.rule
        lines = found.setdefault(rule, [])
        lines.append((0, _opening(node)))
        for clause in getattr(node, "clauses", ()):
            own = program.clause_origins[clause.id].rule
            if own is rule and not isinstance(node, n.Const | n.Def):
                lines.append((1, _clause(clause, "")))
            else:
                found.setdefault(own, []).append((0, _clause(clause, f"{node.name}.")))
        for member in getattr(node, "members", ()) if not isinstance(node, n.Enum) else ():
            text = f"{member.name}: {heading(member)}" if isinstance(member, n.Field) else heading(member)
            if member.origin.rule in (rule, None):
                lines.append((1, text))
            else:
                found.setdefault(member.origin.rule, []).append((0, f"{node.name}.{text}"))
        lines += _statements(getattr(node, "body", ()), 1)
    return found


def _opening(node: n.Declaration) -> str:
    text = heading(node)
    match node:
        case n.Const(name):
            return f"const {name} = {text}"
        case n.Var(name, keys, type):
            keyed = f"[{', '.join(map(heading, keys))}]" if keys else ""
            return f"var {name}{keyed}{':' if type else ' ='} {heading(replace(node, keys=()))}"
        case n.Enum(name, members):
            return f"enum {name}: {', '.join(member.name for member in members)}"
    return text if isinstance(node, n.Event | n.Hide) else f"{text}:"


def _clause(node: n.Modifier | n.Clause | n.Require, host: str) -> str:
    text = heading(node)
    if isinstance(node, n.Clause):
        words = f' "{node.words}"' if node.words else ""
        return f"{node.sort} {host}{node.path[-1]}{words}{text.removeprefix(node.sort)}"
    return (
        f"{'modifier ' if host else ''}{host}{node.path[-1]}: {text}"
        if isinstance(node, n.Modifier)
        else text
    )


def _statements(body: n.Body, depth: int) -> Iterator[Line]:
    for node in body:
        if isinstance(node, n.Match):  # Its subject is worked out once, and may roll.
            yield depth, heading(node)
            for arm in node.branches:
                yield depth + 1, heading(arm)
                yield from _statements(arm.body, depth + 2)
            continue
        for text, inner in blocks(node):
            if text:
                yield depth, text
            yield from _statements(inner, depth + 1 if text else depth)


def blocks(node: n.Statement) -> list[tuple[str, n.Body]]:
    """Each heading of a statement, with the statements under it."""
    match node:
        case n.Inserted(_, body):
            return [("", body)]
        case n.If(branches, otherwise):
            found = [
                (f"el{heading(branch)}" if i else heading(branch), branch.body)
                for i, branch in enumerate(branches)
            ]
            return [*found, ("else:", otherwise)] if otherwise else found
        case n.Match(subject, arms):
            return [(f"if {unparse(subject)} is {heading(arm)}", arm.body) for arm in arms]
    return [(heading(node), getattr(node, "body", ()))]
