"""A book's data out to a workbook or a CSV, and back as a file that amends it."""

import openpyxl
import pytest

from rulelang.analysis.versions import build
from rulelang.books import find_version, shipped
from rulelang.sheets.cells import Cell, Place
from rulelang.sheets.importing import Given, patches_for
from rulelang.sheets.parts import grid_for, parts_of

BOOK = """
    rulebook "Valley":
      sides red, blue
    rule 1 "Map":
      enum Terrain: clear, light_woods
      kind Hex:
        hexes odd columns low
        terrain: Terrain
        name: Text = ""
        river: [Hex] mutual
      standin "The map is lost."
      map Hex.terrain(c = clear, w = light_woods):
        |    | 01 02 03 |
        | 01 | c  c  w  |
        | 02 | c  c  c  |
      standin "So are its names."
      map Hex.name:
        | Ashby | 0302 |
      standin "So is its river."
      map Hex.river:
        | Brook | 0101/0102, 0301/0302 |
    rule 2 "Forces":
      standin "So are the arms."
      enum Arm: foot, horse
      kind Unit:
        side: Side
        arm: Arm
        strength: Int = 1  # in attack
        at: Hex?
      standin "The counters are lost."
      roster Unit:
        | id    | side | arm   | strength | at   |
        | guard | red  | foot  | 4        | 0101 |
        | scout | blue | horse |          | 0302 |
      hide fog(unit: Unit): unit.strength from red if unit.side == blue
      const bonus = 1
      def worth = guard.strength + bonus
      invariant sound: worth > 0
      const scouts = [scout]
      table crt(die: d6) -> Terrain:
        | die | ground      |
        | 1-3 | clear       |
        | 4+  | light_woods |
      example "Uses the stand-in's factor":
        expect worth == 5
      example "Uses the scout":
        expect count(scouts) == 1
      example "Uses the bonus":
        expect worth - guard.strength == 1 and crt[1] == clear
"""


class Editor:
    """Edits an exported workbook as a user would."""

    def __init__(self, path):
        self.path, self.book = path, openpyxl.load_workbook(path)

    def line(self, sheet, label):
        return next(row for row in self.book[sheet].iter_rows() if row[0].value == label)

    def rows(self, sheet):
        top = self.line(sheet, "Data")[0].row + 1
        return [list(row) for row in self.book[sheet].iter_rows(top, values_only=True)]

    def put(self, sheet, rows):
        top = self.line(sheet, "Data")[0].row + 1
        self.book[sheet].delete_rows(top, 10_000)
        for down, row in enumerate(rows, top):
            for across, value in enumerate(row, 1):
                self.book[sheet].cell(down, across, value)
        self.book.save(self.path)

    def say(self, sheet, label, text):
        self.line(sheet, label)[1].value = text
        self.book.save(self.path)


@pytest.fixture
def editor(run, write, folder):
    run("export", write("valley.rules", BOOK), "-o", "data.xlsx")
    return Editor(folder / "data.xlsx")


@pytest.fixture
def bring(run, folder):
    """Imports the workbook, and gives the lines of its erratum."""

    def bring(book="valley.rules"):
        run("import", "data.xlsx", "--against", book, "-o", "real.rules", "--overwrite")
        run("fmt", "--check", "real.rules")
        return [line.strip() for line in (folder / "real.rules").read_text().splitlines()[4:] if line]

    return bring


def test_each_sheet_explains_itself_and_offers_its_choices(editor, run, folder):
    sheets = ["Hex.terrain", "Hex.name", "Hex.river", "Unit"]
    assert editor.book.sheetnames == ["Read me", *sheets, "crt", "Lists"]
    said = " ".join(str(cell.value) for row in editor.book["Unit"].iter_rows() for cell in row)
    assert "Strength (in attack): a whole number. Empty means 1." in said
    assert "they must stay: guard." in said and "The counters are lost." in said
    lists = [rule.formula1 for rule in editor.book["Unit"].data_validations.dataValidation]
    assert lists == ['"red,blue"', '"foot,horse"', '"yes,no"']
    run("export", "valley.rules", "-o", "few.xlsx", "--standins")
    assert openpyxl.load_workbook(folder / "few.xlsx").sheetnames[1:-1] == sheets


