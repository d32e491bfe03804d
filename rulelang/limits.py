"""How much a rulebook may ask for.

Editors run each other's files, so every resource has a bound. Each is far above what a large
published game needs, and low enough to be reached within seconds.
"""

import sys
from collections.abc import Callable
from typing import TypeVar

Answer = TypeVar("Answer")

SOURCE_BYTES = 5_000_000
INCLUDED_FILES = 500
# Errata and variants. Each variant is checked with the whole book.
LAYERS = 500
NESTING = 100
BLOCK_NESTING = 60
# CPython refuses to compile more than 20 nested loops.
LOOP_NESTING = 16
CALL_DEPTH = 1_000
# About a microsecond of work each, counted from the last decision. `program.prices` has the prices.
STEPS = 1_000_000
# Of `when` triggers, one after another.
FIRINGS = 10_000
DECISIONS = 60_000
# In a whole game, which may do much between its decisions and still never end.
GAME_STEPS = 50_000_000
# Calls of routines, dice and changes.
EFFECTS = 600_000
LOG_LINES = 1_300_000
# A log may run past this width by so many characters in all. After that, its long lines are cut short.
LOG_WIDTH = 120
LOG_OVERRUN = 2_000_000
# With all that is inside its lists and records.
LIST_LENGTH = 1_000_000
# Characters, in the printed form that a digest is taken of.
POSITION_SIZE = 10_000_000
# Of the text of a position.
POSITION_LINES = 10_000
THINGS = 100_000
# About 1,200 digits: CPython will not print an integer of more than 4,300.
NUMBER_BITS = 4_000
DICE = 10_000
DIE_SIDES = 1_000
# Groups tried while looking for one that makes an action legal.
GROUPS = 100_000
# Distinct stops in exact odds. The outcomes followed and the work on cycles are bounded in proportion.
ODDS_STATES = 200_000
# The same for `ask`, which falls back on an estimate from at most so many samples.
ASK_STATES, ASK_SAMPLES = 20_000, 5_000
SYNTAX_ERRORS = 20
# For `import`: the cells of a chart, empty ones too, and the size of an xlsx file once unpacked.
SHEET_CELLS = 250_000
WORKBOOK_BYTES = 50_000_000
# Of the cache. The largest shipped book takes about 5 MB and 90 entries.
CACHE_BYTES = 200_000_000
CACHE_ENTRIES = 2_000


def make_room() -> None:
    """Raise Python's recursion limit, so that the limits above are the ones that a book meets."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 12 * CALL_DEPTH))


def on_a_large_stack(run: Callable[..., Answer], *args: object) -> Answer:
    """CPython keeps frames in small blocks, and asks the system for a new one at every call that crosses
    the end of one. Rules that happen to run there are twenty times slower. A vast frame gets a block
    of twice its size, and leaves the other half to the calls under it."""
    return run(*args)


on_a_large_stack.__code__ = on_a_large_stack.__code__.replace(co_stacksize=2**16)
