"""Which errata and variants are on, and the one order in which they apply."""

from __future__ import annotations

from collections.abc import Container, Iterator

from attrs import evolve, frozen

from rulelang import limits
from rulelang.amend.book import Book, File, LayerInfo
from rulelang.amend.version import PRINTED
from rulelang.diagnostics import Diagnostic, Span, error, listing, suggest_or_list
from rulelang.syntax import nodes as n


@frozen(eq=False)
class Layer:
    # As explanations cite it; None for the book as printed.
    label: str | None
    name: str
    entries: tuple[n.Node, ...]
    # The layers whose changes this one may change again.
    builds_on: frozenset[str] = frozenset()
    # The place of its file among the book's, where 0 is the book itself.
    file: int = 0

    def lines(self) -> Iterator[tuple[n.Node, n.Rule | None]]:
        """Each entry, with the rule that it stands in."""
        for entry in self.entries:
            yield from ((x, entry) for x in entry.entries) if isinstance(entry, n.Rule) else [(entry, None)]


def select_layers(book: Book, files: list[File]) -> list[Layer]:
    """Raises RulesError if the version names a layer that the files lack."""
    declared = _declared(book, files)
    on = _switched_on(book, declared)
    book.layers = [LayerInfo(x.sort, x.name, x.name in on) for x in declared.values()]
    book.other_numbers |= {e.number for x in declared.values() for e in x.entries if isinstance(e, n.Rule)}
    layers = []

    def in_force(entries: tuple[n.Node, ...]) -> tuple[n.Node, ...]:
        return tuple(x for x in entries if not isinstance(x, n.Rule) or _exists(book, x, declared, on))

    for place, file in enumerate(files):
        plain = in_force(tuple(entry for entry in file.entries if not isinstance(entry, n.Layer)))
        label = None if file is files[0] else f"file {file.stem}"
        layers.append(Layer(label, file.stem, plain, file=place))
        own = [x for x in file.entries if isinstance(x, n.Layer) and on.get(x.name) is x]
        errata = sorted((x for x in own if x.sort == "erratum"), key=lambda x: x.date or "")
        variants = sorted((x for x in own if x.sort == "variant"), key=lambda x: x.name)
        for x in (*_after_those_named(book, errata), *_after_those_named(book, variants)):
            builds_on = x.named("after", "requires")
            layers.append(Layer(f"{x.sort} {x.name}", x.name, in_force(x.entries), builds_on, place))
    for x in declared.values():
        if x.name in on and (later := x.named("before") & on.keys() - {x.name}):
            layers = _brought_forward(layers, f"{x.sort} {x.name}", {f"{on[y].sort} {y}" for y in later})
    return layers


def _brought_forward(layers: list[Layer], label: str, later: set[str]) -> list[Layer]:
    """With one layer ahead of the later ones, which then build on it."""
    early = next(layer for layer in layers if layer.label == label)
    place = next(index for index, layer in enumerate(layers) if layer is early or layer.label in later)
    rest = [
        evolve(layer, builds_on=layer.builds_on | {early.name}) if layer.label in later else layer
        for layer in layers
        if layer is not early
    ]
    return [*rest[:place], early, *rest[place:]]


def _exists(book: Book, rule: n.Rule, declared: dict[str, n.Layer], on: dict[str, n.Layer]) -> bool:
    if rule.needs is None or rule.needs in on:
        return True
    if rule.needs not in declared and rule.needs not in book.lost:
        message = f"There is no erratum or variant called `{rule.needs}`."
        book.fail("unknown-name", message, rule.span, suggest_or_list(rule.needs, declared))
    book.other_numbers.add(rule.number)
    return False


def _declared(book: Book, files: list[File]) -> dict[str, n.Layer]:
    declared: dict[str, n.Layer] = {}
    for layer in (entry for file in files for entry in file.entries if isinstance(entry, n.Layer)):
        if len(declared) == limits.LAYERS:
            message = f"This book has more than {limits.LAYERS} errata and variants."
            book.fail("limit", message, layer.span, "Join some, or move some to a file that amends this one.")
            break
        if (first := declared.setdefault(layer.name, layer)) is not layer:
            message = f"There is already an erratum or variant called `{layer.name}`."
            _both(book, "duplicate-name", message, layer.span, first.span, "the first", "Rename one of them.")
    known = [*declared, *(file.stem for file in files[1:])]
    for relation in (relation for layer in declared.values() for relation in layer.relations):
        for name in relation.names:
            if name not in (known if relation.word == "after" else declared) and name not in book.lost:
                message = f"There is no erratum or variant called `{name}`."
                book.fail("unknown-name", message, relation.span, suggest_or_list(name, known))
    return declared


