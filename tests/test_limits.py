"""Each limit stops a book with exit 2 and its place, well inside a cap on memory.

The place is the line marked `# here`. The limits of `import` are in test_sheets.py.
"""

import re
import textwrap
from pathlib import Path

import pytest

from rulelang import limits
from rulelang.report.game_report import GameReport

resource = pytest.importorskip("resource")
ROOM = 600_000_000
STEPS = "1,000,000 steps"
TABLE = "table t(k: 1..2) -> Int:\n  | k    | v |\n  | 1..2 | 5 |"
UNIT = "kind Unit:\n  men: Int = 0"
PAIR = "record Pair:\n  a: Pair?\n  b: Pair?"
SEED = "var x = Pair(a = none, b = none)\n"
LONG = "let xs = 1..900000\n"

# The words of the error, the body of `phase game`, and other declarations.
CASES = {
    "loop": (STEPS, "while true: pass  # here"),
    "loop that logs a long list": (STEPS, "while true: xs += [1000000000]  # here", "var xs: [Int]"),
    "loop round a sum": (STEPS, LONG + "while sum(xs) > 0: pass  # here"),
    "loop round a search": (STEPS, LONG + "while 0 not in xs: pass  # here"),
    "loop that adds to a list": (STEPS, "var xs = [1]\nwhile true: xs += [1]  # here"),
    "loop that adds to a text": (STEPS, 'var words = ""\nwhile true: words += "a"  # here'),
    "copies of a list": (STEPS, "let xs = 1..9000\nlet copies = [xs + [n] for n in 1..90000]  # here"),
    "recursive def": ("nested more than", "let n = f(0)", "def f(n: Int) -> Int = f(n + 1)  # here"),
    "recursive procedure": ("nested more than", "again()", "procedure again():  # here\n  again()"),
    "brackets": ("more than 100 deep", f"let n = {'(' * 5000}1{')' * 5000}  # here"),
    "branches": (
        "too many branches",
        "p(0)",
        "procedure p(n: Int):  # here\n  if n > 0: pass" + "\n  elif n > 1: pass" * 3000,
    ),
    "operators": ("nested", f"let n = {'not ' * 5000}true  # here"),
    "blocks": (
        "more than 60 deep",
        "".join(" " * n + "if true:" + "  # here" * (n == 59) + "\n" for n in range(99)),
    ),
    "loops": (
        "16",
        "".join(" " * n + "repeat 1:" + "  # here" * (n == 16) + "\n" for n in range(17)) + " " * 17 + "pass",
    ),
    "list": ("longer than 1,000,000", "let xs = 1..10000000000  # here"),
    "constant list": ("longer than 1,000,000", "let n = xs[0]", "const xs = 1..10000000000  # here"),
    "lists that share their parts": (
        "longer than 1,000,000",
        'let xs = 1..9000\nlet ys = [xs for x in xs]  # here\nlet zs = [ys for x in xs]\nend "{zs}"',
    ),
    "records that share their parts": (
        "longer than 1,000,000",
        SEED + "repeat 60: x = Pair(a = x, b = x)  # here\nlet xs = unique([x])",
        PAIR,
    ),
    "records inside records": (
        "nested more than 100",
        SEED + "repeat 400000: x = Pair(a = x, b = none)  # here\nlet xs = unique([x])",
        PAIR,
    ),
    "text of a list": ("longer than 1,000,000", 'let xs = 1..200000\nend "{xs}"  # here'),
    "position": ("10,000,000 characters", "repeat 20: new Unit()", UNIT + "\n  xs: [Int] = 1..99000  # here"),
    "sum of fractions": ("too large", "let total = sum(1 / n for n in 1..9000)  # here"),
    "pool": ("more than 10,000 dice", "let faces = pool(10000000000, d6)  # here"),
    "dice": ("10,000 dice", "let n = roll 10000000000d6  # here"),
    "sides of a die": ("1,000 sides", "let n = roll d1001  # here"),
    "squares": ("too large", "var n = 2\nrepeat 99: n *= n  # here"),
    "digits": ("too long", f"let n = {'9' * 5000}  # here"),
    "loop that makes things": (STEPS, "while true: new Unit()  # here", UNIT),
    "groups": (
        "100,000 groups",
        "offer me once",
        "action a(xs in some(1..40)) during game:  # here\n  forbid no if count(xs) > 0\n  pass",
    ),
    "triggers": (
        "without coming to rest",
        'let yes = confirm(me, "Ready?")',
        "var lit: Bool = false\ntrigger light when not lit:  # here\n  lit = true\n"
        "trigger snuff when lit:\n  lit = false",
    ),
    "events": (
        "nested more than",
        "emit echo()",
        "event echo()\ntrigger again on echo():  # here\n  emit echo()",
    ),
    "game": ("after 60,000 decisions", "while true:\n  let n = choose(me, [1])  # here"),
    "a trigger for each of a long list": (
        STEPS,
        'let yes = confirm(me, "Ready?")  # here',
        "trigger each for n in 1..9000 when true:\n  pass",
    ),
    "division": ("divides by zero", "var n = 0\nlet half = 1 / n  # here"),
    "remainder": ("divides by zero", "var n = 0\nlet rest = 1 % n  # here"),
    "look-up": ("3", "var n = 3\nlet cell = t[n]  # here", TABLE),
}

