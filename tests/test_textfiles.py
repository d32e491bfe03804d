"""A file is read rightly in each encoding, however short it is, or else refused with the place."""

import pytest
from conftest import ROOT

from rulelang.diagnostics import RulesError
from rulelang.textfiles import text_of

TEXTS = [
    "",
    "a,b\n1,2\n",
    "# it’s\n",
    "const é = 1\n",
    "const a = 1 # é",
    'rulebook "Été":\n',
    'rulebook "Cañon":\n',
    'rulebook "Война":\n',
    'rulebook "戦争 😀":\n',
    '"""„Fuß“, “CAFÉ”, «\xa0été\xa0», ×½"""\n',
    "die;1–2;3–4\n1;½;†\n2;–;•\n",
    "0,†,-1\n1,†,-1\n2,-1,†\n",
    "0;NE;DR\n1;½;DR\n2;NE;≤2\n",
    "0;X;DE\n1;Élim.;Élim.\n",
    (ROOT / "rulebooks/outpost.rules").read_text(encoding="utf-8") * 40 + "# é\n",
]
MIXED = (
    'rulebook "Cañon":\n  sides red, blue\nrule 1 "R":\n  # it?s pasted\n  phase game:\n    end "Défaite"\n'
)


def savings():
    for text in TEXTS:
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"):
            if (data := text.encode(encoding, "replace")).decode(encoding) == text:
                yield pytest.param(data, text, id=f"{encoding} {text[:15]}")


@pytest.mark.parametrize(("data", "text"), list(savings()))
def test_a_file_is_read_as_it_was_written(data, text):
    assert text_of(data, "a.rules") == text


def test_the_end_of_file_mark_of_dos_is_dropped():
    assert text_of("é,b\r\n1,2\r\n\x1a".encode("cp1252"), "a.csv") == "é,b\n1,2\n"


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("more", [0, 5_000])
def test_a_windows_letter_in_utf_8_is_refused_at_its_place(folder, ask, mark, more):
    data = mark + MIXED.encode().replace(b"?", b"\x92") + b"# a line of plain words\n" * more
    (folder / "mixed.rules").write_bytes(data)
    (found,) = ask("check", "mixed.rules", exit=1)["diagnostics"]
    assert (found["file"], found["line"], found["column"]) == ("mixed.rules", 4, 7)
    assert "not UTF-8" in found["message"] and "Type it again" in found["hint"]
    assert ask("play", "mixed.rules", exit=2)["diagnostics"] == [found]


@pytest.mark.parametrize("word", ["à", "1–2", "Gdańsk", "cœur", "Война", "戦争"])
def test_one_word_of_utf_8_shows_that_a_file_is_mixed(word):
    with pytest.raises(RulesError, match=r"a\.rules:2: This character is not UTF-8"):
        text_of(f"# {word}\n".encode() + "# it’s\n".encode("cp1252"), "a.rules")


def test_a_mixed_csv_is_refused(folder, run):
    (folder / "a.csv").write_bytes("die,1–2\n".encode() + "1,Élim\n".encode("cp1252"))
    assert "a.csv:2:3" in run("import", "a.csv", exit=2).stderr


@pytest.mark.parametrize("zeros", [10, 4_096, 100_000])
def test_a_save_that_a_power_cut_padded_with_zeros_still_opens(folder, ask, zeros):
    game = ask("play", "noughts.rules", "--save", "a.save")
    with (folder / "a.save").open("ab") as file:
        file.write(bytes(zeros))
    assert ask("replay", "a.save")["digest"] == game["digest"]
