"""Measures `diff --witness` on one-token edits of each published book, on one core.

No program can tell in general whether an edit can have a witness. So an edit is set aside only where the
text shows that it cannot: `diff` proves that play is unaffected, or no game can run what was edited. Every
other edit counts, though some, such as `<` for `<=` at a value that never comes up, can have none.

To save time, the searches run in this process. Then the whole command is timed, with a warm cache, for the
median edit and the slowest edit of each book.

Each result is added to FILE as it comes, and a run that is started again takes up where it stopped.
"""

from __future__ import annotations

import argparse
import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))  # This checkout, whatever is installed.

from diff_edits import lay_out
from edits import Edit, draw_edit
from shipped_books import published
from timing import ROOT

from rulelang.amend import Version
from rulelang.analysis.asking import Inquiry, ask
from rulelang.analysis.diff import compare
from rulelang.analysis.diff.examples import broken_examples
from rulelang.analysis.reach import reachable
from rulelang.analysis.versions import build
from rulelang.analysis.witness import Wish, find_witness
from rulelang.analysis.witness.consequence import Consequence
from rulelang.books import find_version
from rulelang.interpreter import Code
from rulelang.play.names import line_from
from rulelang.play.starts import Start
from rulelang.program import Program
from rulelang.program.charts import Chart
from rulelang.program.declarations import Function, Routine
from rulelang.report.replies import compared
from rulelang.report.verdicts import is_alike
from rulelang.report.witness import read_differently, witness_json, witness_text
from rulelang.spelling import padded

Result = dict[str, Any]
HEADINGS = [
    *("Book", "Edits", "Can have one", "Witness", "With odds", "Of an action", "Start only"),
    *("Median s", "Worst s"),
]


def whole_command(result: Result) -> float:
    """Its CPU time."""
    version = find_version(result["book"])
    edit, _ = draw_edit(version, result["seed"])
    with tempfile.TemporaryDirectory() as folder:
        old = "+".join([result["book"], *edit.base(version).variants])
        words = "diff", old, lay_out(edit.applied_to(version), Path(folder)), "--witness", "--jobs", "1"
        before, env = os.times(), os.environ | {"PYTHONPATH": str(ROOT)}
        done = subprocess.run([sys.executable, "-m", "rulelang", *words], capture_output=True, env=env)
        after = os.times()
    if b"Witness" not in done.stdout:
        raise RuntimeError(done.stderr.decode())
    return after.children_user + after.children_system - before.children_user - before.children_system


def is_out_of_play(edit: Edit, program: Program) -> bool:
    """Whether it is in a declaration that only examples, tactics or the rules' text use."""
    edited = program.symbols.get(edit.path.replace("[", ".").partition(".")[0])
    always: list[object] = [part for watch in program.watches for part in (watch.holding, watch.guard)]
    always += [*program.stores, *(hide.viewers for store in program.stores for hide in store.hides)]
    is_code = isinstance(edited, Chart | Routine | Function) and getattr(edited, "sort", "") != "trigger"
    return is_code and edited not in reachable([program.game, *always])


def is_repeated(consequence: Consequence, versions: list[Version]) -> bool:
    """Whether the two versions, read afresh, still answer differently."""
    line = line_from(consequence.line)
    inquiry = Inquiry(line, Start(consequence.position), answers=consequence.answers)
    return not is_alike(*compared(*(ask(version, inquiry) for version in versions)))


def measure(repeats: bool, book: str, seed: int) -> Result:
    gc.collect()
    gc.set_threshold(1_000_000, 10, 10)  # As the command has it.
    version = find_version(book)
    edit, program = draw_edit(version, seed)
    result: Result = {"book": book, "seed": seed, "edit": str(edit), "shows": None, "seconds": 0}
    comparison = compare(Code(build(edit.base(version))), Code(program))
    if is_out_of_play(edit, program) or not any(change.affects_play for change in comparison.changes):
        return result | {"can_have_one": False}
    start = time.process_time()
    broken = [example for example, _ in broken_examples(comparison)]
    witness = find_witness(comparison, Wish(), broken, read_differently)
    list(witness_text(witness, comparison.changes))
    found = witness_json(witness) or {}
    result |= {"can_have_one": True, "breaks_an_example": bool(broken), "shows": found.get("shows")}
    result |= {"kind": found.get("kind"), "seconds": round(time.process_time() - start, 1)}
    if repeats and witness.consequence and result["shows"] == "action":
        versions = [edit.base(version), edit.applied_to(version)]
        result["is_repeated"] = is_repeated(witness.consequence, versions)
    return result


def row(name: str, results: list[Result], is_timed: bool) -> list[str]:
    """A starting value alone is not counted as a witness."""
    able = sorted((result for result in results if result["can_have_one"]), key=lambda x: x["seconds"])
    sorts = [("action", "step", "game"), ("action", "step"), ("action",), ("start",)]
    counts = [len(results), len(able), *(sum(x["shows"] in wanted for x in able) for wanted in sorts)]
    timed = [able[len(able) // 2], able[-1]] if able and is_timed else []
    return [name, *map(str, counts), *([f"{whole_command(x):.1f}" for x in timed] or ["", ""])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE", help="of results, one JSON object a line")
    parser.add_argument("--book", action="append", help="all published books by default")
    parser.add_argument("--edits", type=int, default=100, help="of each book")
    parser.add_argument("--seed", type=int, default=1, help="of the first edit; each next one adds 1")
    parser.add_argument("--jobs", type=int, default=1, help="how many edits to measure at once")
    parser.add_argument("--repeat", action="store_true", help="also put each action to `ask`, afresh")
    parser.add_argument("--untimed", action="store_true", help="do not time any whole command")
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
        if x.get("is_repeated") is False:
            print(f"`ask` does not repeat {x['book']} {x['seed']}: {x['edit']}")
        elif x["can_have_one"] and x["shows"] in (None, "start"):
            print(f"None for {x['book']} {x['seed']}: {x['edit']}")
    rows = [row(book, [x for x in results if x["book"] == book], not args.untimed) for book in books]
    head, *body = padded([HEADINGS, *rows, row("all", results, is_timed=False)])
    for cells in (head, ["-" * len(cell) for cell in head], *body):
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
