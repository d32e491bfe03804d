"""`import`, and `table --xlsx`."""

import csv
import datetime
import io
import re
import sys

import openpyxl
import pytest

from rulelang.analysis.versions import build
from rulelang.books import find_version, shipped
from rulelang.report.reference import grid_of, table_csv
from rulelang.sheets.csv_file import read_csv
from rulelang.sheets.erratum import axes_of
from rulelang.sheets.finding import find_chart
from rulelang.sheets.reading import grid_from
from rulelang.sheets.workbook import read_workbook, write_workbook

SHEET = [["dé", "1:2", "1,5 to 1"], ["1–2", "NE", "-1/-2"], ["3+", "a, b", "X?"]]
GRID = [["dé", "1:2", "3:2"], ["1..2", "NE", "-1/-2"], ["3..", "a, b", "X?"]]
BOOK = """
    rulebook "Charts":
      sides a, b
    rule 1 "Charts":
      standin "Invented."
      table crt(die: Int, odds: Odds) -> Text:
        | die  | 1:2  | 3:1   |
        | 1, 2 | 1/1  | -1/-2 |
        | 3    | =1+1 | 'tis  |
        | 4..  | +1   | {x}   |
      enum Ground: light_woods, open
      table cost(ground: Ground) -> Number:
        | ground      | cost |
        | light_woods | 1.50 |
        | open        | +1   |
      table weather(die: d6) -> Ground inverted:
        | light_woods | open |
        | 1..4        | 5..6 |
    variant night "Night":
      rule 2 "Night":
        table dark(die: Int) -> Bool:
          | die | lost |
          | 1.. | true |
"""


def cells(grid):
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in grid.splitlines()]


@pytest.fixture
def save(folder):
    def save(rows, encoding="utf-8", **dialect):
        csv.writer(text := io.StringIO(), **dialect).writerows(rows)
        (folder / "chart.csv").write_bytes(text.getvalue().encode(encoding))
        return "chart.csv"

    return save


