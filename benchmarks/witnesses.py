"""Measures `diff --witness` on one-token edits of each published book, on one core.

No program can tell in general whether an edit can have a witness. So an edit is set aside only where the
text shows that it cannot: `diff` proves that play is unaffected, or no game can run what was edited. Every
other edit counts, though some, such as `<` for `<=` at a value that never comes up, can have none.

Each result is added to FILE as it comes, and a run that is started again takes up where it stopped.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))  # This checkout, whatever is installed.

from diff_edits import lay_out
from edits import Edit, draw_edit
from shipped_books import published
from timing import ROOT

from rulelang.analysis.reach import reachable
from rulelang.books import find_version
from rulelang.program import Program
from rulelang.program.charts import Chart
from rulelang.program.declarations import Function, Routine
from rulelang.spelling import padded

Result = dict[str, Any]
HEADINGS = [
    *("Book", "Edits", "Can have one", "Witness", "With odds", "Of an action", "Start only"),
    *("Median s", "Worst s"),
]


def rulelang(*words: str) -> tuple[Any, float]:
    """A whole process's JSON, and its CPU time."""
    before = os.times()
    command = [sys.executable, "-m", "rulelang", *words, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return json.loads(done.stdout) if done.returncode < 2 and done.stdout else {"error": done.stderr}, seconds


def is_out_of_play(edit: Edit, program: Program) -> bool:
    """Whether it is in a declaration that only examples, tactics or the rules' text use."""
    edited = program.symbols.get(edit.path.replace("[", ".").partition(".")[0])
    always = [part for watch in program.watches for part in (watch.holding, watch.guard)]
    always += [*program.stores, *(hide.viewers for store in program.stores for hide in store.hides)]
    is_code = isinstance(edited, Chart | Routine | Function) and getattr(edited, "sort", "") != "trigger"
    return is_code and edited not in reachable([program.game, *always])


def is_repeated(witness: Any, old: str, new: str, folder: str) -> bool:
    """Whether `ask` gives the witness's own odds."""
    (path := Path(folder, "position.txt")).write_text(witness["position"], encoding="utf-8")
    answer, _ = rulelang("ask", old, *witness["action"], "--from", str(path), "--against", new)
    odds = witness["odds"]
    return (
        "error" not in answer
        and {**answer, "against": None} == odds["old"]
        and {**answer["against"], "against": None} == odds["new"]
    )


def measure(repeats: bool, book: str, seed: int) -> Result:
    version = find_version(book)
    edit, program = draw_edit(version, seed)
    with tempfile.TemporaryDirectory() as folder:
        new = lay_out(edit.applied_to(version), Path(folder))
        old = "+".join([book, *edit.base(version).variants])
        document, seconds = rulelang("diff", old, new, "--witness", "--jobs", "1")
        witness = document.get("witness") or {}
        is_asked = repeats and witness.get("shows") == "action"
        is_idle = "changes" in document and not any(change["affects_play"] for change in document["changes"])
        return {
            "book": book,
            "seed": seed,
            "edit": str(edit),
            "can_have_one": bool(witness.get("odds")) or not (is_idle or is_out_of_play(edit, program)),
            "breaks_an_example": bool(document.get("broken_examples")),
            "shows": witness.get("shows"),
            "kind": witness.get("kind"),
            "seconds": round(seconds, 1),
            "is_repeated": is_repeated(witness, old, new, folder) if is_asked else None,
            "error": document.get("error"),
        }


def row(name: str, results: list[Result]) -> list[str]:
    """A starting value alone is not counted as a witness."""
    able = [result["shows"] for result in results if result["can_have_one"]]
    seconds = [result["seconds"] for result in results]
    sorts = [("action", "step", "game"), ("action", "step"), ("action",), ("start",)]
    counts = [len(results), len(able), *(sum(shows in wanted for shows in able) for wanted in sorts)]
    return [name, *map(str, counts), f"{median(seconds):.1f}", f"{max(seconds):.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE", help="of results, one JSON object a line")
    parser.add_argument("--book", action="append", help="all published books by default")
    parser.add_argument("--edits", type=int, default=100, help="of each book")
    parser.add_argument("--seed", type=int, default=1, help="of the first edit; each next one adds 1")
    parser.add_argument("--jobs", type=int, default=1, help="how many edits to measure at once")
    parser.add_argument("--repeat", action="store_true", help="also put each action to `ask`, untimed")
    args = parser.parse_args()
    books = args.book or published()
    lines = args.file.read_text(encoding="utf-8").splitlines() if args.file.exists() else []
    known = {(x["book"], x["seed"]): x for x in map(json.loads, lines)}
    wanted = [(book, seed) for seed in range(args.seed, args.seed + args.edits) for book in books]
    left = [key for key in wanted if key not in known]
    with ProcessPoolExecutor(args.jobs) as pool, args.file.open("a", encoding="utf-8") as file:
        for result in pool.map(partial(measure, args.repeat), *zip(*left, strict=True)) if left else ():
            known[result["book"], result["seed"]] = result
            print(json.dumps(result), file=file, flush=True)
    results = [known[key] for key in wanted]
    for x in results:
        if x["error"] or x["is_repeated"] is False:
            print(f"FAULT in {x['book']} {x['seed']}: {x['error'] or 'ask does not repeat it'}")
        elif x["can_have_one"] and x["shows"] in (None, "start"):
            print(f"None for {x['book']} {x['seed']}: {x['edit']}")
    rows = [row(book, [x for x in results if x["book"] == book]) for book in books]
    head, *body = padded([HEADINGS, *rows, row("all", results)])
    for cells in (head, ["-" * len(cell) for cell in head], *body):
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