def test_an_untouched_workbook_gives_nothing_and_undoes_nothing(editor, run, write):
    assert not run("import", "data.xlsx", "--against", "valley.rules").stdout
    result = run("import", "data.xlsx", "--against", write("later.rules", BOOK.replace("| 4  ", "| 6  ")))
    assert not result.stdout and "The book's data stays" in result.stderr


@pytest.mark.parametrize("book", shipped())
def test_every_shipped_sheet_reads_back_as_the_book_has_it(book):
    program = build(find_version(book))
    sheets = [
        Given(part, [[Cell("", Place(1, 1), text) for text in row] for row in grid_for(part)], False)
        for part in parts_of(program)
    ]
    assert sheets and patches_for(program, sheets, None, []) == []


def test_small_changes_are_named_one_by_one(editor, bring):
    editor.put(
        "Hex.terrain", [[None, 1, 2, 3], [1, "Clear", "Light Woods?", "light_woods"], [2, *["clear"] * 3]]
    )
    editor.put("Hex.river", [["hex", "beyond"], [101, "S, SE"]])
    editor.put("Hex.name", [["hex", "name"], [302, "Ashby, Old"]])
    rows = [["id", "Side", "arm", "strength", "at"], ["guard", "Red", "foot", None, 201]]
    editor.put("Unit", [*rows, ["2/7", "blue", "Light Guns", 3, None]])
    assert bring() == [
        "extend enum Arm: light_guns",
        'set Hex.terrain[0201] = "light_woods?" was clear',
        'set Hex.name[0302] = "Ashby, Old" was "Ashby"',
        "set Hex.river[0301/0302] = false was true",
        "set Hex.river[0101/0202] = true",
        "extend roster Unit:",
        "| id  | side | arm        | strength |",
        "| 2/7 | blue | light_guns | 3        |",
        "set guard.strength = 1 was 4",
        "set guard.at = 0201 was 0101",
        "remove scout",
    ]


def test_what_is_confirmed_is_no_longer_cited(editor, bring, ask, run):
    question = "[guard.strength, count(Hex where it.terrain == clear)]"
    assert len(ask("eval", "valley.rules", question)["standins"]) == 2
    editor.say("Unit", "As printed?", "Yes")
    assert bring() == ["confirm roster Unit", "confirm enum Arm"]
    (left,) = ask("eval", "real.rules", question)["standins"]
    assert "Hex.terrain" in str(left)
    assert not any(change["affects_play"] for change in ask("diff", "real.rules", exit=1)["changes"])
    assert "Unit roster: no longer a stand-in" in run("diff", "real.rules", "--all", exit=1).stdout


def test_a_new_shape_takes_its_lost_hexes_features_with_it(editor, bring, ask):
    editor.put("Hex.terrain", [[None, 1, 2], *([row, "clear", "clear"] for row in range(3))])
    editor.say("Hex.terrain", "Hexes", "even rows right")
    editor.put("Unit", [row for row in editor.rows("Unit") if row[0] != "scout"])
    assert "remove map Hex.name" in bring()
    answer = ask("eval", "real.rules", "[Hex, Hex[0101].river, adjacent(0100)]")
    assert answer["value"] == "[[0100, 0101, 0102, 0200, 0201, 0202], [0102], [0200, 0201, 0101]]"
    assert answer["standins"]


@pytest.mark.parametrize(
    ("sheet", "rows", "words"),
    [
        (
            "Unit",
            [["id", "side"], ["guard", "green"], ["scout", "red"]],
            "sheet Unit, cell B10: `green` is not",
        ),
        ("Unit", [["id", "side"], ["guard", None]], "cell B10 is empty"),
        ("Unit", [["id", "side"], ["scout", "red"]], "so keep it in the sheet"),
        ("Unit", [["id", "side"], ["guard", "red"], ["guard", "red"]], "is also the id in cell A10"),
        ("Hex.terrain", [[None, 1, 2, 3], [1, "clear", "swamp", "clear"]], "cell C10: `swamp` is not"),
        ("Hex.name", [["hex", "name"], [909, "Far"]], "there is no hex 0909"),
        ("Hex.river", [["hex", "beyond"], [101, 302]], "0101 does not touch 0302"),
    ],
)
def test_a_fault_is_reported_at_its_cell(editor, run, sheet, rows, words):
    editor.put(sheet, rows)
    result = run("import", "data.xlsx", "--against", "valley.rules", exit=2)
    assert words in result.stderr and "<the erratum>" not in result.stderr and not result.stdout


