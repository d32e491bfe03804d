"""Makes faulty books and saves from a seed, and puts them through all that a user could.

test_fuzz.py runs the first few seeds. For a longer search: python tests/fuzzing.py SORT FIRST LAST
"""

import json
import random
import re
import sys
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path
from unittest import mock

from attrs import evolve

from rulelang.analysis.diagnosis import diagnose
from rulelang.analysis.examples import run_examples
from rulelang.analysis.versions import build, other_variants
from rulelang.books import find_version
from rulelang.bots.built_in import BOTS
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Tracer
from rulelang.play.game import Game
from rulelang.report.diagnostics import render
from rulelang.report.game_report import GameReport
from rulelang.report.log import Log

ROOT = Path(__file__).parent.parent
BOOKS = ("raid_on_iran", "target_iran", "isis_war", "port_stanley", "iran_iraq_addenda")
TOKEN = re.compile(r'"[^"\n]*"|\w+|->|\.\.|[-+*=!<>]=|\S')
ODD = [
    *("0", "-1", "0000", "9999", "0100", "99999999999999999999", "1/0", "0.5", "3:0", "2:1", "d0", "0d6"),
    *("none", "[]", "[[]]", "[none]", "true", '""', '"{"', '"{x}"', "?", "-", "|", "..", "1..0", "n/a", ""),
    *("²", "٣", "é", "“", "–", "\xa0", "\t", ",", ":", "(", "]", "Hex", "Side", "actor", "previous()", "id"),
]
# The amendments that docs/hex_maps.md does not show.
HEX_LAYERS = '''
rule 7 "Extras":
  """A march of {distance(0101, port)}, as in [3]."""
  def haste(u: Unit) -> Int = 2
  def pace(u: Unit) = haste(u) + 1
  modifier haste.tired: -1 if u.spent > 0
  example "Haste":
    expect pace(foot) == 3

variant flood "Flood" after survey:
  set roster Unit:
    | id    | side | at   |
    | foot  |      | 0201 |
    | guard | red  | none |
  set roster Hex:
    | id   | terrain |
    | port | rough   |
  remove rule 3.1
  reword 7 """One move, of {1 + 1} hexes."""
  set Hex.road[0103/0203] = true
  modifier haste.wet: *2
  example "Flood":
    expect foot.at == 0201

variant drought "Drought" after survey:
  remove map Hex.river
  remove rule 7
  replace map Hex.town(t = yes):
    |    | 01 02 |
    | 01 | t  -  |

variant ferry "Ferry" requires flood:
  replace def haste(u: Unit) -> Int = previous(u) + 1
  rule 6 "Boats" with flood:
    set Hex.terrain[0101..0202] = rough
    modifier pace.boat: at most 2
    example "Boats":
      expect pace(foot) == 2
'''

