"""`import` of a chart: finding it, reading its keys, and writing its erratum."""

import re

import pytest
from spreadsheets import BOOK, GRID, SHEET, cells


def keyed(keys):
    return [["key", "value"], *([key, "x"] for key in keys.split("|"))]


UNTIDY = {
    "titles": [["Combat, rule 5"], ["Printed", "2026-03-01"], [], ["", "Odds"], *SHEET],
    "gaps": [[], *(row for row in SHEET for row in (["", row[0], "", *row[1:], ""], ["", ""]))],
    "keys on the right": [["Combat"], *([*row, row[0]] for row in SHEET)],
    "guards": [[f"'{cell}" for cell in row] for row in SHEET],
    "formula guards": [[f'="{cell}"' for cell in row] for row in SHEET],
    "spaces": [[f" {cell}\u00a0".replace(", ", ",\n") for cell in row] for row in SHEET],
    "loose accents": [["de\u0301", *SHEET[0][1:]], *SHEET[1:]],
    "footnote": [*SHEET, [], ["* Halved at night."]],
    "notes": [*SHEET, ["Modifiers:"], ["(-1)", "in a town"], ["1", "at night"]],
    "a note with a key": [*SHEET, ["(-1)", "if the defender is in a town"]],
    "a heading over all": [["dé", "Odds"], ["", *SHEET[0][1:]], *SHEET[1:]],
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
        ("< 2|2|3 or 4|> 4", "..1|2|3, 4|5.."),
        ("< 1|1|2", "< 1|1|2"),
        ("-5|-4,3|-2|-1|0|+1|+2,3|+4,5|+6-8", "-5|-4..-3|-2|-1|0|+1|2..3|4..5|6..8"),
        ("-6-8|-3-5|-2|-1,0|+1", "-8..-6|-5..-3|-2|-1,0|+1"),
        ("½+|1+|1½+|2+", "1:2|1:1|3:2|2:1"),
        ("< 1|1+|3+|6+", "< 1|1..2|3..5|6.."),
        ("≤2|≤5|≤9|10+", "..2|3..5|6..9|10.."),
        ("01-40|41-99|00", "01..40|41..99|100"),
        ("01-95|96-00", "01..95|96..100"),
        ("00-09|10-99", "00..09|10..99"),
        ("1-4|5-8|9-0", "1..4|5..8|9..10"),
        ("6-4|3-0", "4..6|0..3"),
        ("(-2)|(-1)|0|(+1)", "-2|-1|0|+1"),
        ("≤49%|50-99%|100%+", "≤49%|50-99%|100%+"),
        ("1-1|2-1|3-1|ram", "1:1|2:1|3:1|ram"),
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


def test_each_row_of_headings_has_keys(run, save):
    rows = [["open", "1-2", "1-1", "2-1"], ["forest", "1-1", "2-1", "3-1"], ["1+", "1-2", "N", "D"]]
    assert cells(run("import", save(rows)).stdout) == [
        ["open", "1:2", "1:1", "2:1"],
        ["forest", "1:1", "2:1", "3:1"],
        ["1..", "1-2", "N", "D"],
    ]


def test_names_under_two_levels_are_joined(run, save):
    rows = [["", "Foot", "", "Horse", ""], ["ground", "move", "fire", "move", "fire"], ["open", 1, 2, 3, 4]]
    heading, row = cells(run("import", save(rows)).stdout)
    assert heading == ["ground", "Foot move", "Foot fire", "Horse move", "Horse fire"] and row[1:] == list(
        "1234"
    )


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
        ("01-95|96-00|101+", "may be 0 or 100"),
        ("< 0.5|1.5", "has no exact end"),
        ("1:1|> 2:1", "does not say where it starts"),
        ("1:1|3:0", "is not odds"),
        ("46024|3|4", "is how a spreadsheet stores a date"),
        ("1:1|0.125694444", "is how a spreadsheet stores a time"),
    ],
)
def test_a_key_is_never_guessed(run, save, keys, words):
    assert words in run("import", save(keyed(keys)), exit=2).stderr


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


def test_an_erratum_goes_to_a_file_that_finds_its_book(run, ask, write, folder):
    sheet = write("fire.csv", run("table", "outpost.rules", "fire_table", "--csv").stdout.replace("X", "NE"))
    (folder / "errata").mkdir()
    command = "import", sheet, "--against", "outpost.rules", "--table", "fire_table", "-o", "errata/a.rules"
    run(*command)
    assert ask("eval", "errata/a.rules", "fire_table[6, 6]")["value"] == "NE"
    assert "--overwrite" in run(*command, exit=2).stderr
    run(*command, "--overwrite")