@pytest.fixture
def workbook(folder):
    def workbook(rows, change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.save(folder / "chart.xlsx")
        return "chart.xlsx"

    return workbook


def keyed(keys):
    return [["key", "value"], *([key, "x"] for key in keys.split("|"))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_any_separator_and_encoding_gives_the_same_grid(run, save, delimiter, encoding):
    assert cells(run("import", save(SHEET, encoding, delimiter=delimiter)).stdout) == GRID


UNTIDY = {
    "titles": [["Combat, rule 5"], ["Printed", "2026-03-01"], [], ["", "Odds"], *SHEET],
    "gaps": [[], *(row for row in SHEET for row in (["", row[0], "", *row[1:], ""], ["", ""]))],
    "keys on the right": [["Combat"], *([*row, row[0]] for row in SHEET)],
    "guards": [[f"'{cell}" for cell in row] for row in SHEET],
    "formula guards": [[f'="{cell}"' for cell in row] for row in SHEET],
    "spaces": [[f" {cell}\u00a0".replace(", ", ",\n") for cell in row] for row in SHEET],
    "loose accents": [["de\u0301", *SHEET[0][1:]], *SHEET[1:]],
    "footnote": [*SHEET, [], ["* Halved at night."]],
    "headings again": [*SHEET[:2], SHEET[0], SHEET[2]],
}


@pytest.mark.parametrize("rows", UNTIDY.values(), ids=UNTIDY)
def test_what_surrounds_a_chart_is_left_out(run, save, workbook, rows):
    assert cells(run("import", save(rows)).stdout) == GRID
    assert cells(run("import", workbook(rows)).stdout) == GRID


def test_what_is_left_out_is_named(run, save):
    said = run("import", save([["Combat"], *SHEET, ["* At night."]])).stderr
    assert said == "Left out row 1: Combat\nLeft out row 5: * At night.\n"


def test_a_column_that_only_happens_to_equal_the_keys_stays(run, save):
    rows = [["die", "1", "2"], ["1", "0", "1"], ["2", "1", "2"]]
    assert cells(run("import", save(rows)).stdout) == rows


@pytest.mark.parametrize(
    ("printed", "written"),
    [
        ("1-2|3 – 5|6+", "1..2|3..5|6.."),
        ("−5 or less|-4—-2|-1 to +1|2 or more?", "..-5|-4..-2|-1..+1|2..?"),
        ("< 1|1|2 or 3|> 3", "..0|1|2, 3|4.."),
        ("≤0|1‑2|≥ 3", "..0|1..2|3.."),
        ("1-2|3-4|5-6", "1..2|3..4|5..6"),
        ("6-4|3-1", "4..6|1..3"),
        ("1-3|3-4|5-6", "1..3|3..4|5..6"),
        ("1-2|1-1|3-2|2-1|3-1+", "1:2|1:1|3:2|2:1|3:1"),
        ("2-1|3-1", "2:1|3:1"),
        ("2:1|3-1", "2:1|3:1"),
        ("1 to 1|1,5 to 1|2 to 1", "1:1|3:2|2:1"),
        ("1,5 to 1", "3:2"),
        ("< 1:2|1:1.5|1½:1|10:1 or more", "0:1|2:3|3:2|10:1"),
        ("1:3 or less|1:10", "..1:3|1:10"),
        ("1,2|3,4|5,6", "1,2|3,4|5,6"),
        ("0,5|1|1,5|2", "0.5|1|1.5|2"),
        ("..0|1..2|3, 5|4|6..", "..0|1..2|3, 5|4|6.."),
        ("clear|M-60|May 1|4-4-10", "clear|M-60|May 1|4-4-10"),
    ],
)
def test_keys_are_read_as_books_print_them_on_either_axis(run, save, printed, written):
    assert cells(run("import", save(keyed(printed))).stdout) == keyed(written)
    across = list(zip(*keyed(printed), strict=True))
    assert cells(run("import", save(across, delimiter=";")).stdout)[0][1:] == written.split("|")


def test_a_flag_settles_what_the_neighbours_do_not(run, save):
    file = save([["", "3-1"], ["1-2", "x"]])
    assert "cell A2: `1-2` may be odds or a band" in run("import", file, exit=2).stderr
    assert "--columns odds" in run("import", file, "--rows", "bands", exit=2).stderr
    for sort, row, column in [("odds", "1:2", "3:1"), ("bands", "1..2", "1..3"), ("names", "1-2", "3-1")]:
        assert cells(run("import", file, "--rows", sort, "--columns", sort).stdout) == [
            ["", column],
            [row, "x"],
        ]


def test_an_inverted_chart_has_keys_in_its_cells(run, save):
    rows = [["month", "fair", "rain"], ["1-6", "1-4", "5+"], ["7-12", "1-6", "—"]]
    assert cells(run("import", save(rows), "--inverted").stdout)[1:] == [
        ["1..6", "1..4", "5.."],
        ["7..12", "1..6", "-"],
    ]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("1,000|2,000", "may be one number or a list"),
        ("01-95|96-00", "may be 0 or 100"),
        ("< 0.5|1.5", "has no exact end"),
        ("1:1|> 2:1", "does not say where it starts"),
        ("1:1|3:0", "is not odds"),
        ("46024|3|4", "is how a spreadsheet stores a date"),
        ("1:1|0.125694444", "is how a spreadsheet stores a time"),
    ],
)
def test_a_key_is_never_guessed(run, save, keys, words):
    assert words in run("import", save(keyed(keys)), exit=2).stderr