# Programs are made by filling in <sort> with one of that sort's forms. The first form needs no more.
FORMS = {
    "int": """1; 0; -3; n; total; <unit>.men; <int> + <int>; <int> * <int>; (<int> % <int>); -(<int>)
        floor(<number>); nearest(<number>); count(<units>); sum(<ints>); min(<ints>); max(<int>, <int>)
        (<ints>)[<int>]; (<int> if <bool> else <int>); chart[<int>]; chart[<int> shift 1]; bonus(<unit>)
        twice(<int>); score[<side>]; distance(<hex>, <hex>); <hex>.column; reveal(<int>); Pair(a = <int>).a
        max(<ints>, default = <int>); (roll 2d6); choose(<side>, <ints>); draw(<ints>); ask(<int>)""",
    "number": "0.5; <int>; (<int> / <int>); <number> * <number>; abs(<number>); 3:2",
    "bool": """true; false; <int> < <int>; (<bool> and <bool>); (<bool> or <bool>); (not <bool>); may(<unit>)
        (<unit> in <units>); any(<bool> for i in <ints>); all(u.men > <int> for u in <units>); exists(<maybe>)
        (<maybe> == none); visible(<side>, <any>); allowed(hit(<unit>)); adjacent(<hex>, <hex>)
        chart.has(<int>); confirm(<side>, <text>); (route_cost(<hex>, <hex>, cost(<int>)) != none)
        (opposite(<hex>, <hex>) == none); any(<units>); (line(<hex>, <hex>) == [])
        (hit(<unit>) done this round); (hit(<units>) done this game); (ask(<int>) done this round)
        (rang done this game); (<side> is red)""",
    "ints": """[1, 2]; []; [<int>]; (<int>..<int>); <ints> + <ints>; sort(<ints>); unique(<ints>)
        [i + <int> for i in <ints> if <bool>]; [u.men for u in <units> by <int>]; take(<ints>, <int>)
        <ints> - <ints>
        pool(<int>, d6); choose_some(<side>, <ints>, "Which?", least = <int>, most = <int>)""",
    "unit": """a; b; draw(<units>); choose(<side>, <units>); (<units>)[0]; copy(<unit>, men = <int>)
        surely(<maybe>); first(<units>, default = <unit>)""",
    "units": """Unit; [<unit>]; [u for u in Unit if u.at == <hex>]; <unit>.friends; reverse(<units>)
        (<units> where it.men > <int>); (Unit where <bool>)""",
    "maybe": 'held; first(<units>); none; <unit>; choose_or_pass(<side>, <units>, "Who?")',
    "hex": "Hex[0101]; Hex[0302]; port; isle; <unit>.at; (<hexes>)[0]; choose(<side>, <hexes>)",
    "hexes": """Hex; adjacent(<hex>); within(<hex>, <int>); reach(<hex>, <number>, cost(<int>))
        route(<hexes>, <hex>, cost(<int>)); reach(<hexes>, none, cost(<int>))""",
    "side": "red; blue; <unit>.side; enemy(<side>)",
    "text": '"x"; "{n} {held}"; <text> + <text>',
    "any": "n; <int>; <bool>; <ints>; <unit>; <maybe>; <hex>; <hexes>; <text>; 1.5; refusal(may(<unit>))",
    "do": """pass; total = <int>; <unit>.men -= <int>; score[<side>] += <int>; held = <maybe>; delete <unit>
        <unit>.friends = <units>; <unit>.at = <hex>; say <text>; emit rang(<int>); offer <side>; hit(<unit>)
        total = <int> during this game; <unit>.men = <int> during next round; end <text> winner <side>
        new Unit(side = <side>, men = <int>, at = <hex>); offer <side> until <bool>; return; round()
        if <bool>:<block>; for i in <ints>:<block>; repeat <int>:<block>; while <bool>:<block>; break
        secretly:<block>; privately <side>:<block>; for u in <units>:<block>; let kept = <any>
        for u in <units> if <bool>:<block>""",
}
PROGRAM = """rulebook "Generated":
  sides red, blue
kind Hex:
  hexes even columns low
  high: Bool = false
map Hex.high:
  |    | 01 02  03 |
  | 01 | no -   no |
  | 02 | no yes no |
roster Hex:
  | id   | adjacent |
  | port | 0101     |
  | isle |          |
kind Unit:
  side: Side
  men: 0..9
  at: Hex
  friends: [Unit] mutual
roster Unit:
  | id | side | men | at   | friends |
  | a  | red  | 3   | 0101 | b       |
  | b  | blue | 5   | port |         |
record Pair:
  a: Int
const n = 2
var total: Int = 0
var held: Unit?
var score[Side]: Int = 0
hide fog(u: Unit): u except side from red if u.side == blue
table chart(k: 0..3 clamp) -> Int:
  | k    | v |
  | 0..2 | 1 |
  | 3    | 4 |
def cost(k: Int, from: Hex, to: Hex) -> Number? = none if to.high else k
def twice(n: Int) -> Int = 2 * n
modifiers bonus(u: Unit):
  big: +1 if u.men > 3
permission may(u: Unit):
  forbid weak if u.men < 2
event rang(n: Int)
procedure ask(n: Int) -> Int:
  return n + roll d6
action hit(u in Unit) during game:
  require may(u)
  u.men -= 1
phase round:
  total += 1
phase game:<block>
  end "Over"
"""
EXTRAS = [
    "modifier twice.more: +(<int>) if <bool>",
    "modifier bonus.less: /(<int>) round up",
    "forbid hit.other if <bool>",
    "tactic hit.keen: +(<int>) if <bool>",
    "trigger echo on rang(n):<block>",
    "trigger watch when <bool>:<block>",
    "trigger later after hit:<block>",
    "invariant sound: <bool>",
    "const fixed = <any>",
    'example "Made up":<block>',
    'variant other "Other":\n  replace def twice(n: Int) -> Int = <int>',
]


