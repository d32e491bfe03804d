"""A version as it is passed on to other people: it plays the same, and names no folder above the book's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

from attrs import evolve

from rulelang.amend.book import stem_of
from rulelang.amend.version import Version
from rulelang.paths import has_folders, leads_outside, short_name, split_revision
from rulelang.syntax.files import links_in

_TEXT = re.compile(r'"(?:[^"\\]|\\.)*"')


def short_names(version: Version) -> dict[str, str]:
    """For each file. Amendments go by their file's stem and then by its name, so both orders are kept."""
    names = {name: short_name(name, version.roots[0]) for name in version.files}
    for link, name in (pair for links in version.links.values() for pair in links.items()):
        if link.startswith("use "):
            names[name] = f"libraries/{short_name(name)}"
    alike = defaultdict(list)
    for name in sorted(names):
        alike[stem_of(name)].append(name)
    for group in alike.values():
        if any(names[first] >= names[second] for first, second in pairwise(group)):
            for number, name in enumerate(group, 1):
                names[name] = f"{number:0{len(str(len(group)))}}/{_last_part(name)}"
    return names


def short_label(version: Version) -> str:
    if not has_folders(version.label):
        return version.label
    names = short_names(version)
    return evolve(version, roots=tuple(names[root] for root in version.roots)).as_book()


def shareable(version: Version) -> Version:
    names = short_names(version)
    files, links = {}, {}
    for name, text in version.files.items():
        files[names[name]], links[names[name]] = _relinked(name, text, version.links.get(name, {}), names)
    roots = tuple(names[root] for root in version.roots)
    return evolve(version, label=short_label(version), files=files, links=links, roots=roots)


def names_outer_folders(target: str) -> bool:
    """`../base.rules` names none, and `../../jo/base.rules` does."""
    return leads_outside(target) and has_folders(re.sub(r"^(\.\.?[/\\])+", "", target))


def _last_part(name: str) -> str:
    return short_name(split_revision(name)[1])


def _relinked(
    name: str, text: str, links: Mapping[str, str], names: Mapping[str, str]
) -> tuple[str, dict[str, str]]:
    """The file's text and links, with `...` for the outer folders that its own lines name."""
    lines, kept = text.split("\n"), {key: names[file] for key, file in links.items()}
    for link in links_in(name, text):
        if names_outer_folders(link.target):
            key = f"{link.word} {link.target}"
            file = names[links[key]] if key in links else _last_part(link.target)
            target = ".../" + re.sub(r'["\\]', "_", file)
            if found := _TEXT.search(line := lines[link.span.line - 1]):
                lines[link.span.line - 1] = f'{line[: found.start()]}"{target}"{line[found.end() :]}'
                if kept.pop(key, None):
                    kept[f"{link.word} {target}"] = file
    return "\n".join(lines), kept
