"""What the cache knows of a variant before an edit, held against a whole check after it."""

import json
import random
import re
import subprocess
import sys

import pytest
from attrs import evolve
from conftest import ROOT

from rulelang.amend import Version, resolve
from rulelang.analysis import diagnosis
from rulelang.analysis.variant_keys import VariantKeys
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.check import check
from rulelang.syntax import nodes as n

pytestmark = pytest.mark.usefixtures("scratch_cache")


def amendments(book):
    """One small change of every sort to every declaration. Most break something elsewhere."""
    for node in book.declarations:
        if isinstance(node, n.Roster):
            yield from (f"remove {row.cells[0].text}" for row in node.rows[1:3])
        elif isinstance(node, n.Declaration):
            name, parts = node.name, (*getattr(node, "members", ()), *getattr(node, "clauses", ()))
            yield f"remove {name}"
            yield from (
                f"remove {name}.{getattr(x, 'path', [0])[-1] or getattr(x, 'name', 'x')}" for x in parts
            )
            yield f"enum Other: {name}"
            yield from {
                n.Const: [
                    *(f"set {name} = {value}" for value in ("true", "1 / 2", "3")),
                    f'example "Uses":\n    let x: 0..9 = {name}',
                ],
                n.Enum: [f"extend enum {name}: extra", f"var extra: {name}? = none"],
                n.Kind: [f"extend kind {name}:\n    extra: Int = 0", f"extend kind {name}:\n    extra: Int"],
                n.Def: [f"replace def {name}() = 1"],
                n.Modifiers: [f"modifier {name}.extra: +1", f"modifier {name}.extra: +0.5"],
                n.Permission: [f"forbid {name}.extra if true", f"forbid {name}.extra if 1"],
                n.Procedure: [f"replace procedure {name}():\n    pass"],
            }.get(type(node), [])


def key_and_verdict(version):
    """Of the variant `v`. The verdict is whether it adds an error, or a warning on a line of its own."""
    base, book = check(resolve(version)), resolve(evolve(version, variants=("v",)))
    known = {(d.code, d.span, d.message) for d in base.diagnostics}
    news = [
        d
        for d in check(book).diagnostics
        if (d.code, d.span, d.message) not in known
        and (d.severity == "error" or (base.loads and not diagnosis._has_line(base.book, d)))
    ]
    return VariantKeys(base).of(book), bool(news)


def edited(version, variant, erratum=None):
    name = version.roots[0]
    text = version.files[name] + f"\nvariant v:\n  {variant}\n"
    text += f'\nerratum e "E":\n  {erratum}\n' if erratum else ""
    return evolve(version, files={**version.files, name: text})


@pytest.mark.parametrize(
    "name",
    ["rulebooks/outpost.rules", "docs/language.md", "docs/hex_maps.md", "tests/compatibility/4/siege.rules"],
)
def test_an_edit_that_leaves_a_key_alone_leaves_its_verdict_alone(write, name, pairs=150):
    text = (ROOT / name).read_text()
    text = "\n".join(re.findall(r"```rules\n(.*?)```", text, re.DOTALL)) or text
    version, chance = find_version(write("book.rules", text)), random.Random(1)
    changes = list(amendments(resolve(version)))
    found = {change: key_and_verdict(edited(version, change)) for change in changes}
    sound = [change for change, (key, adds) in found.items() if key and not adds]
    assert 5 < len(sound) < len(changes) - 20
    hits = 0
    for _ in range(pairs):
        variant = chance.choice(sound)
        near = changes[max(0, changes.index(variant) - 6) : changes.index(variant) + 6]
        erratum = chance.choice(chance.choice([near, sound, changes]))
        key, adds = key_and_verdict(edited(version, variant, erratum))
        hits += key == found[variant][0]
        assert not (adds and key == found[variant][0]), (variant, erratum)
    assert hits > pairs / 10