HEXES = (
    "kind Hex:\n  hexes odd columns low\n  men: Int\nmap Hex.men:\n  | |"
    + "".join(f" {n:02}" for n in range(1, 100))
    + " |\n  | 01 |"
    + " 1" * 99
    + " |"
)
DOUBLING = "".join(f"def f{n + 1}(n: Int) -> Int = f{n}(n) + f{n}(n)\n" for n in range(60))
# Work that takes far longer than its few rounds suggest: a statement, and other declarations.
DEAR = {
    "defs that each call the next twice": ("let n = f60(1)", DOUBLING + "def f0(n: Int) -> Int = n"),
    "long body": ("\n".join(["n += 1"] * 50), "var n: Int = 0"),
    "loop in a def": ("let n = f(i)", "def f(n: Int) -> Int:\n  for x in xs: pass\n  return n"),
    "comprehension": ("let n = any(x * i < 0 for x in xs)", ""),
    "remembered call": ("let n = f(xs)", "def f(ys: [Int]) -> Bool = any(y > 0 for y in ys)"),
    "comparison of lists of lists": ("let n = xss == xss", "const xss = [xs, xs]"),
    "assignment": ("ys = xs", "var ys: [Int]"),
    "key": ("let n = men[xs]", "var men[[Int]]: Int = 0"),
    "text": ('let words = "{xs}"', ""),
    "sort": ("let ys = sort(xs)", ""),
    "draw": ("let n = draw(xs)", ""),
    "within": ("let hexes = within(Hex[0101], 10000000000)", HEXES),
    "line": ("let hexes = line(Hex[0101], Hex[9901])", HEXES),
    "search": (
        "let hexes = reach(Hex[0101], 10000000000, f(i))",
        HEXES + "\ndef f(n: Int, from: Hex, to: Hex) -> Int = 1",
    ),
}


