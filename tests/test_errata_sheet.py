"""The errata sheet, a diff in words, and the warning that a rule's words are left behind."""

import re

import pytest
from test_report import BOOKS, CODE

from rulelang.amend import resolve
from rulelang.books import find_version

HEAD = 'rulebook "Errata":\n  amends "{}"\n'


@pytest.fixture
def errata(run, write):
    """A file that amends the hex starter."""
    run("new", "game", "--kind", "hex")
    return lambda text, name="e.rules": write(name, HEAD.format("game.rules") + text + "\n")


@pytest.mark.parametrize(
    ("line", "case", "sentence"),
    [
        ('set crt[5, 2:1] = "Dr"', "6.0", "CRT, die 5, odds 2:1: should read Dr, not Ex."),
        ("set last_turn = 7", "3.0", "Last turn: should read 7, not 6."),
        ("set Demont.strength = 4", "2.0", "Demont, strength: should read 4, not 3."),
        ("set Jager.at = 0702", "2.0", "Jager, set-up: should read 0702, not 0703."),
        ("remove Cav2", "2.0", "Cav2: remove this unit."),
        ("set Hex.terrain[0404] = woods", "1.0", "Hex 0404, terrain: should read woods, not clear."),
        ("set Hex.brook[0501/0601] = false", "1.0", "Hexside 0501/0601: delete the brook."),
        ("set step_cost.brook = -2", "4.0", 'Movement cost, "crossing the brook": should read -2, not +1.'),
        (
            "remove may_step.lake",
            "4.0",
            'Entering a hex: "lakes are prohibited" is no longer a reason to forbid it.',
        ),
        (
            'forbid may_stop.wet "it is wet" if hex == 0101',
            "hex.3",
            'Ending a move: a new reason to forbid it is "it is wet".',
        ),
        ("set step_cost.road = 1", "4.0", 'Movement cost, "along the road": should read 1, not 0.5.'),
        ("set Morand.arrives = 2", "2.0", "Morand, arrives: should read 2, not 0."),
        ("set Guard.at = 0101", "2.0", "Guard, set-up: should read 0101, not off the map."),
        ('set heading crt[5:1] = "6:1"', "6.0", "CRT: a heading should read 6:1, not 5:1."),
        ('set heading crt[1:3] = "1:4"', "6.0", "CRT: a heading should read 1:4, not 1:3."),
        ("words:\n    | for | name |\n    | Jager | Jäger |", "General", "Jager: now called Jäger."),
        (
            "extend kind Unit:\n    elite: Bool = false\n  set Guard.elite = true",
            "2.0",
            "Elite (new): yes for Guard.",
        ),
        (
            "remove Cav2\n  extend roster Unit:\n    | id | side | arm | strength | movement | at |\n"
            "    | Lancers | french | cavalry | 2 | 6 | 0207 |",
            "2.0",
            "Cav2: now called Lancers.",
        ),
        (
            "set step_cost.brook = +2\n  set step_cost.brook if to == 0601",
            "4.0",
            'Movement cost, "crossing the brook": should read +2, not +1, '
            "and it now applies in other cases than before.",
        ),
        ("renumber 6.2 as 6.3", "6.3", "Renumber rule 6.2 as 6.3."),
        (
            'reword 4.0 "2 more" was "1 more"',
            "4.0",
            'In place of "Crossing the brook costs 1 more." read "Crossing the brook costs **2** more."',
        ),
        ('reword 4.0 "" was "Lakes are prohibited."', "4.0", 'Delete "Lakes are prohibited."'),
    ],
)
def test_a_change_of_data_is_worded(run, errata, line, case, sentence):
    sheet = run("errata", errata(f'erratum e "Title" 2026-03-01:\n  """Why."""\n  {line}')).stdout
    head, entry = sheet.split("## ")
    assert head == "# Game: errata\n\nAs of 2026-03-01.\n\n"
    assert re.sub(r"\] \w+:", "]", entry, count=1) == f"[{case}] Title\n\nWhy.\n\n- {sentence}\n"


def test_a_chart_with_a_new_column_is_printed_again(run, errata):
    rows = "".join(f"    | {die} | De |\n" for die in range(1, 7))
    book = errata(f"erratum e:\n  extend table crt:\n    | die | 6:1 |\n{rows}")
    for text in (run("errata", book).stdout.replace("|", ""), run("diff", book, exit=1).stdout):
        assert text.count("CRT: replace it with this chart.") == 1 and "should read" not in text
        assert "4:1 5:1 6:1 1 Ar Dr" in " ".join(text.replace("-", "").split())


def test_a_link_that_is_only_in_another_order_is_no_item(run, write):
    run("new", "game", "--kind", "area")
    book = write(
        "e.rules", HEAD.format("game.rules") + "erratum e:\n  set moor.roads = [ford, abbey, marches]\n"
    )
    assert re.findall(r"(?m)^- (\w+)", run("errata", book).stdout) == ["Moor"]


