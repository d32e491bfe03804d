"""What work costs in fuel, so that a limit on steps is a limit on time that is the same on every machine.

A step is about a microsecond. `operations` prices each built-in from these, `lower.fuel` prices the
code of a book, and the machine charges the rest as it runs.
"""

STEP = 10
# Paying takes time too, so code that costs less than this leaves its bill to the code round it.
WORTH_PAYING = 3 * STEP

# For each time that a form of the program runs.
FORM = 0.125
LOOP = 3
CALL_OR_CHANGE = 5
FRACTION = 2
# For each block that the machine's loop starts.
BLOCK = STEP // 2

# For each item of a list, from the cheapest thing that is done with one to the dearest.
ITEM_SCANNED = 1 / 16
ITEM_COPIED = 1 / 8
ITEM_COMPARED = 1 / 4
ITEM_VISITED = 1
ITEM_PRINTED = 2
ITEM_LOOKED_UP = 3
ITEM_REBUILT = 4
ITEM_INDEXED = 5
ITEM_SORTED = 8
# How many times dearer an item is if it is a fraction, a record or a result.
SLOW_ITEM = 8

ROUND_OF_REPEAT = STEP // 2
HEX_SEARCHED = 6
DIE = STEP
OPTION = 2 * STEP
# An event takes memory, so an endless loop must stop sooner when it is being logged.
EVENT = 5 * STEP
