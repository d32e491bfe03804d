"""Whatever the desk offers to correct, in any shipped book, makes an erratum that applies."""

import random

import pytest

from rulelang.books import shipped
from rulelang.desk.bench import Bench
from rulelang.desk.corrections import correction_at
from rulelang.desk.errata import add_erratum
from rulelang.desk.painting import painted, palettes
from rulelang.diagnostics import RulesError

BOOKS = [book for book in shipped() if not book.startswith("outpost")]


def keys_in(reader):
    for shown in map(reader.shown, reader.rules):
        yield from (figure.key for figure in shown.numbers)
        # A second phrase of one rule may overlap the first.
        yield from (paragraph[-1].key for paragraph in shown.paragraphs[:1])
        charts = shown.section.charts
        yield from (x.key for chart in charts for row in chart.grid.rows[1:] for x in row[1:] if x.key)
        lists = [*shown.section.modifiers, *(x for chart in charts for x in chart.modifiers)]
        yield from (f"{part}|{row.path}" for x in lists for row in x.rows for part in ("amount", "words"))
    for roster in reader.rosters:
        plain = [x for row in roster.rows[1:] for x, store in zip(row[1:], roster.stores, strict=True)
                 if not store.is_mutual]  # fmt: skip
        yield from (x.key for x in random.Random(1).sample(plain, min(40, len(plain))))


@pytest.mark.parametrize("book", BOOKS)
def test_every_part_is_named_rightly_with_its_old_value(book, folder):
    """Each is set to what it is, so only its path and its `was` can be at fault."""
    bench = Bench(book)
    reader, lines = bench.sound("").reader, []
    for key in dict.fromkeys(keys_in(reader)):
        found = correction_at(reader, key)
        lines += found.lines(f"{found.old} So it is." if found.is_prose else found.old.removesuffix("?"))
    assert len(lines) > 300
    add_erratum(bench, "", "All", "Of it.", lines, None)


@pytest.mark.parametrize("book", BOOKS)
def test_every_brush_names_the_old_value_rightly(book, folder):
    bench = Bench(book)
    edition, choose, strokes = bench.sound(""), random.Random(1), {}
    ground = edition.ground
    for palette in palettes(edition.code, ground):
        for place in choose.sample(list(ground.own_places.values()), 4):
            near = [x for x in getattr(place, "near", ground.own_places.values()) if x.name in ground.spots]
            other = [choose.choice([x for x in near if x is not place]).name] if palette.is_between else []
            strokes["|".join([palette.field, place.name, *other])] = choose.choice(palette.brushes).value
    lines, explanation = painted(edition.code, ground, strokes)
    add_erratum(bench, "", "The map", explanation, lines, None)
    after = bench.sound("")
    with pytest.raises(RulesError, match="has all that already"):
        painted(after.code, after.ground, strokes)


def rewording(write, text, typed):
    book = write("a.rules", f'rulebook "A":\nrule 1 "One":\n  """{text}"""\n  const turns = 6\n')
    return correction_at(Bench(book).sound("").reader, "phrase|0|0").lines(typed)


@pytest.mark.parametrize(
    ("text", "typed", "line"),
    [
        ("A b c d e f g.", "A b c X e f g.", '"b c X e f" was "b c d e f"'),
        (
            "Play lasts {turns} turns.",
            "Play takes 6 long turns.",
            '"Play takes {turns} long turns." was "Play lasts {turns} turns."',
        ),
        (
            "It ends on {turns}.",
            "It ends on 6, at dusk.",
            '"ends on {turns}, at dusk." was "ends on {turns}."',
        ),
        (
            "Go a b c b a now. Go a b c b a later.",
            "Go a b X b a now.",
            '"Go a b X b a now." was "Go a b c b a now."',
        ),
        ("Cut this.", "", '"" was "Cut this."'),
    ],
)
def test_a_sentence_that_is_typed_over_gives_a_short_reword(write, text, typed, line):
    assert rewording(write, text, typed) == [f"reword 1 {line}"]


def test_a_number_that_play_uses_is_not_changed_in_words_alone(write):
    with pytest.raises(RulesError, match="The 6 in this sentence is one that play uses"):
        rewording(write, "Play lasts {turns} turns.", "Play lasts 7 turns.")


@pytest.mark.parametrize(
    "words", ['He said """no"""', "{turn} \\", '"', "a\n  set alarm = true", "Müller – ½ \x1b"]
)
def test_a_title_and_an_explanation_stay_words(words, folder, ask):
    bench = Bench("outpost.rules")
    add_erratum(bench, "", words, words, ["set last_turn = 7 was 6"], None)
    assert bench.sound("").book.declared_layers.popitem()[1].title == " ".join(
        words.replace("\x1b", "\ufffd").split()
    )
    assert [x["path"] for x in ask("diff", bench.errata, exit=1)["changes"] if x["affects_play"]] == [
        "last_turn"
    ]
    assert "\\ufffd" not in (folder / bench.errata).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("encoding", "newline", "margin", "becomes"),
    [
        ("utf-8-sig", "\r\n", "\t", "utf-8-sig"),
        ("utf-16", "\r\n", "  ", "utf-16"),
        ("cp1252", "\r\n", "    ", "cp1252"),
        ("ascii", "\n", "  ", "utf-8"),
    ],
)
def test_a_file_keeps_its_encoding_line_ends_and_tabs(encoding, newline, margin, becomes, folder):
    text = (
        f'rulebook "{"Jose" if encoding == "ascii" else "José"}":{newline}{margin}amends "outpost"{newline}'
    )
    (folder / "mine.rules").write_bytes(text.encode(encoding))
    add_erratum(Bench("mine.rules"), "", "Jäger", "Why.", ["set last_turn = 7 was 6"], None)
    after = (folder / "mine.rules").read_bytes().decode(becomes)
    assert after.startswith(text) and '"Jäger"' in after and after.count("\n") == after.count(newline)


def test_an_erratum_goes_before_a_variant_that_redraws_what_it_corrects(folder, run, ask):
    bench, book = Bench("iran_iraq_addenda"), "iran_iraq_addenda_corrections.rules"
    add_erratum(bench, "", "Hills", "Of it.", ["set Hex.terrain[2206] = hill was mountain"], None)
    assert " before back_to_iraq, para_drop:" in (folder / book).read_text()
    assert "0 errors" in run("check", book).stdout
    assert ask("eval", book, "2206.terrain")["value"] == "hill"
    assert ask("eval", f"{book}+back_to_iraq", "2206.terrain")["value"] == "clear"