@pytest.fixture(autouse=True)
def cap_on_memory():
    status = Path("/proc/self/statm")
    if not status.exists():
        pytest.skip("the cap is measured from Linux's /proc")
    before = resource.getrlimit(resource.RLIMIT_AS)
    in_use = int(status.read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + ROOM, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


@pytest.fixture
def stops(write, run):
    def stops(words, body, more="", options=()):
        text = (
            f'rulebook "L":\n  sides me\n{more}\nphase game:\n{textwrap.indent(body, "  ")}\n  end "Over"\n'
        )
        line = text[: text.index("# here")].count("\n") + 1
        said = run("play", write("l.rules", text), *options, exit=2).stderr
        assert words in said
        assert f"l.rules:{line}:" in said

    return stops


@pytest.mark.parametrize("name", CASES)
def test_a_limit_stops_the_game_and_gives_the_place(stops, name):
    stops(*CASES[name], options=["--json"] * ("logs" not in name))


@pytest.mark.parametrize("statement", ['say "Again"', "let faces = pool(10000, d6)"])
def test_an_endless_loop_that_logs_or_rolls(stops, monkeypatch, statement):
    monkeypatch.setattr(limits, "STEPS", 20_000)
    stops("20,000 steps", f"while true: {statement}  # here")


def test_an_endless_game_that_works_hard_between_decisions(stops):
    stops("after 50,000,000 steps", "while true:\n  let n = choose(me, [1])  # here\n  repeat 1500000: break")


def test_an_endless_game_that_logs_much_between_decisions(stops, monkeypatch):
    monkeypatch.setattr(limits, "LOG_LINES", 5_000)
    stops("5,000 lines of its log", 'while true:\n  let n = choose(me, [1])  # here\n  repeat 99: say "On"')


@pytest.mark.parametrize("name", DEAR)
def test_work_counts_as_steps(write, run, monkeypatch, name):
    monkeypatch.setattr(limits, "STEPS", 2_000)
    statement, more = DEAR[name]
    body = textwrap.indent(statement, "    ")
    game = f'phase game:\n  for i in 1..400:\n{body}\n  end "Over"\n'
    text = f'rulebook "L":\n  sides me\nconst xs = 1..250\n{more}\n{game}'
    assert re.search(
        r"2,000 steps.*\s+l.rules:\d+:", run("play", write("l.rules", text), "--json", exit=2).stderr
    )


@pytest.mark.parametrize("value", ["[x / 7 for x in 1..3000]", "sum(x * x for x in 1..9000)"])
def test_fractions_and_products_count_for_more_than_additions(stops, write, run, monkeypatch, value):
    monkeypatch.setattr(limits, "STEPS", 2_000)
    stops("2,000 steps", f"let n = {value}  # here")
    plain = re.sub("[*/]", "+", value)
    run(
        "play", write("p.rules", f'rulebook "P":\n  sides me\nphase game:\n  let n = {plain}\n  end "Over"\n')
    )


@pytest.mark.parametrize("sign", "+*")
def test_a_product_of_fractions_counts_for_as_much_as_their_sum(stops, monkeypatch, sign):
    monkeypatch.setattr(limits, "STEPS", 2_000)
    stops("2,000 steps", f"var half = 0.5\nlet n = [half {sign} half for x in 1..7000]  # here")


@pytest.mark.parametrize("statement", ["n += 1", "let face = roll d6", "rest()"])
def test_an_endless_game_that_does_much_between_decisions(stops, monkeypatch, statement):
    monkeypatch.setattr(limits, "EFFECTS", 2_000)
    body = f"while true:\n  let one = choose(me, [1])  # here\n  repeat 99: {statement}"
    stops("2,000 calls, dice and changes", body, "var n: Int = 0\nprocedure rest():\n  pass")


# What an endless game does between its decisions, and other declarations.
FLOODS = {
    "list": ("xs += [roll d6]", "var xs: [Int]"),
    "list of lists": ("xss = [xs, xs]\nxs += [1]", "var xs: [Int]\nvar xss: [[Int]]"),
    "many lines": ('repeat 9: say "On and on."', ""),
    "text": ('words += "On and on. "\nsay words', 'var words = ""'),
    "long line": (f'say "{"On and on. " * 500}"', ""),
    "long name": (f"{'n' * 5000} += 1", f"var {'n' * 5000} = 0"),
    "depth": ("down(40)", 'procedure down(n: Int):\n  if n > 0: down(n - 1)\n  say "Up."'),
    "no decisions": ('while true: say "{roll d6}"', ""),
}


@pytest.fixture
def endless(write, monkeypatch):
    monkeypatch.setattr(limits, "DECISIONS", 1_500)
    monkeypatch.setattr(limits, "STEPS", 200_000)
    monkeypatch.setattr(limits, "LOG_OVERRUN", 100_000)

    def endless(name):
        body, more = FLOODS[name]
        loop = f"  while true:\n{textwrap.indent(body, '    ')}\n    let n = choose(bot, [1, 2])\n"
        return write("l.rules", f'rulebook "L":\n  sides bot, me\n{more}\nphase game:\n{loop}')

    return endless


@pytest.mark.parametrize("options", [["--detail"], ["--detail", "--human", "me"]], ids=["bots", "human"])
@pytest.mark.parametrize("name", FLOODS)
def test_an_endless_game_prints_only_its_start_and_its_last_lines(endless, run, name, options):
    stopped = run("play", endless(name), *options, exit=2)
    assert "error[limit]" in stopped.stderr
    assert len(stopped.output) < 60_000
    assert re.search(r"(?m)^\.\.\. [\d,]+ lines left out \.\.\.\n(.+\n){40}\Z", stopped.stdout)


@pytest.mark.parametrize("words", ["replay g.save --detail", "play --resume g.save", "eval l.rules game()"])
@pytest.mark.parametrize("name", ["list", "text"])
def test_an_endless_game_prints_little_by_other_commands(endless, run, name, words):
    assert len(run("play", endless(name), "--save", "g.save", "--json", exit=2).output) < 1_000
    stopped = run(*words.split(), exit=2)
    assert "error[limit]" in stopped.stderr
    assert len(stopped.output) < 1_000


def test_a_game_that_ends_has_only_its_long_lines_cut_and_only_after_many(write, run, monkeypatch):
    monkeypatch.setattr(limits, "LOG_OVERRUN", 10_000)
    text = 'rulebook "L":\nvar xs: [Int]\nphase game:\n  repeat 500: xs += [7]\n  end "Over"\n'
    log = run("play", write("l.rules", text), "--detail").stdout
    changes = [line for line in log.splitlines() if " xs " in line]
    assert len(changes) == 500
    assert changes[59].count("7") == 119
    assert changes[-1].endswith("xs [...] -> [...]")


def test_a_long_log_is_whole_up_to_an_error_that_is_no_limit(write, run):
    text = 'rulebook "L":\nphase game:\n  repeat 9999: say "Line {roll d6}."\n  end "{[1][1]}"\n'
    assert run("play", write("l.rules", text), exit=2).stdout.count("Line ") == 9999


def test_a_long_log_of_a_shipped_book_is_whole(run):
    played = run("play", "isis_war", "--detail", "--save", "g.save").stdout
    assert len(played) > 1_000_000
    assert not re.search(r"left out \.\.\.|\[\.\.\.\]|\.\.\.\n", played)
    assert played == run("replay", "g.save", "--detail").stdout


def test_a_game_between_bots_keeps_no_notes_that_it_has_printed(write, run, monkeypatch):
    batches, lines = [], GameReport.lines
    monkeypatch.setattr(GameReport, "lines", lambda *args: batches.append(len(args[1])) or lines(*args))
    text = 'rulebook "L":\n  sides me\nphase game:\n  repeat 999: say "{roll d6}"\n  end "Over"\n'
    assert run("play", write("l.rules", text)).stdout.count("Die roll: ") == 999
    assert max(batches) < 99


def test_an_action_with_a_trillion_ways_to_be_illegal(stops, monkeypatch):
    monkeypatch.setattr(limits, "STEPS", 10_000)
    action = "action a(x in xs, y in xs, z in xs) during game:  # here\n  forbid no if x + y > -z\n  pass"
    stops("10,000 steps", "offer me once", f"{action}\nconst xs = 1..9999")


def test_too_many_things(stops, monkeypatch):
    monkeypatch.setattr(limits, "THINGS", 2_000)
    stops("More than 2,000 of `Unit`", "while true: delete new Unit()  # here", UNIT)


def test_an_include_cycle(write, run):
    write("a.rules", 'include "b.rules"\n')
    write("b.rules", 'include "a.rules"\n')
    said = run("play", write("l.rules", 'rulebook "L":\n  include "a.rules"\n'), exit=2).stderr
    assert "b.rules:1:" in said


def test_includes_that_double_at_each_file(write, run):
    for n in range(60):
        write(f"{n}.rules", "".join(f'variant {x}{n}:\n  include "{n + 1}.rules"\n' for x in "ab"))
    write("60.rules", "")
    said = run("check", write("l.rules", 'rulebook "L":\n  include "0.rules"\n'), exit=1)
    assert "1.rules:1:" in said.stdout


def test_too_many_variants(stops):
    variants = "".join(f"variant v{n}:\n  const k = 1\n" for n in range(limits.LAYERS))
    stops("more than 500 errata and variants", "pass", variants + "variant last:  # here\n  const k = 1")


def test_a_tall_table_is_checked_for_overlaps(write, run):
    rows = "".join(f"  | {key} | 1 |\n" for key in (*range(9_000), "7..7"))
    text = f'rulebook "L":\ntable t(k: Int) -> Int:\n  | k | v |\n{rows}'
    assert "both `7` and `7..7`" in run("check", write("l.rules", text), exit=1).stdout


def test_too_many_files(write, run):
    for n in range(limits.INCLUDED_FILES):
        write(f"{n}.rules", f'include "{n + 1}.rules"\n')
    said = run("play", write("l.rules", 'rulebook "L":\n  include "0.rules"\n'), exit=2).stderr
    assert "more than 500 files" in said
    assert "498.rules:1:" in said


def test_too_large_a_file(write, run, folder):
    with open(folder / "l.rules", "wb") as file:
        file.truncate(10 * ROOM)
    assert "l.rules is larger than 5,000,000 bytes" in run("play", "l.rules", exit=2).stderr


def test_too_many_states_in_odds(write, run):
    text = (
        'rulebook "L":\nprocedure walk() -> Int:\n  var n = 1\n  while n != 0: n += roll d6 - 3\n  return n\n'
    )
    said = run("odds", write("l.rules", text), "walk()", "--states", 500, exit=2).stderr
    assert "error[limit]" in said
    assert "--states" in said
    assert "l.rules:4:" in said


@pytest.mark.parametrize("work", ["repeat 99999: pass", "xs = xs + (1..99999)"])
def test_work_between_dice_counts_as_states_in_odds(write, run, work):
    body = f"  var xs = [1]\n  repeat 9:\n    xs += [roll d1]\n    {work}\n  return xs[0]\n"
    book = write("l.rules", f'rulebook "L":\nprocedure walk() -> Int:\n{body}')
    assert "budget of 500 states" in run("odds", book, "walk()", "--states", 500, exit=2).stderr


def test_the_manual_gives_every_limit():
    manual = (Path(__file__).parent.parent / "docs/commands.md").read_text(encoding="utf-8")
    figures = re.findall(r"\d+(?:,\d+)*", manual.split("## Limits")[1].split("\n## ")[0])
    values = {name: value for name, value in vars(limits).items() if name.isupper()}
    values["NUMBER_BITS"] = int(round(len(str(2**limits.NUMBER_BITS)), -2))
    assert [name for name, value in values.items() if f"{value:,}" not in figures] == []
