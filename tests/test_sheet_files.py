"""Reading and writing the files of spreadsheets."""

import csv
import datetime
import sys

import odfdo
import openpyxl
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from spreadsheets import BOOK, GRID, SHEET, cells

from rulelang.analysis.versions import build
from rulelang.books import find_version, shipped
from rulelang.report.reference import grid_of
from rulelang.sheets.chart_patch import axes_of
from rulelang.sheets.csv_file import read_csv
from rulelang.sheets.csv_writing import csv_text
from rulelang.sheets.exporting import Draft
from rulelang.sheets.finding import find_chart
from rulelang.sheets.reading import grid_from
from rulelang.sheets.writing import write_workbook
from rulelang.sheets.xlsx_file import xlsx_sheets
from rulelang.textfiles import normalised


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
        ("an error", "#NAME?|#DIV/0!|#####|#SPILL!|#WERT!|#NV|#¡VALOR!|#Н/Д|#N/A|Fehler:502"),
    ],
)
def test_every_damaged_cell_of_a_csv_is_refused_by_name(run, save, sort, looks):
    result = run("import", save([["die", "x"], *enumerate(looks.split("|"))]), exit=2)
    for row, look in enumerate(looks.split("|"), 2):
        assert f"cell B{row}: `{look}` is {sort}" in result.stderr
    assert not result.stdout


def test_only_a_guard_or_a_stray_space_is_taken_off_a_cell(run, write):
    sheet = write("a.csv", """die,says\n1,"a "" , b"  \n2,'tis\n3,one_x000D_\n4,#1\n5,45000\n6,x|y\n""")
    said = [row[1] for row in cells(run("import", sheet).stdout)[1:]]
    assert said == ['a " , b', "'tis", "one", "#1", "45000", "x, y"]


def test_a_date_without_its_format_is_refused_in_any_cell(run, save):
    said = run("import", save([["die", "loss"], [1, 2], [2, 46024]]), exit=2).stderr
    assert "cell B3: `46024` is how a spreadsheet stores a date" in said


@pytest.mark.parametrize(
    ("value", "format", "shown"),
    [
        (3, '0"+"', "3+"),
        (3, 'General"+"', "3+"),
        (3, '0":1"', "3:1"),
        (0.355, "0%", "36%"),
        (2.5, "0", "3"),
        (2, "+0;-0;0", "+2"),
        (0, '0;-0;"-"', "-"),
        (1.5, "# ?/?", "3/2"),
        (1234, "#,##0", "1234"),
        (12, "0\\-0", None),
        (12, "0.0E+00", None),
        (12, ";;;", None),
    ],
)
def test_a_number_is_read_as_its_format_shows_it_or_refused(run, workbook, value, format, shown):
    file = workbook([["die", "x"], [1, value]], lambda sheet: setattr(sheet["B2"], "number_format", format))
    result = run("import", file, exit=0 if shown else 2)
    assert cells(result.stdout)[1][1] == shown if shown else "B2: `12` has a number format" in result.stderr