def fill(form, rng, depth=0, indent=""):
    def one(found):
        sort = found[1]
        if sort == "block":
            lines = (fill("<do>", rng, depth, indent + "  ") for _ in range(rng.randint(1, 2)))
            return "".join(f"\n{indent}  {line}" for line in lines)
        forms = [form.strip() for form in re.split("[;\n]", FORMS["any" if rng.random() < 0.02 else sort])]
        return fill(rng.choice(forms if depth < 3 else forms[:1]), rng, depth + 1, indent)

    return re.sub(r"<(\w+)>", one, form)


def mutated(text, rng):
    """With a slip or two of the sorts that typing and pasting make."""
    lines = text.split("\n")
    words = TOKEN.findall(re.sub(r'(?s)""".*?"""|#[^\n]*', "", text))
    code = [i for i, line in enumerate(lines) if line.strip() and not line.lstrip().startswith(("#", '"'))]
    for _ in range(rng.choice((1, 1, 1, 2)) if code else 0):
        at, other = rng.choice(code), rng.choice(code)
        line, way = lines[at], rng.randrange(12)
        if way == 0 or not (tokens := list(TOKEN.finditer(line))):
            lines[at] = ""
        elif way == 1:
            lines[at] = f"{line}\n{line}"
        elif way == 2:
            lines[at] = line[: tokens[0].start()] + lines[other].lstrip()
        elif way == 3:
            lines[at] = line[: rng.randrange(len(line))]
        else:
            token = rng.choice([x for x in tokens[1:] if way < 6 or x[0][0].isalnum()] or tokens)
            alike = [x for x in words if _sort_of(x) == _sort_of(token[0])] or words
            lines[at] = line[: token.start()] + rng.choice(ODD if way < 8 else alike) + line[token.end() :]
    return "\n".join(lines)


def _sort_of(word):
    return word.isdigit(), word[0].isupper(), word[0].isalpha()


@cache
def version_of(spec):
    return find_version(str(spec))


@cache
def page(name, more=""):
    """The book that a page of the manual makes."""
    blocks = re.findall(r"(?s)```rules\n(.*?)```", (ROOT / "docs" / name).read_text(encoding="utf-8"))
    path = str(ROOT / "rulebooks/outpost.rules")
    return find_version(path, {path: "\n".join(blocks) + more})


def with_a_slip(version, rng, name=None):
    name = name or rng.choice(sorted(version.files))
    return evolve(version, files={**version.files, name: mutated(version.files[name], rng)})


@cache
def small_books():
    paths = sorted([*ROOT.glob("tests/language/*/[a-z]*.rules"), *ROOT.glob("tests/books/*.rules")])
    found = [page("language.md"), version_of("outpost_errata")] * 20
    for path in paths:
        with suppress(RulesError):
            found += [version_of(path)] * (path.parent.name != "limits")
    return found


def generated(rng):
    text = fill("\n".join([PROGRAM, *rng.sample(EXTRAS, rng.randint(0, 1))]), rng)
    base = version_of("outpost")
    return evolve(base, files={base.roots[0]: text + "\n"})


def hex_book(rng):
    version = page("hex_maps.md", HEX_LAYERS)
    return with_a_slip(version, rng, version.roots[0])