@pytest.mark.parametrize(
    ("sort", "looks"),
    [
        (
            "a date",
            "02-Jan|2-janv.|01. Feb|Mar-05|1/2/2026|01/02/26|2026-01-02|02.01.2026|2026-01-02 00:00:00",
        ),
        ("a time", "3:01|03:01|01:10|3:01:00|3:01 AM"),
        ("an error", "#NAME?|#DIV/0!|#####"),
    ],
)
def test_every_damaged_cell_of_a_csv_is_refused_by_name(run, save, sort, looks):
    result = run("import", save([["die", "x"], *enumerate(looks.split("|"))]), exit=2)
    for row, look in enumerate(looks.split("|"), 2):
        assert f"cell B{row}: `{look}` is {sort}" in result.stderr
    assert not result.stdout


def test_a_guarded_date_is_text(run, save):
    assert cells(run("import", save([["turn", "day"], ["1", "'1-May"]])).stdout)[1] == ["1", "1-May"]


def test_every_damaged_cell_of_a_workbook_is_refused_by_name(run, workbook):
    heading = ["die", datetime.datetime(2026, 1, 2), datetime.time(1, 10), datetime.timedelta(hours=25)]
    said = run("import", workbook([heading, [1, "=-1/-2", "=A2+1", "x"]]), exit=2).stderr
    for words in ("B1: `2026-01-02` is a date", "C1: `01:10:00` is a time", "D1", "B2: `=-1/-2`", "C2"):
        assert f"cell {words}" in said


def test_a_workbook_is_read_as_it_looks(run, workbook):
    def dress(sheet):
        sheet.merge_cells("A1:E1")
        sheet.merge_cells("B4:D4")
        for name, format in {"B3": "0%", "C3": "0000", "D3": "# ?/?"}.items():
            sheet[name].number_format = format

    rows = [
        ["Title"],
        ["die", "a", "b", "c", "d"],
        [1.0, 0.35, 101, 1 / 3, True],
        [2, "NE", None, None, -1.5],
    ]
    assert cells(run("import", workbook(rows, dress)).stdout)[1:] == [
        ["1", "35%", "0101", "1/3", "true"],
        ["2", "NE", "NE", "NE", "-1.5"],
    ]


def test_one_chart_of_several_is_picked_by_sheet_and_range(run, workbook):
    def second(sheet):
        other = sheet.parent.create_sheet("Combat")
        for row in [["a", "b", "c", "d"], *(["", *row, "aside"] for row in SHEET), ["e", "f"]]:
            other.append(row)

    file = workbook(SHEET, second)
    assert "several sheets: Sheet and Combat" in run("import", file, exit=2).stderr
    assert "Did you mean `Combat`" in run("import", file, "--sheet", "Combats", exit=2).stderr
    assert cells(run("import", file, "--sheet", "Combat", "--range", "B2:D4").stdout) == GRID


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "has no chart"),
        (b"die,result\n", "has no chart"),
        (b"one\ntwo\n", "has no chart"),
        (b'die,a\n1,"NE\n2,X\n', "row 2: a cell in quotes is not closed"),
        (b"die,a,b\n1,x,y\n2,x,y,z\n", "cell D3: `z` is in a column with no heading"),
        (b"die,a\n1,x\n2,x,y\n3,x\n", "cell C3: `y` is in a column with no heading"),
        (b"die,a\n1,x,y\n2,x,y\n", "cell C2: `y` is in a column with no heading"),
        (b"die,a\n1,x|y\n", "cell B2: `x|y` has a |"),
        (b"PK\x03\x04 cut short", "is damaged"),
        (b"\xd0\xcf\x11\xe0\x00\x00", "neither a CSV nor an xlsx"),
    ],
)
def test_a_bad_file_gets_its_cause(run, folder, data, words):
    (folder / "chart.csv").write_bytes(data)
    assert words in run("import", "chart.csv", exit=2).stderr


def test_a_stray_cell_far_away_is_not_searched_for(run, workbook):
    file = workbook(SHEET, lambda sheet: sheet.cell(1_000_000, 16_000, "x"))
    assert "--range" in run("import", file, exit=2).stderr
    assert cells(run("import", file, "--range", "A1:C3").stdout) == GRID