BOOK = """rulebook "Keys":
  sides red, blue
enum Mood: calm, angry
kind Unit:
  size: Int = 1
  range: Int = 2
  mood: Mood = calm
roster Unit:
  | id    | size |
  | alpha | 2    |
const limit = 3
const total = helper()
def helper() -> Int = 1
def spare() -> Int = 2
def mood_of(unit: Unit) = unit.mood
table fire(die: Int) -> Int:
  | die  | hits |
  | 1..6 | 1    |
procedure turn():
  step pick:
    let unit = choose(red, Unit)
procedure open():
  offer red
procedure tail():
  say "{spare()} {limit} {total} {mood_of(alpha)} {fire[roll d6]} {alpha.range}"
action wait() during game:
  pass
phase game:
  turn()
  open()
  tail()
  end "Over"
"""
COSTS = "extend kind Unit:\n    cost: Int\n  extend roster Unit:\n    | id | cost |\n    | alpha | 1 |"
# Each is a variant that is sound, and an erratum that is sound, which together are not.
CLASHES = [
    (
        "const extra = 1\n  invariant x: extra > 0",
        "enum Other: a\n  def extra() -> Other = a\n  invariant y: extra() == a",
    ),
    ("invariant x: limit < 9", 'set limit = "three"'),
    ("set limit = 12", "var x: limit..5 = 5"),
    (
        "extend enum Mood: glad",
        "def odd() -> Int = match mood_of(alpha):\n    calm: 1\n    angry: 2\n  invariant x: odd() > 0",
    ),
    ('example "Writes":\n    alpha.range = 3', "replace def helper() -> Int = alpha.range"),
    ("replace def helper() -> Int = alpha.range", 'example "Writes":\n    alpha.range = 3'),
    ("var round = 1\n  replace def spare() -> Int = round", "replace def helper() -> Int = spare()"),
    (
        "tactic turn.pick.big: +option.size",
        "replace procedure turn():\n    step pick:\n      let n = choose(red, 1..2)",
    ),
    ("tactic wait.idle: +1", "tactic wait.idle: +2"),
    ('example "Makes":\n    new Unit(size = 1)', COSTS),
    ("extend roster Unit:\n    | id | size |\n    | beta | 1 |", COSTS),
    ("action rest() during game:\n    pass", "replace procedure open():\n    pass\n  remove wait"),
    (
        'rule 1 "One":\n    """See [2]."""\n  rule 2 "Two":\n    const two = 2\n  invariant x: two > 0',
        'rule 2 "Again":\n    """Words."""',
    ),
    ("remove spare\n  replace procedure tail():\n    pass", "invariant x: spare() > 0"),
]


@pytest.mark.parametrize(("variant", "erratum"), CLASHES)
def test_an_erratum_that_breaks_a_variant_is_reported_though_the_cache_knew_the_variant(variant, erratum):
    before, after = (edited(Version.of_text(BOOK), variant, edit) for edit in (None, erratum))
    assert not any("With the variant" in d.message for d in diagnosis.diagnose(build(before)))
    assert build(after).loads
    assert key_and_verdict(after)[1]
    assert any("With the variant `v`" in d.message for d in diagnosis.diagnose(build(after)))


def test_an_edit_elsewhere_checks_no_variant_again(monkeypatch):
    before, after = (
        edited(Version.of_text(BOOK), "replace def spare() -> Int = 5", edit)
        for edit in (None, "set fire[1..6] = 2")
    )
    diagnosis.diagnose(build(before))
    monkeypatch.setattr(diagnosis, "check", None)
    assert diagnosis.diagnose(build(after)) == []


def test_check_finds_the_faulty_variants_of_a_large_book_on_any_number_of_cores(write):
    text = 'rulebook "Large":\nconst c0 = 0\n' + "".join(f"const c{n + 1} = c{n} + 1\n" for n in range(99))
    text += "invariant last: c99 > 0\n"
    text += "".join(f"variant v{n}:\n  set c{n} = {'true' if n in (7, 20) else 1}\n" for n in range(40))
    command = [sys.executable, "-m", "rulelang", "check", write("large.rules", text), "--json"]
    found = json.loads(subprocess.run(command, capture_output=True).stdout)["diagnostics"]
    assert [re.findall(r"variant `(\w+)`", d["message"]) for d in found if d["severity"] == "error"] == [
        ["v7"],
        ["v20"],
    ]
