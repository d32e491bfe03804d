"""Measures `diff` on one-token edits of a rulebook. docs/measurements.md has the method and figures."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from attrs import frozen
from edits import Edit, draw_edit, own_files

from rulelang.amend import Version
from rulelang.books import find_version


@frozen
class Result:
    seed: int
    edit: str
    is_caught: bool
    is_placed: bool = False
    paths: tuple[str, ...] = ()


def lay_out(version: Version, folder: Path) -> str:
    """Lay a version's files out, and give its name as a BOOK."""
    home = Path(version.roots[0]).parent
    for name, text in own_files(version).items():
        path = folder / Path(name).relative_to(home)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return "+".join([str(folder / Path(version.roots[0]).name), *version.variants])


def _diff(old: str, new: str) -> Any:
    command = [sys.executable, "-m", "rulelang", "diff", old, new, "--json"]
    return json.loads(subprocess.run(command, capture_output=True).stdout)


def is_placed(edit: Edit, paths: list[str]) -> bool:
    """Every change is at the edit's path, or within it. A mutual link may be named from its other end."""
    ends = (f".{edit.path.rpartition('.')[2]}",) if edit.sort == "cell" and "[" not in edit.path else ()
    inside = (f"{edit.path}.", f"{edit.path} ")
    is_there = any(path == edit.path or path.startswith(inside) for path in paths)
    return is_there and all(
        path == edit.path or path.startswith(inside) or path.endswith(ends) for path in paths
    )


def measure(book: str, seed: int) -> Result:
    version = find_version(book)
    edit, _ = draw_edit(version, seed)
    with tempfile.TemporaryDirectory() as folder:
        old = lay_out(edit.base(version), Path(folder, "old"))
        new = lay_out(edit.applied_to(version), Path(folder, "new"))
        document = _diff(old, new)
    paths = [change["path"] for change in document["changes"]]
    return Result(seed, str(edit), bool(document["broken_examples"]), is_placed(edit, paths), tuple(paths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", nargs="?", default="raid_on_iran")
    parser.add_argument("--edits", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1, help="of the first edit; each next one adds 1")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--examples-only", action="store_true", help="only count what the examples catch")
    args = parser.parse_args()
    results = []
    with ProcessPoolExecutor(args.jobs) as pool:
        for result in pool.map(partial(measure, args.book), range(args.seed, args.seed + args.edits)):
            results.append(result)
            misses = [] if result.is_caught else ["not caught"]
            if not args.examples_only and not result.is_placed:
                misses.append(f"placed at {result.paths}")
            if misses:
                print(f"{result.seed}: {result.edit}  [{'; '.join(misses)}]", flush=True)
    print(f"{len(results)} edits; the examples catch {sum(r.is_caught for r in results)}.")
    if not args.examples_only:
        print(f"{sum(r.is_placed for r in results)} are reported under the right path.")


if __name__ == "__main__":
    main()