def test_a_new_condition_alone_makes_an_entry_revised(run, errata):
    text = "erratum e:\n  set move.locked if previous and unit.arm != {}\n  keep words 5.0"
    old, new = errata(text.format("cavalry"), "old.rules"), errata(text.format("artillery"))
    assert "(REVISED)" in run("errata", new, "--since", old).stdout
    assert "(REVISED)" not in run("errata", new, "--since", new).stdout


def test_a_sheet_is_not_dated_before_one_of_its_errata(run, errata):
    book = errata("erratum e 2026-06-01:\n  set last_turn = 7")
    assert "put @2026-04-01 after" in run("errata", book, "--date", "2026-04-01", exit=2).stderr


def test_two_errata_to_one_text_each_get_their_own_words(run, errata):
    text = 'erratum a 2026-01-01:\n  reword 4.0 "2 more" was "1 more"\n'
    text += 'erratum b 2026-02-01 as change:\n  reword 4.0 "3 more" was "2 more"\n  set last_turn = 9\n'
    text += 'erratum c 2026-03-01:\n  clarify 3.0 """No more."""'
    entries = run("errata", errata(text)).stdout.split("## ")[1:]
    assert [entry.split("\n")[0] for entry in entries] == [
        "[3.0] Clarification: C",
        "[3.0, 4.0] Change: B",
        "[4.0] Correction: A",
    ]
    assert "turns" not in entries[0]
    assert 'costs 2 more." read "Crossing the brook costs **3** more' in entries[1]
    assert 'costs 1 more." read "Crossing the brook costs **2** more' in entries[2]


def test_what_is_new_revised_or_withdrawn_is_marked(run, errata):
    same = "erratum same:\n  set Demont.strength = 4\n"
    old = errata(
        same + "erratum gone:\n  set Jager.at = 0702\nerratum long:\n  set last_turn = 7", "old.rules"
    )
    new = errata(same + "erratum long:\n  set last_turn = 8\nerratum fresh:\n  set Hex.terrain[0404] = woods")
    sheet = run("errata", new, "--since", old, "--date", "2026-05-01").stdout
    assert re.findall("## (.*)", sheet) == [
        "[1.0] Correction: Fresh (NEW)",
        "[2.0] Correction: Same",
        "[2.0] Correction: Gone (WITHDRAWN)",
        "[3.0] Correction: Long (REVISED)",
    ]
    assert "As of 2026-05-01." in sheet and "0702" not in sheet


def test_a_superseded_erratum_is_withdrawn(run, errata):
    text = "erratum seven 2026-01-01:\n  set last_turn = 7\n"
    text += "erratum eight 2026-02-01 supersedes seven:\n  set last_turn = 8"
    sheet = run("errata", errata(text)).stdout
    assert (
        "## [3.0] Correction: Seven (WITHDRAWN)\n\n- Disregard this item. See “Eight” of 2026-02-01." in sheet
    )
    assert "should read 8, not 6" in sheet
    assert "As of 2026-01-15." in (earlier := run("errata", "e.rules@2026-01-15").stdout)
    assert "should read 7, not 6" in earlier and "WITHDRAWN" not in earlier


def test_an_edit_to_the_book_itself_is_an_entry(run, write, folder):
    write("new.rules", (folder / "outpost.rules").read_text().replace("last_turn = 6", "last_turn = 5"))
    sheet = run("errata", "new.rules", "--since", "outpost.rules").stdout
    assert "## [3] Change: Sequence of play (NEW)\n\n- Last turn: should read 5, not 6." in sheet


def test_a_sheet_with_no_date_says_how_to_give_it_one(run, errata):
    written = run("errata", errata("erratum e:\n  set last_turn = 7"))
    assert "As of" not in written.stdout and "--date" in written.stderr


def test_a_books_text_stays_text(run, errata, folder):
    book = errata('erratum e "<b>*x*</b>" 2026-01-01:\n  """# [a](b) <script>_c_ &amp; 1. `d`"""')
    sheet = run("errata", book).stdout
    assert r"\<b>\*x\*\</b>" in sheet and r"\# [a]\(b) \<script>\_c\_ \&amp; 1. \`d\`" in sheet
    run("errata", book, "-o", "e.html")
    assert "<script>" not in (folder / "e.html").read_text()


@pytest.mark.parametrize("name", ["sheet.md", "sheet.html"])
def test_a_sheet_replaces_only_a_sheet(run, write, folder, name):
    for _ in range(2):
        run("errata", "outpost_errata", "-o", name)
    assert "should read -1, not NE" in (folder / name).read_text()
    write(name, "My notes")
    run("errata", "outpost_errata", "-o", name, exit=2)
    assert (folder / name).read_text() == "My notes"


