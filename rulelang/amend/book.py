"""A book with every amendment applied."""

from __future__ import annotations

from pathlib import PurePosixPath

from attrs import Factory, define, frozen

from rulelang.amend.version import Version
from rulelang.citations import Origin, Rule
from rulelang.diagnostics import Diagnostic, Span, error, suggest_or_list
from rulelang.paths import split_revision
from rulelang.syntax import nodes as n


@frozen
class LayerInfo:
    sort: str
    name: str
    on: bool


class SetCell(n.Cell, frozen=True):
    """A cell that `set` gave as a value, which its text may not tell from another."""

    value: n.Expr


@frozen
class Start:
    """A piece of game state whose starting value `set` has changed."""

    # As the language writes it, such as turn, alpha.men or rp[red].
    cell: str
    span: Span


@frozen
class File:
    name: str
    header: n.Header | None
    # With its includes in place.
    entries: tuple[n.Node, ...]
    amends: tuple[str, ...]

    @property
    def stem(self) -> str:
        return stem_of(self.name)


def stem_of(name: str) -> str:
    """What a file of amendments is called in a book, whichever folder or revision it is from."""
    return PurePosixPath(split_revision(name)[1]).stem


@define
class Book:
    version: Version
    # The base file, then those that amend it.
    files: list[File] = Factory(list)
    title: str = ""
    edition: str | None = None
    # Those of the files that amend it with rules of their own, which are always on.
    other_titles: list[str] = Factory(list)
    sides: n.Sides | None = None
    start: Span | None = None
    rules: list[Rule] = Factory(list)
    # The paragraphs of each rule, clarifications last. None has the words of the header.
    prose: dict[Rule | None, list[n.Template]] = Factory(dict)
    # What errata, variants and amending files say about themselves.
    remarks: list[n.Template] = Factory(list)
    # In book order. Clauses from afar have joined their lists, and each `extend` its declaration,
    # except that more of a roster stays an `Extend` of its own.
    declarations: list[n.Cited] = Factory(list)
    # In the order of their layers.
    wordings: list[n.Words | n.Why] = Factory(list)
    # The names of the files that `use` brought in.
    libraries: set[str] = Factory(set)
    # The examples in rules that say `with VARIANT`, by their place.
    examples_needing: dict[Span, str] = Factory(dict)
    # Every erratum and variant, on or off.
    layers: list[LayerInfo] = Factory(list)
    # Other numbers that cross-references may use: those of rules renumbered, or in layers that are off.
    other_numbers: set[str] = Factory(set)
    # The path of each change that a layer made, with the layer's label and the rule that it stood in.
    changes: list[tuple[tuple[str, ...], str, Rule | None]] = Factory(list)
    starts: list[Start] = Factory(list)
    # The ids of the things that one row of a roster stands for, by the row's own.
    copies: dict[str, dict[str, None]] = Factory(dict)
    # The place among `files` of each layer's, by its label, and the places of those that replace stand-ins.
    layer_files: dict[str | None, int] = Factory(dict)
    real_data_files: list[int] = Factory(list)
    # The examples, and their helpers, that name stand-ins that have gone.
    set_aside: list[n.Cited] = Factory(list)
    diagnostics: list[Diagnostic] = Factory(list)
    # Warnings that an erratum has left a rule's words as they were.
    unworded: list[Diagnostic] = Factory(list)
    # Words of declarations that a syntax error has cost us.
    lost: set[str] = Factory(set)

    @property
    def declared_layers(self) -> dict[str, n.Layer]:
        """Every erratum and variant as it is written, by name."""
        return {x.name: x for file in self.files for x in file.entries if isinstance(x, n.Layer)}

    @property
    def paragraphs(self) -> list[n.Template]:
        return [text for texts in (*self.prose.values(), self.remarks) for text in texts]

    @property
    def constants(self) -> dict[str, n.Const]:
        return {node.name: node for node in self.declarations if isinstance(node, n.Const)}

    @property
    def variants_off(self) -> list[str]:
        return [layer.name for layer in self.layers if layer.sort == "variant" and not layer.on]

    def rules_numbered(self, number: str) -> list[Rule]:
        """A printed book may have two. Raises RulesError if there is none."""
        if found := [rule for rule in self.rules if rule.number == number]:
            return found
        own = [rule.number for rule in self.rules if not self.is_in_library(rule.span)]
        near = [other for other in own if other.startswith(f"{number}.")]
        hint = (
            f"Did you mean `{near[0]}`?" if near else suggest_or_list(number, [x.number for x in self.rules])
        )
        if variant := next((name for name, rule in self.rules_off() if rule.number == number), None):
            hint = f"The variant `{variant}` has it. Put +{variant} after the book's name."
        raise error("unknown-name", f"There is no rule {number}.", None, hint)

    def rules_off(self) -> list[tuple[str, n.Rule]]:
        """The rules of the variants that are off, each after its variant's name."""
        layers = (self.declared_layers[name] for name in self.variants_off)
        return [
            (x.name, rule) for x in layers for rule in x.entries if isinstance(rule, n.Rule) and rule.title
        ]

    def real_data_since(self, origin: Origin) -> list[int]:
        """The places of the files that have replaced stand-ins since this was written."""
        own = max((self.layer_files.get(label, 0) for label in origin.layers), default=0)
        return [file for file in self.real_data_files if file > own]

    def is_in_library(self, span: Span) -> bool:
        return span.source.name in self.libraries

    def fail(self, code: str, message: str, span: Span | None, hint: str | None = None) -> None:
        self.diagnostics.append(Diagnostic(code, message, span, hint))