MAKERS = {
    "generated": generated,
    "hexes": hex_book,
    "small": lambda rng: with_a_slip(rng.choice(small_books()), rng),
    **{book: lambda rng, book=book: with_a_slip(version_of(book), rng) for book in BOOKS},
}


class EnoughError(Exception):
    pass


def play_a_little(code, bot, is_traced):
    def count(_):
        if game.events > 60:
            raise EnoughError

    sides = list(code.program.sides.members.values())[:1]
    tracer = Tracer(sides, in_print=bot == "random") if is_traced else None
    try:
        game = Game(code, 1, tracer, checks_invariants=True)
        game.record = count
        game.play(BOTS[bot])
    except RulesError as failure:
        assert render(failure.diagnostics)
    except EnoughError:
        pass
    if tracer:
        list((GameReport if bot == "random" else Log)(code.program).lines(tracer.events))


def exercise(version, is_large=False):
    """Whether the book ran. Anything that this raises is a fault in rulelang."""
    program = build(version)
    found = program.diagnostics if is_large else diagnose(program)
    render(found)
    if not is_large and program.loads:
        errors = {d.span for d in found if d.severity == "error"}
        for name, other in other_variants(program):
            missed = [d for d in other.diagnostics if d.severity == "error" and d.span not in errors]
            assert not missed, f"the quick check of the variant {name} missed {missed}"
    if any(d.is_fatal for d in found):
        return False
    code = Code(program)
    if is_large:
        play_a_little(code, "tactics", is_traced=False)
        return True
    # A slip often makes an endless loop, and test_limits.py waits for the real limit.
    with (
        mock.patch("rulelang.limits.STEPS", 3_000),
        mock.patch("rulelang.limits.FIRINGS", 50),
    ):
        code = Code(program)
        for outcome in run_examples(code):
            assert not outcome.failure or render(outcome.failure.diagnostics)
        if program.game:
            play_a_little(code, "tactics", is_traced=True)
            play_a_little(code, "random", is_traced=True)
    return True


def try_seed(sort, seed):
    try:
        return exercise(MAKERS[sort](random.Random(seed)), sort in BOOKS)
    except RulesError as failure:
        assert render(failure.diagnostics)
        return False


JSON_VALUES = [
    None,
    True,
    0,
    -1,
    1.0,
    10**30,
    "",
    "x",
    "\ud800",
    "2026-13",
    [],
    [[]],
    [1],
    ["x"],
    {},
    {"x": []},
]


def damaged(save, rng):
    """The bytes of a save after an edit or an accident."""
    lines = save.splitlines()
    at, way = rng.choice((0, rng.randrange(len(lines)))), rng.randrange(6)
    if way == 0:
        place = rng.randrange(len(lines[at]))
        lines[at] = lines[at][:place] + rng.randbytes(rng.randrange(3)) + lines[at][place + 1 :]
    elif way == 1:
        lines[at : at + 1] = rng.choice(([], [lines[at]] * 2, [rng.choice(lines)], [b'{"undo": 1}']))
    else:
        holder = entry = json.loads(lines[at])
        key = rng.choice(list(holder))
        key = "rules" if "rules" in holder and rng.random() < 0.7 else key
        while isinstance(holder[key], dict) and holder[key] and rng.random() < 0.8:
            holder = holder[key]
            key = rng.choice(list(holder))
        holder[key] = rng.choice(JSON_VALUES)
        if way == 2:
            del holder[key]
        lines[at] = json.dumps(entry).encode()
    return b"\n".join(lines) + b"\n"


if __name__ == "__main__":
    sort, first, last = sys.argv[1:]
    ran = 0
    for seed in range(int(first), int(last) + 1):
        try:
            ran += try_seed(sort, seed)
        except Exception:
            print(f"{sort} {seed}:", *traceback.format_exc().splitlines()[-7:], sep="\n", flush=True)
    print(f"{sort}: {ran} of these books ran")