def _switched_on(book: Book, declared: dict[str, n.Layer]) -> dict[str, n.Layer]:
    version = book.version
    for names, sort in ((version.variants, "variant"), (version.without, "erratum")):
        known = [name for name, layer in declared.items() if layer.sort == sort]
        for name in names:
            if name not in known and name not in book.lost:
                hint = suggest_or_list(name, known) or "If another file declares it, give that file."
                raise error("usage", f"This book has no {sort} called `{name}`.", None, hint)

    def in_force(erratum: n.Layer) -> bool:
        if version.until == PRINTED or erratum.name in version.without:
            return False
        return version.until is None or (erratum.date or "") <= version.until

    wanted = [
        layer
        for layer in declared.values()
        if (in_force(layer) if layer.sort == "erratum" else layer.name in version.variants)
    ]
    if _has_circle(book, declared):
        return {layer.name: layer for layer in wanted}
    on: dict[str, n.Layer] = {}
    for _ in range(len(declared) + 1):  # Each round settles one more link of any chain.
        superseded = {name: layer for layer in on.values() for name in layer.named("supersedes")}
        before, on = on, _with_required(wanted, declared, superseded)
        if on.keys() == before.keys():
            break
    for layer in on.values():
        for name in sorted((layer.named("requires") & declared.keys()) - on.keys()):
            other = superseded.get(name, declared[name])
            if name in superseded:
                message = f"`{layer.name}` requires `{name}`, which `{other.name}` supersedes."
                part, hint = other.name, f"Switch off `{layer.name}` or `{other.name}`."
            else:
                message = f"`{layer.name}` requires the erratum `{name}`, which is off."
                part, hint = "the erratum", "Switch both on, or both off."
            _both(book, "amendment-conflict", message, layer.span, other.span, part, hint)
        for name in sorted(layer.named("excludes") & on.keys()):
            message = f"`{layer.name}` excludes `{name}`, but both are on."
            _both(book, "amendment-conflict", message, layer.span, on[name].span, name, "Use one of them.")
    return on


def _with_required(
    wanted: list[n.Layer], declared: dict[str, n.Layer], off: Container[str]
) -> dict[str, n.Layer]:
    names = [layer.name for layer in wanted if layer.name not in off]
    for name in names:  # It grows as we go.
        needed = sorted(declared[name].named("requires") & declared.keys())
        names += [x for x in needed if declared[x].sort == "variant" and x not in off and x not in names]
    return {name: declared[name] for name in names}


def _has_circle(book: Book, declared: dict[str, n.Layer]) -> bool:
    """Reports the first layer whose being on would depend on its being off."""
    for layer in declared.values():
        reached = sorted(layer.named("supersedes") & declared.keys())
        for name in reached:  # It grows as we go.
            named = declared[name].named("supersedes", "requires") & declared.keys()
            if layer.name in named:
                through = "" if name == layer.name else f", by way of `{name}`"
                message = f"`{layer.name}` supersedes itself{through}."
                hint = "Remove one `supersedes` or `requires`. To keep two layers apart, use `excludes`."
                _both(book, "amendment-conflict", message, layer.span, declared[name].span, name, hint)
                return True
            reached += sorted(named.difference(reached))
    return False


def _after_those_named(book: Book, waiting: list[n.Layer]) -> list[n.Layer]:
    ordered = []
    while waiting:
        names = {layer.name for layer in waiting}
        ready = next((x for x in waiting if not x.named("after", "requires") & names), None)
        if ready is None:
            ready = waiting[0]
            message = f"These layers wait for each other: {listing(sorted(names))}."
            book.fail("amendment-conflict", message, ready.span, "Remove one `after` or `requires`.")
        waiting = [layer for layer in waiting if layer is not ready]
        ordered.append(ready)
    return ordered


def _both(book: Book, code: str, message: str, span: Span, other: Span, part: str, hint: str) -> None:
    book.diagnostics.append(Diagnostic(code, message, span, hint, related=((other, part),)))