def test_xlsx_cells_are_text_and_come_back_unchanged(run, ask, write, folder):
    run("table", write("book.rules", BOOK), "crt", "--xlsx", "crt.xlsx")
    assert "--overwrite" in run("table", "book.rules", "crt", "--xlsx", "crt.xlsx", exit=2).stderr
    run("table", "book.rules", "crt", "--xlsx", "crt.xlsx", "--overwrite")
    written = [cell for row in openpyxl.load_workbook(folder / "crt.xlsx").active for cell in row]
    assert {(cell.data_type, cell.number_format) for cell in written} == {("s", "@")}
    assert {"3:1", "-1/-2", "=1+1"} <= {cell.value for cell in written}
    assert cells(run("import", "crt.xlsx").stdout) == ask("table", "book.rules", "crt")["grid"]


def test_a_workbook_is_not_written_over_a_book(run):
    assert ".xlsx" in run("table", "outpost", "fire_table", "--xlsx", "outpost.rules", exit=2).stderr


@pytest.mark.parametrize("book", shipped())
def test_every_shipped_table_survives_a_round_trip(book):
    charts = build(find_version(book)).charts.values()
    assert charts
    for chart in charts:
        from_xlsx = read_workbook("a", write_workbook(chart.name, grid_of(chart)), None, None)
        for found in (from_xlsx, read_csv("a", table_csv(chart), None)):
            assert grid_from(find_chart("a", found, []), axes_of(chart), []) == grid_of(chart), chart.name


@pytest.fixture
def erratum(run, ask, write, save):
    """Gives the lines of the erratum for a sheet, and the grid that the book then has."""
    write("book.rules", BOOK)

    def erratum(table, rows, *options, book="book.rules", ending=""):
        file = save([row.split(";") for row in rows])
        text = run("import", file, "--against", book, "--table", table, *options).stdout
        run("fmt", "--check", write("a_fix.rules", text))
        grid = ask("table", f"a_fix.rules{ending}", table)["grid"]
        return [line.strip() for line in text.splitlines()[3:]], [";".join(row) for row in grid]

    return erratum


def test_an_erratum_sets_just_the_cells_that_differ(erratum):
    sheet = ["Die;1-2;3-1", "1,2;2/2;-1/-2", "3;=1+1;''tis", '4+;1;"{y}"?']
    lines, grid = erratum("crt", sheet, "--name", "typos", "--date", "2026-03-31")
    assert lines == [
        'erratum typos "Corrections to crt, rule 1" 2026-03-31:',
        'set crt["1, 2", 1:2] = "2/2" was "1/1"',
        'set crt[4.., 3:1] = "\\"{{y}}\\"?" was "{{x}}"',
    ]
    assert grid == ["die;1:2;3:1", "1, 2;2/2;-1/-2", "3;=1+1;'tis", '4..;+1;"{y}"?']


def test_an_erratum_removes_and_adds_rows(erratum):
    lines, grid = erratum("crt", ["die;1:2;3:1", "1,2;1/1;-1/-2", "3;=1+1;a", "4;b;c", "5+;d;e"])
    assert [line.split()[0] for line in lines[1:4]] == ["set", "remove", "extend"]
    assert grid[2:] == ["3;=1+1;a", "4;b;c", "5..;d;e"]


def test_an_erratum_adds_a_column(erratum):
    lines, grid = erratum("crt", ["die;1:2;3:1;4:1", "1,2;1/1;-1/-2;a", "3;=1+1;''tis;b", "4+;+1;{x};c"])
    assert lines[1:3] == ["extend table crt:", "| die  | 4:1 |"]
    assert grid[1] == "1, 2;1/1;-1/-2;a"


