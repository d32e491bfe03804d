"""What the sheets of an exported workbook say."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import Factory, define

from rulelang.amend.standins import words_of_play
from rulelang.diagnostics import listing
from rulelang.numbering import STAGGERS
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.sheets.pages import AS_PRINTED, HEXES, HOLDS, READ_ME, rule_line
from rulelang.sheets.parts import Grid, Part, grid_for
from rulelang.sheets.spelling import default_text
from rulelang.spelling import capital

_YES_OR_NO = ["yes", "no"]
_DOUBT = "Put ? after anything that you cannot read for sure."


@define
class Draft:
    """Of one sheet."""

    name: str
    # A label and its text, each on a line above the data.
    lines: Grid = Factory(list)
    # What each column means.
    meanings: list[str] = Factory(list)
    grid: Grid = Factory(list)
    # For drop-down lists: by the label of a line, and by a column of the data.
    choices: dict[str | int, Sequence[str]] = Factory(dict)
    # Of the data's rule across the page.
    rule: list[str] = Factory(list)


def drafts_of(program: Program, parts: Sequence[Part], command: str) -> list[Draft]:
    """`command` is that which brings the workbook back."""
    needed = words_of_play(program.book)
    drafts = [_draft(part, needed) for part in parts]
    taken: set[str] = {READ_ME.casefold(), "lists"}
    for number, draft in enumerate(drafts, 1):
        draft.name = (
            draft.name[:31] if draft.name[:31].casefold() not in taken else f"{draft.name[:25]} {number}"
        )
        taken.add(draft.name.casefold())
    lines = [
        [program.book.title],
        [
            "What it is",
            "A sheet for each chart, roster and map. A stand-in is data that the book has invented.",
        ],
        [
            "Step 1",
            "Change the data to what your copy of the game prints. Leave the lines above it in place.",
        ],
        ["Step 2", f"When all of a sheet is as printed, say yes beside its `{AS_PRINTED}`."],
        ["Step 3", f"Save this file, and run: {command}"],
        [],
        *(
            [draft.name, draft.lines[0][0] + (". A stand-in." if part.standins else "")]
            for draft, part in zip(drafts, parts, strict=True)
        ),
    ]
    return [Draft(READ_ME, lines), *drafts]


def _draft(part: Part, needed: set[str]) -> Draft:
    grid, words = grid_for(part), part.program.words
    rule = part.rule
    title = {"table": "{}", "roster": "Roster: {}", "map": "Map: {}"}[part.sort].format(words.name(part.name))
    draft = Draft(part.name, grid=grid, rule=rule_line(grid))
    draft.lines = [[capital(title) + (f" (rule {rule.number})" if rule else "")], [HOLDS, str(part)]]
    {"table": _describe_table, "roster": _describe_roster, "map": _describe_map}[part.sort](draft, part)
    things = (
        [] if part.sort == "table" or (part.sort == "map" and not part.gives_the_shape) else part.kind.things
    )
    if named := [thing.name for thing in things if thing.name in needed]:
        draft.lines.append(["Keep", f"The rules name these, so they must stay: {', '.join(named)}."])
    draft.lines += [["Stand-in", why] for why in part.standins]
    if part.standins:
        draft.lines.append([AS_PRINTED, "no"])
        draft.choices[AS_PRINTED] = _YES_OR_NO
    return draft


def _choices(type: t.Type | None) -> list[str]:
    match type and t.required(type):
        case t.Enum(members=members):
            return list(members)
        case t.BOOL:
            return _YES_OR_NO
        case t.Variants(is_record=False) as result if not any(case.fields for case in result.cases.values()):
            return result.forms()
    return []


def _holds(type: t.Type | None) -> str:
    """Such as "a whole number"."""
    match type and t.required(type):
        case t.ListOf(item):
            return f"several with commas, each {_holds(item)}"
        case t.Kind(name=name, grid=grid):
            return "a hex's number" if grid else f"an id from the sheet {name}"
        case t.Variants(is_record=False) as result:
            return listing(result.forms("(%s)"), "or", most=12)
        case t.Whole() as whole:
            return "a whole number" + (f" in {whole.range}" if whole != t.INT else "")
        case t.NUMBER:
            return "a number"
    return listing(_choices(type), "or", most=12) or "any text"


def _meaning(part: Part, store: Store) -> str:
    """With the comment that the book has beside the field."""
    comment = store.span.source.line(store.span.line).partition("# ")[2].strip().rstrip(".,")
    name = part.program.words.title(store.path) + (f" ({comment})" if comment else "")
    text = f"{name}: {_holds(store.type)}."
    if store.is_mutual:
        return text + " A link runs both ways, so give it once."
    default = default_text(part.declared, store)
    return text + ("" if store.is_needed or not default else f" Empty means {default}.")


def _describe_table(draft: Draft, part: Part) -> None:
    chart, words = part.program.charts[part.name], part.program.words
    first, last = (words.name(f"{chart.name}.{chart.axes[i].name}") for i in (0, -1))
    holds, across = _holds(chart.type), range(1, len(draft.grid[0]))
    if chart.is_inverted:
        about = f"The results are across the top. Each cell has the {last} that gives its result."
    elif len(chart.axes) == 2:
        about = f"The rows are by {first}, and the columns by {last}. A cell is {holds}."
        draft.choices |= dict.fromkeys(across, _choices(chart.type))
    elif isinstance(chart.type, t.Variants) and chart.type.is_record:
        about = f"Each row is for one {first}."
        types = {field.name: field.type for field in chart.type.cases[chart.type.name].fields}
        titles = (words.title(f"{chart.type}.{name}") for name in draft.grid[0][1:])
        kinds = (_holds(types[name]) for name in draft.grid[0][1:])
        draft.meanings = [capital(first), *(f"{a}: {b}." for a, b in zip(titles, kinds, strict=True))]
        draft.choices |= {i: _choices(types[draft.grid[0][i]]) for i in across}
    else:
        about = f"Each row is for one {first}. Its cell is {holds}."
        draft.choices[1] = _choices(chart.type)
    draft.lines += [["Columns", about], ["Keys", f"Type them as printed: 1-2, 6+ or 3:1. {_DOUBT}"]]


def _describe_roster(draft: Draft, part: Part) -> None:
    stores = [part.kind.fields[name] for name in draft.grid[0][1:]]
    draft.meanings = ["Id: a name or a designation, such as 2/7.", *(_meaning(part, x) for x in stores)]
    draft.choices |= {index: _choices(store.type) for index, store in enumerate(stores, 1)}
    about = "Each row is one of them. Add and delete rows freely. For several alike, add a column `copies`."
    draft.lines.append(["Rows", f"{about} {_DOUBT}"])


def _describe_map(draft: Draft, part: Part) -> None:
    store = part.field
    if store.is_mutual:
        about = "Each row has two places that it joins or lies between. The second cell may list several."
        draft.meanings = ["A place.", "The place beyond."]
    elif draft.grid[0][0]:
        about = "Each row has a hex and its value. The first cell may list several hexes."
        draft.meanings = ["A hex's number.", _meaning(part, store)]
        draft.choices[1] = _choices(store.type)
    else:
        about = f"Each cell is a hex, with columns across and rows down. {_meaning(part, store)}"
        draft.choices |= dict.fromkeys(range(1, len(draft.grid[0])), _choices(store.type))
    draft.lines.append(["Columns", f"{about} {_DOUBT}"])
    if part.gives_the_shape and part.kind.grid:
        shape = (
            "This sheet says which hexes there are. Add and delete rows and columns. An empty cell is no hex."
        )
        draft.lines += [["Shape", shape], [HEXES, str(part.kind.grid.stagger)]]
        draft.choices[HEXES] = STAGGERS
