"""Runs a book's examples."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve, frozen

from rulelang.amend import Book
from rulelang.analysis.versions import other_variants
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Tracer
from rulelang.interpreter.script import run_example
from rulelang.program.declarations import Routine
from rulelang.syntax import nodes as n


@frozen
class Outcome:
    example: Routine
    failure: RulesError | None
    # What happened, if it failed.
    tracer: Tracer | None


def versions_with_examples(code: Code) -> Iterator[tuple[Code, list[Routine]]]:
    """The version with all its examples, then each variant that is off with its own."""
    yield code, code.program.examples
    for _, program in other_variants(code.program, _with_own_examples):
        yield Code(program), program.examples


def _with_own_examples(variant: str, book: Book) -> Book:
    def is_kept(node: n.Cited) -> bool:
        is_own = f"variant {variant}" in node.origin.layers or book.examples_needing.get(node.span) == variant
        return is_own or not isinstance(node, n.Example)

    return evolve(book, declarations=list(filter(is_kept, book.declarations)))


def run_examples(code: Code, only: str = "") -> Iterator[Outcome]:
    """`only` is a rule's number, or part of a title. Raises RulesError if a variant does not load."""
    for version, examples in versions_with_examples(code):
        for example in examples:
            if only == example.origin.number or only.casefold() in example.name.casefold():
                failure = run_example(version, example)
                tracer = Tracer() if failure else None
                if tracer:
                    run_example(version, example, tracer)
                yield Outcome(example, failure, tracer)
