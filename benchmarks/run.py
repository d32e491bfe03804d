"""Measures rulelang against its peers and its targets. The peers come with `pip install -e ".[bench]"`.

A time is CPU time on one core, which other work disturbs little, unless its module says that it goes by
the clock. The exit code is 1 if a target is missed, and 2 if a row could not be measured.
"""

from __future__ import annotations

import argparse
import gc
import platform
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))  # This checkout, whatever is installed.

import combat
import commands
import desk
import exact_odds
import playouts
import scaling
import shipped_books
import studies
from timing import Line, empty_cache

from rulelang.diagnostics import RulesError
from rulelang.spelling import padded


def rows(books: list[str]) -> dict[str, Callable[[], Iterator[Line]]]:
    return {
        "playouts": playouts.measure,
        "combat": combat.measure,
        "odds": exact_odds.measure,
        "games": partial(studies.games, books),
        "studies": partial(studies.studies, books),
        "check": partial(shipped_books.check, books),
        "commands": commands.measure,
        "scaling": scaling.measure,
        "desk": partial(desk.measure, books),
    }


def setting() -> str:
    names = [f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"]
    for peer in ("open_spiel", "icepool"):
        try:
            names.append(f"{peer} {version(peer)}")
        except PackageNotFoundError:
            continue
    return ", ".join(names) + "."


def table(lines: list[Line]) -> Iterator[str]:
    """In Markdown."""
    verdicts = {True: "yes", False: "NO", None: ""}
    cells = [[x.work, x.ours, x.against, x.ratio, x.target, verdicts[x.is_met]] for x in lines]
    head, *body = padded([["Work", "rulelang", "Against", "Ratio", "Target", "Met"], *cells])
    for row in (head, ["-" * len(cell) for cell in head], *body):
        yield f"| {' | '.join(row)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"any of {', '.join(rows([]))}; all by default"
    )
    parser.add_argument("--book", action="append", help="for games, studies, check and desk; all by default")
    args = parser.parse_args()
    known = rows(args.book or shipped_books.published())
    if unknown := [name for name in args.rows if name not in known]:
        parser.error(f"there is no row called {unknown[0]}; there are {', '.join(known)}")
    gc.set_threshold(200_000, 50, 100)  # Rare collections, for the peers too.
    lines: list[Line] = []
    failures = []
    for name in args.rows or known:
        print(f"Measuring {name} ...", file=sys.stderr)
        try:
            with empty_cache():
                for line in known[name]():
                    lines.append(line)
        except ModuleNotFoundError as missing:
            failures.append(f'{name} needs {missing.name}: python -m pip install -e ".[bench]"')
        except (RulesError, RuntimeError) as failure:
            failures.append(f"{name} could not be measured: {failure}")
    print(setting(), "", *table(lines), *failures, sep="\n")
    return 2 if failures else int(any(line.is_met is False for line in lines))


if __name__ == "__main__":
    sys.exit(main())
