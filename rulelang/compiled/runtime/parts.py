"""The parts of a book as its module has them. `compiled.parts` fills them in.

Where the interpreter has a class of the same name, a field means what it does there. A function or a block
is its place in the module's table. An `origin` is the address of a word, which is set to say that it has run.
"""

from __future__ import annotations

from attrs import define

from rulelang.values import Value


@define
class Family:
    """A kind of thing, or one member of an enum."""

    # Of its member or its roster, from the index `first`: printed forms, and names for paired dice.
    first: Value
    names: Value
    lots: Value
    # The same for the kind, after which a thing made in play is called.
    name: Value
    lot: Value
    # The address of the column that says which are alive, if any can be deleted; else 0.
    alive_at: Value = 0
    hides: Value = ()
    # If these are the places of the map, and if they are hexes.
    places: Value = ()
    grid: Value = None


@define
class Kind:
    first_thing: Value
    living: Value
    alive: Value
    fields: Value
    # The address of the count of all that there have been, and the most that there is room for.
    count_at: Value
    room: Value
    # The stores that must drop one that is deleted, and the addresses of the indexes that these are keys of.
    holders: Value
    indexes: Value = ()


@define
class Store:
    index: Value
    # The cell of a key is at `base + 8 * low(key)`. A plain variable's key is none, whose low half is -1.
    # If the store `is_sparse`, that one cell holds a table.
    base: Value
    is_sparse: Value
    # If it has several keys and is not sparse, how many cells each counts for.
    strides: Value
    default: Value
    # Its kind, if it is a field.
    kind: Value
    key_count: Value
    is_mutual: Value
    drops_deleted: Value
    hides: Value
    # The keys that a phase must reset, and to what.
    reset_keys: Value
    starts: Value
    # The slots that a write outdates.
    readers: Value = ()
    # The address of a column that lists the living things by their value of this field, or 0.
    index_at: Value = 0
    # If it lists the living things of a kind, the fields that have such an index.
    indexed_fields: Value = ()


@define
class Hide:
    viewers: Value
    is_keyed: Value
    origin: Value


@define
class Shape:
    fields: Value
    # Its printed form: texts, and the places of fields.
    form: Value
    # For each field: whether it holds truths, and whether it may become none.
    truths: Value
    optionals: Value
    lot: Value


@define
class OptionType:
    alive_at: Value
    may_print_alike: Value
    is_truth: Value


@define
class Clause:
    name: Value
    operator: Value
    origin: Value


@define
class Pick:
    is_group: Value
    clause: Value


@define
class Action:
    side: Value
    is_for_humans: Value
    picks: Value
    routine: Value
    side_clause: Value
    # By mode.
    legalities: Value
    scoring: Value
    lot: Value
    # For trained bots: those that take each number of picks, and the memory for their scores.
    terms: Value
    # The address of the count of the times that it is taken.
    count_at: Value


@define
class Routine:
    first_block: Value
    params: Value
    actions: Value
    resets: Value


@define
class Question:
    option: Value
    tactics: Value
    origin: Value
    # Its name for paired dice.
    site: Value
    terms: Value


@define
class Watch:
    latch: Value
    guard: Value
    # Its condition, compiled to note what it runs.
    traced: Value


@define
class Code:
    sides: Value
    watches: Value
    invariants: Value
    game: Value
    outcome: Value
    # For each place in the table of functions, the name that paired dice give a call which comes back there.
    sites: Value = ()
    slots: Value = ()


@define
class Position:
    """The cells of a position are its columns, as lists, and then this."""

    code: Value
    tracer: Value
    is_settled: Value = False
    firings: Value = 0
    checks_invariants: Value = False