def test_a_workbook_from_a_later_release_is_refused(editor, run):
    editor.say("Unit", "Data", "Format 2, check 0.")
    assert "Upgrade" in run("import", "data.xlsx", "--against", "valley.rules", exit=2).stderr


def test_examples_on_replaced_stand_ins_are_told_from_real_failures(editor, bring, ask, folder):
    editor.put("Unit", [["id", "strength"], ["guard", 6]])
    bring()
    result = ask("test", "real.rules")
    assert [x["title"] for x in result["set_aside"]] == ["Uses the stand-in's factor", "Uses the scout"]
    assert result["passed"] == 1 and ask("check", "real.rules")["diagnostics"] == []
    with open(folder / "real.rules", "a") as file:
        file.write('  set bonus = 2\n  example "Its own":\n    expect guard.strength == 4\n')
    failures = [x["title"] for x in ask("test", "real.rules", exit=1)["failures"]]
    assert failures == ["Uses the stand-in's factor", "Uses the bonus", "Its own"]


def test_examples_are_set_aside_for_later_files_alone(run, ask, write, bring, folder):
    addenda = """
        rulebook "Addenda":
          amends "valley.rules"
        erratum more:
          extend roster Unit:
            | id      | side | arm  | strength |
            | reserve | red  | foot | 2        |
          example "Uses the reserve":
            expect reserve.strength == 2
    """
    write("valley.rules", BOOK)
    run("export", write("addenda.rules", addenda), "-o", "data.xlsx")
    editor = Editor(folder / "data.xlsx")
    editor.put("Unit", [*editor.rows("Unit")[:-1], ["reserve", "red", "foot", 3]])
    bring("addenda.rules")
    assert [x["title"] for x in ask("test", "real.rules")["set_aside"]] == ["Uses the reserve"]


def test_a_variant_is_played_on_top_of_the_real_data(editor, bring, ask, write):
    variants = """
    variant flood:
      set Hex.terrain[0101] = light_woods
    variant veterans:
      set guard.strength = 9
    """
    write("valley.rules", BOOK + variants)
    editor.put("Hex.terrain", [[None, 1, 2, 3], *([row, *["clear"] * 3] for row in (1, 2, 3))])
    bring()
    assert ask("check", "real.rules")["diagnostics"] == []
    assert (
        ask("eval", "real.rules+flood", "[count(Hex), count(Hex where it.terrain != clear)]")["value"]
        == "[9, 1]"
    )


def test_one_part_goes_out_and_back_as_a_csv(run, write, folder):
    book = write("valley.rules", BOOK)
    for name in ("Unit", "Hex.terrain", "Hex.name", "Hex.river", "crt"):
        run("export", book, "--table", name, "-o", "part.csv", "--overwrite")
        assert "agrees" in run("import", "part.csv", "--against", book, "--table", name).stderr
    write("map.csv", "x;1;2;3\n1;clear;clear;clear\n2;clear;clear;clear\n")
    text = run("import", "map.csv", "--against", book, "--table", "Hex", "--confirm").stdout
    assert text.splitlines()[4:] == [
        "  set Hex.terrain[0301] = clear was light_woods",
        "  confirm map Hex.terrain",
    ]


@pytest.mark.parametrize(
    ("table", "sheet"),
    [
        ("Zone.links", "a,b\nroad,keep\nKeep,yard\ncopse,yard\n"),
        ("Zone", "id,links\nroad,keep\ncopse,\nyard,keep|copse\nkeep,\n"),
    ],
)
def test_links_are_changed_at_both_ends(run, ask, write, table, sheet):
    run("import", write("links.csv", sheet), "--against", "outpost", "--table", table, "-o", "real.rules")
    links = ask("eval", "real.rules", '[sort("{x}" for x in z.links) for z in [road, copse, yard, keep]]')
    assert links["value"] == "[[keep], [yard], [copse, keep], [road, yard]]"


