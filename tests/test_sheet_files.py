"""Reading and writing the files of spreadsheets."""

import datetime
import sys

import openpyxl
import pytest
from rulelang.sheets.workbook import read_workbook
from spreadsheets import BOOK, GRID, SHEET, cells

from rulelang.analysis.versions import build
from rulelang.books import find_version, shipped
from rulelang.report.reference import grid_of
from rulelang.sheets.csv_file import read_csv
from rulelang.sheets.csv_writing import csv_text
from rulelang.sheets.erratum import axes_of
from rulelang.sheets.finding import find_chart
from rulelang.sheets.reading import grid_from
from rulelang.sheets.writing import write_workbook


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_any_separator_and_encoding_gives_the_same_grid(run, save, delimiter, encoding):
    assert cells(run("import", save(SHEET, encoding, delimiter=delimiter)).stdout) == GRID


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
        for found in (from_xlsx, read_csv("a", csv_text(grid_of(chart)), None)):
            assert grid_from(find_chart("a", found, []), axes_of(chart), []) == grid_of(chart), chart.name


@pytest.mark.parametrize(
    ("command", "module", "library", "extra"),
    [
        ("table outpost fire_table --xlsx a.xlsx", "sheets.writing", "openpyxl", "xlsx"),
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
