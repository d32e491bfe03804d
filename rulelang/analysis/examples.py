"""Runs a book's examples."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from attrs import evolve, frozen

from rulelang.amend import Book, Version, resolve
from rulelang.analysis.versions import other_variants
from rulelang.check import check
from rulelang.citations import Origin
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Tracer
from rulelang.interpreter.script import run_example
from rulelang.program.declarations import Routine
from rulelang.syntax import nodes as n


@frozen
class Outcome:
    title: str
    origin: Origin
    failure: RulesError | None
    # What happened, if it failed.
    tracer: Tracer | None
    # Why it is set aside, if it rests on stand-ins that have been replaced. It then has no failure.
    outdated: str = ""


def versions_with_examples(code: Code) -> Iterator[tuple[Code, list[Routine]]]:
    """The version with all its examples, then each variant that is off with its own."""
    yield code, code.program.examples
    for _, program in other_variants(code.program, _with_own_examples):
        yield Code(program), program.examples


def _with_own_examples(variant: str, book: Book) -> Book:
    def is_kept(node: n.Cited) -> bool:
        is_own = f"variant {variant}" in node.origin.layers or book.examples_needing.get(node.span) == variant
        return is_own or not isinstance(node, n.Example)

    kept = (list(filter(is_kept, nodes)) for nodes in (book.declarations, book.set_aside))
    return evolve(book, declarations=next(kept), set_aside=next(kept))


def run_examples(code: Code, only: str = "") -> Iterator[Outcome]:
    """`only` is a rule's number, or part of a title. Raises RulesError if a variant does not load."""

    def is_wanted(title: str, origin: Origin) -> bool:
        return only == origin.number or only.casefold() in title.casefold()

    for version, examples in versions_with_examples(code):
        book = version.program.book
        on_standins = cache(partial(_on_standins, book.version))
        for example in (example for example in examples if is_wanted(example.name, example.origin)):
            if not (failure := run_example(version, example)):
                yield Outcome(example.name, example.origin, None, None)
            elif any(
                _passes(on_standins(x), example.name) for x in book.real_data_since(example.origin)[::-1]
            ):
                yield Outcome(example.name, example.origin, None, None, failure.diagnostics[0].message)
            else:
                run_example(version, example, tracer := Tracer())
                yield Outcome(example.name, example.origin, failure, tracer)
        for node in book.set_aside:
            if isinstance(node, n.Example) and is_wanted(node.title, node.origin):
                yield Outcome(
                    node.title, node.origin, None, None, "It names a piece or a place that has gone."
                )


def _on_standins(version: Version, file: int) -> Code | None:
    """With all its amendments, but for those that replace stand-ins from this file on."""
    program = check(resolve(version, standins_from=file))
    return Code(program) if program.loads else None


def _passes(code: Code | None, title: str) -> bool:
    if not code:
        return False
    found = [example for example in code.program.examples if example.name == title]
    return bool(found) and not any(run_example(code, example) for example in found)