def test_a_chart_with_rows_of_headings_is_corrected_as_printed(run, ask, write):
    book = """
        rulebook "T":
        enum Arm: foot, horse
        table crt(die: d6, arm: Arm, men: Int) -> Int:
          | foot  | 1-2 | 3+ | -   | -  |
          | horse | -   | -  | 1-2 | 3+ |
          | 1-6   | 0   | 1  | 2   | 3  |
    """
    sheet = write("crt.csv", "Die,Foot,,Horse,\n,1-3,4+,1-2,3+\n1-6,0,1,2,9\n")
    run("import", sheet, "--against", write("book.rules", book), "--table", "crt", "-o", "real.rules")
    assert ask("eval", "real.rules", "[crt[1, foot, 3], crt[1, horse, 3]]")["value"] == "[0, 9]"


def test_a_list_of_counters_loads_as_it_comes(run, ask, write):
    sheet = """\ufeffid;quantity;type;land;Combat rating;elite;move;roles;picture
        ;2.0;inf;north;6.0;;1,5;levy|raid;a.jpg
        ;1;inf;south;4;TRUE;2;levy;a.jpg
        Old Guard;1;cav;;5;;2;;b.jpg
        Total;4;;;15;;;;
    """.replace("  ", "")
    run("import", write("my_units.csv", sheet), "--declare", "-o", "units.rules")
    assert ask("eval", "units.rules", "Unit")["value"] == "[north_inf_1, north_inf_2, south_inf, Old Guard]"
    facts = '["{u.combat_rating + u.move} {u.elite} {count(u.roles)} {u.land == north}" for u in Unit]'
    assert ask("eval", "units.rules", facts)["value"].startswith(
        "[15/2 false 2 true, 15/2 false 2 true, 6 true 1 f"
    )
    assert "agrees" in run("import", "my_units.csv", "--against", "units.rules", "--table", "Unit").stderr


def test_rows_with_the_same_name_get_ids_of_their_own(run, write):
    sheet = write("pieces.csv", "nation,name,cf\nge,1 Army,5\nfr,1 Army,3\nfr,Corps,1\nfr,Corps,1\n")
    ids = [line.split()[1] for line in run("import", sheet).stdout.splitlines()]
    assert ids == ["id", "ge_1_army", "fr_1_army", "fr_corps_1", "fr_corps_2"]


def test_a_map_is_not_declared_without_knowing_how_its_hexes_lie(run, write):
    sheet = write("map.csv", "x,0,1\n0,sea,sea\n1,sea,land\n")
    assert "--hexes" in run("import", sheet, "--declare", exit=2).stderr


def test_isis_war_plays_on_another_map_with_other_counters(run, ask, folder, bring):
    run("export", "isis_war", "-o", "data.xlsx", "--standins")
    editor, other = Editor(folder / "data.xlsx"), {"clear": "rough", "rough": "clear"}
    heading, *rows = editor.rows("Hex.terrain")
    rows = [
        [row[0], *(other.get(x, x) if (i + int(row[0])) % 3 == 0 else x for i, x in enumerate(row[1:]))]
        for row in rows
    ]
    editor.put("Hex.terrain", [heading, *rows[2:]])
    editor.put("Hex.river", editor.rows("Hex.river")[::2])
    heading, *rows = editor.rows("Unit")
    kept = editor.line("Unit", "Keep")[1].value
    factors = heading.index("factors")
    for number, row in enumerate(rows):
        if row[0].startswith(("basij", "infantry")) and f" {row[0]}," not in kept:
            row[0], row[factors] = f"{number}/7", "5, 2"
    editor.put("Unit", [heading, *rows])
    for sheet in ("Hex.terrain", "Hex.river", "Unit"):
        editor.say(sheet, "As printed?", "yes")
    assert "replace map Hex.terrain" in " ".join(bring("isis_war"))
    tested = ask("test", "real.rules")
    assert tested["failed"] == 0 and tested["passed"] and tested["set_aside"]
    played = ask("simulate", "real.rules", "--games", 2, "--jobs", 1)
    assert sum(played["results"].values()) == 2 and not played["errors"] and not played["broken"]
    cited = str(played["standins"])
    assert "Hex.country" in cited and "Hex.terrain" not in cited and "roster" not in cited