@pytest.mark.parametrize(("book", "entries"), list(zip(BOOKS, [1, 3, 5, 5, None], strict=True)))
def test_a_shipped_sheet_has_its_entries_and_no_code(run, book, entries):
    sheet = run("errata", book).stdout
    cases = re.findall(r"(?m)^## \[(.*?)\]", sheet)
    if entries:
        assert len(cases) == entries
    else:  # It has no errata, but numbered addenda.
        assert set(cases) == {
            x.number for x in resolve(find_version(book)).rules if re.match(r"A\d", x.number)
        }
    assert [
        line for line in sheet.splitlines() if CODE.search(line.replace("**", "").replace(" = ", ""))
    ] == []


# A diff in words


def test_a_diff_marks_the_changed_words_of_a_long_text(run, errata):
    text = run("diff", errata('erratum e:\n  reword 6.0 "round up to" was "round down to"'), exit=1).stdout
    assert 'round [was "down", now "up"] to a column' in " ".join(text.split())
    assert "exchange" not in text


def test_a_diff_names_rules_and_keeps_code_for_detail(run, errata):
    book = errata("erratum e:\n  set attack_total = floor(previous)\n  keep words combat.3")
    text = run("diff", book, exit=1).stdout
    assert "The mechanics change: attack total." in text and "6.0 Combat" in text
    assert not CODE.search(text.replace("combat.", "").replace("movement.", ""))
    assert "floor(" in run("diff", book, "--detail", exit=1).stdout


def test_examples_that_one_change_breaks_are_one_entry(run, write):
    def book(speed, size):
        examples = "".join(f'  example "Speed {n}":\n    expect speed * {n} == {n}\n' for n in range(1, 9))
        rules = f'rule 1 "Speed":\n  const speed = {speed}\n{examples}rule 2 "Size":\n  const size = {size}\n'
        return write(f"{speed}.rules", f'rulebook "B":\n{rules}  example "Size":\n    expect size == 1\n')

    text = run("diff", book(1, 1), book(2, 2), exit=1).stdout
    assert re.findall(r'(?m)^  "(.*)"', text) == ["Speed 1", "Size"]
    assert "The same change to rule 1 breaks 7 more" in text
    assert '"Speed 8"' in run("diff", "1.rules", "2.rules", "--all", exit=1).stdout


def test_new_printed_names_are_a_change_that_does_not_affect_play(ask, errata):
    book = errata("erratum e:\n  words:\n    | for | name |\n    | Jager | Jäger |")
    (change,) = ask("diff", book, exit=1)["changes"]
    assert (change["path"], change["new"], change["affects_play"]) == ("Jager (words)", 'name "Jäger"', False)


# Words that are left behind


@pytest.mark.parametrize(
    ("old", "new", "is_warned"),
    [
        ("+1 if to in from.brook", "+2 if to in from.brook", True),
        ("const stacking_limit = 1", "const stacking_limit = 2", True),
        ("most = 1", "most = 2", True),
        ("const last_turn = 6", "const last_turn = 7", False),
        ("| 1   | Ar ", "| 1   | Ae ", False),
        ('"lakes are prohibited" if to.terrain == lake', '"towns are closed" if to.terrain == town', False),
    ],
)
def test_diff_warns_of_a_direct_edit(run, ask, write, folder, old, new, is_warned):
    run("new", "game", "--kind", "hex")
    text = (folder / "game.rules").read_text()
    assert old in text
    warnings = ask("diff", "game.rules", write("new.rules", text.replace(old, new)), exit=1)["warnings"]
    assert [warning["code"] for warning in warnings] == ["words-unchanged"] * is_warned


@pytest.mark.parametrize(
    "line", ['reword 4.0 "Lakes are" was "Lakes are"', 'reword step_cost.brook "crossing the brook"']
)
def test_the_same_words_again_are_no_rewording(ask, errata, line):
    book = errata(f"erratum e:\n  set step_cost.brook = +2\n  {line}")
    assert [warning["code"] for warning in ask("check", book)["diagnostics"]] == ["words-unchanged"]


def test_the_warnings_hint_can_be_typed_as_it_is(ask, write):
    write("game.rules", 'rulebook "G":\nrule "7.5(a)" "Size":\n  """It is one."""\n  const size = 1\n')
    text = HEAD.format("game.rules") + "erratum e:\n  set size = 2\n"
    (hint,) = (
        x["hint"] for x in ask("check", write("e.rules", text))["diagnostics"] if x["code"] != "unused"
    )
    found = ask("check", write("e.rules", f"{text}  {hint.partition('add: ')[2]}\n"))["diagnostics"]
    assert {x["code"] for x in found} <= {"unused"}


def test_diff_warns_of_an_erratum_as_check_does_and_quotes_the_words(ask, errata):
    book = errata("erratum e:\n  set step_cost.brook = +2")
    (warning,) = ask("check", book)["diagnostics"]
    assert "Crossing the brook costs 1 more." in warning["message"]
    assert ask("diff", book, exit=1)["warnings"] == [warning]