def test_a_chart_of_another_shape_is_replaced_and_stays_a_stand_in(erratum):
    lines, grid = erratum("crt", ["die;1:1", "1-6;a"])
    assert lines[1:3] == ['standin "Invented."', "replace table crt(die: Int, odds: Odds) -> Text:"]
    assert grid == ["die;1:1", "1..6;a"]


def test_a_replacement_follows_the_errata_that_changed_the_table(erratum):
    lines, grid = erratum("fire_table", ["die;1+", "1-6;X"], book="outpost_errata.rules")
    assert lines[0].endswith("after misprint:")
    assert grid == ["die;1..", "1..6;X"]


def test_names_and_numbers_may_be_spelt_as_a_spreadsheet_does(erratum):
    lines, _ = erratum("cost", ["Terrain;MP", "Light Woods;1,5", "Open;2"])
    assert lines[1:] == ['set cost[open] = "2" was "+1"']


def test_an_inverted_chart_is_corrected(erratum):
    assert erratum("weather", ["light_woods;open", "1-3;4-6"])[1] == ["light_woods;open", "1..3;4..6"]


def test_a_variants_table_is_corrected_by_a_variant(erratum):
    lines, grid = erratum("dark", ["die;lost", "1+;false"], ending="+dark_corrected")
    assert lines[0] == 'variant dark_corrected "Corrections to dark, rule 2" requires night:'
    assert grid == ["die;lost", "1..;false"]


def test_a_sheet_that_the_book_cannot_read_gives_no_erratum(run, save):
    result = run(
        "import",
        save([["die", "1+"], ["1-6", "NA"]]),
        "--against",
        "outpost",
        "--table",
        "fire_table",
        exit=2,
    )
    assert "`NA` is not a Loss" in result.stderr and not result.stdout


@pytest.mark.parametrize(
    ("table", "rows", "faults"),
    [
        ("cost", ["ground;cost", "light_woods;x", "open;y"], ["C4: `x` is not", "C5: `y` is not"]),
        ("cost", ["ground;cost", "light_woods;1", ";", "swamp;2"], ["B6: `swamp` is not"]),
        ("weather", ["light_woods;fog", "1-3;4-6"], ["C3: `fog` is not"]),
    ],
)
def test_a_bad_cell_is_reported_at_its_place_in_the_sheet(run, write, table, rows, faults):
    write("chart.csv", "\n".join(["Title;;", ";;", *(f";{row}" for row in rows)]))
    said = run("import", "chart.csv", "--against", write("book.rules", BOOK), "--table", table, exit=2).stderr
    assert re.findall(r"chart.csv, cell (.*? is not)", said) == faults
    assert "<the erratum>" not in said


@pytest.mark.parametrize(
    ("command", "module", "library", "extra"),
    [
        ("table outpost fire_table --xlsx a.xlsx", "sheets.workbook", "openpyxl", "xlsx"),
        ("import chart.xlsx", "sheets.workbook", "openpyxl", "xlsx"),
        ("lsp", "lsp.server", "pygls", "lsp"),
    ],
)
def test_a_missing_extra_is_named(run, workbook, monkeypatch, command, module, library, extra):
    workbook(SHEET)
    monkeypatch.delitem(sys.modules, f"rulelang.{module}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    said = run(*command.split(), exit=2).stderr
    assert f"needs {library}" in said and f"rulelang[{extra}]" in said


def test_an_erratum_goes_to_a_file_that_finds_its_book(run, ask, write, folder):
    sheet = write("fire.csv", run("table", "outpost.rules", "fire_table", "--csv").stdout.replace("X", "NE"))
    (folder / "errata").mkdir()
    command = "import", sheet, "--against", "outpost.rules", "--table", "fire_table", "-o", "errata/a.rules"
    run(*command)
    assert ask("eval", "errata/a.rules", "fire_table[6, 6]")["value"] == "NE"
    assert "--overwrite" in run(*command, exit=2).stderr
    run(*command, "--overwrite")