def marked_xlsx(path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in MARKED:
        sheet.append(row)
    sheet["B2"].font = Font(strike=True)
    sheet["B3"] = CellRichText("3", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    sheet["A5"].number_format = '0"+"'
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["C"].hidden = True
    book.save(path)


def marked_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet", cell_overwrite_ok=True)
    for down, row in enumerate(MARKED):
        for across, value in enumerate(row):
            sheet.write(down, across, value)
    sheet.write(1, 1, "x", xlwt.easyxf("font: struck_out on"))
    sheet.write_rich_text(2, 1, ["3", ("1", xlwt.easyfont("escapement superscript"))])
    sheet.write(4, 0, 4, xlwt.easyxf(num_format_str='0"+"'))
    sheet.row(3).hidden = sheet.col(2).hidden = True
    book.save(path)


def marked_ods(path):
    def cell(text, more=""):
        return f"<table:table-cell {more}><text:p>{text}</text:p></table:table-cell>"

    rows = [[cell(value) for value in row] for row in MARKED]
    rows[1][1] = cell("x", 'table:style-name="struck"')
    rows[2][1] = cell('3<text:span text:style-name="raised">1</text:span>')
    rows[4][0] = cell("4+", 'office:value-type="float" office:value="4"')
    hidden = 'table:visibility="collapse"'
    table = (
        f'<table:table-column table:number-columns-repeated="2"/><table:table-column {hidden}/>'
        + "".join(
            f"<table:table-row {hidden * (down == 3)}>{''.join(row)}</table:table-row>"
            for down, row in enumerate(rows)
        )
    )
    document = odfdo.Document("spreadsheet")
    document.body.clear()
    document.body.append(odfdo.Element.from_tag(f'<table:table table:name="Sheet">{table}</table:table>'))
    for name, look in {
        "struck": 'text-line-through-style="solid"',
        "raised": 'text-position="super 58%"',
    }.items():
        style = f'<style:style style:name="{name}" style:family="text"><style:text-properties style:{look}/>'
        document.insert_style(odfdo.Element.from_tag(f"{style}</style:style>"), automatic=True)
    document.save(path)


MARKED = [["die", "a", "b"], [1, "x", "y"], [2, "31", "y"], [3, "x", "y"], [4, "x", "y"], [5, "z", "y"]]


@pytest.mark.parametrize("make", [marked_xlsx, marked_xls, marked_ods])
def test_what_a_sheet_strikes_out_raises_or_hides_is_refused(run, folder, make):
    make(str(folder / (file := f"chart.{make.__name__[7:]}")))
    said = run("import", file, exit=2).stderr
    for words in (
        "C1: `b` is in a hidden column",
        "B2: `x` is struck",
        "B3: `31` has a raised",
        "A4: `3` is in a hid",
    ):
        assert words in said
    assert cells(run("import", file, "--range", "A5:B6", "--columns", "names").stdout) == [
        ["4+", "x"],
        ["5", "z"],
    ]


def test_a_markdown_table_is_found_by_its_heading(run, write):
    text = """
        # Combat
        Roll a die, and *then* look it up.

        | **die** | 1-2 | 1-1 | 2-1+ |
        |:--|---|---|---|
        | 1-3 | 1*/2* | a \\| b | D |
        | 4-6 | N | D | D |

        # Old
        die | result
        --- | ---
        1 | ~~X~~ NE
    """
    file = write("charts.md", text)
    grid = cells(run("import", file, "--sheet", "Combat").stdout)
    assert grid[:2] == [["die", "1:2", "1:1", "2:1"], ["1..3", "1*/2*", "a, b", "D"]]
    assert "`X NE` is struck out" in run("import", file, "--sheet", "Old", exit=2).stderr


def test_a_csv_is_written_so_that_a_spreadsheet_changes_nothing():
    row = [
        "dé",
        "3:1",
        "0101",
        "1/2",
        "May 1",
        "TRUE",
        "+1",
        "'tis",
        "'1",
        "#N/A",
        "12",
        "1..2",
        "3 Army",
        "D2",
    ]
    text = csv_text([row])
    guarded = ["'3:1", "'0101", "'1/2", "'May 1", "'TRUE", "'+1", "'tis", "''1", "'#N/A"]
    assert next(csv.reader([text])) == ["\ufeffdé", *guarded, *row[-4:]]
    assert [(cell.text, cell.flaw) for cell in read_csv("a", normalised(text), ",")] == [
        (x, None) for x in row
    ]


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
        (b"PK\x03\x04 cut short", "is damaged"),
        (b"\xd0\xcf\x11\xe0\x00\x00", "is damaged, or is not a spreadsheet"),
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
        from_xlsx = xlsx_sheets("a", write_workbook([Draft("a", grid=grid_of(chart))]))[0].read("a", None)
        for found in (from_xlsx, read_csv("a", normalised(csv_text(grid_of(chart))), None)):
            assert grid_from(find_chart("a", found, []), axes_of(chart), []) == grid_of(chart), chart.name


@pytest.mark.parametrize(
    ("command", "module", "library", "extra"),
    [
        ("table outpost fire_table --xlsx a.xlsx", "sheets.writing", "openpyxl", "xlsx"),
        ("import chart.xlsx", "sheets.xlsx_file", "openpyxl", "xlsx"),
        ("lsp", "lsp.server", "pygls", "lsp"),
    ],
)
def test_a_missing_extra_is_named(run, workbook, monkeypatch, command, module, library, extra):
    workbook(SHEET)
    monkeypatch.delitem(sys.modules, f"rulelang.{module}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    said = run(*command.split(), exit=2).stderr
    assert f"needs {library}" in said and f"rulelang[{extra}]" in said
