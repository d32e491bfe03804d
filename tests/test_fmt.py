import os
import random
import re
import textwrap

import pytest
from conftest import ROOT

from rulelang.editing import layout
from rulelang.editing.layout import formatted
from rulelang.syntax.files import parse_file
from rulelang.textfiles import decode

BOOKS = sorted(ROOT.glob("rulebooks/**/*.rules"))
UNTIDY = 'rulebook "Café" :\n    const reach=2*( 1+1 )\n'
TIDY = 'rulebook "Café":\n  const reach = 2 * (1 + 1)\n'


def check(before, after):
    before, after = (textwrap.dedent(text).lstrip("\n") for text in (before, after))
    assert formatted("a.rules", before) == after
    assert formatted("a.rules", after) == after


@pytest.mark.parametrize("path", BOOKS, ids=lambda path: path.relative_to(ROOT / "rulebooks").as_posix())
def test_the_shipped_books_are_formatted(run, path):
    run("fmt", "--check", path)


@pytest.mark.parametrize(
    "line",
    [
        "const a = -1 - -b * (c + 1) / f(x, y = -2)[0].z",
        "const a = [u for u in 1..n if not (u in [1, 2]) by -u]",
        "const a = t[roll d6, 3:2 shift -1] if x >= 0.5 else -1",
        "var a[Side, Bool]: 0.. clamp = 0 resets each turn",
        "var a: [Unit?]? = none",
        "def f(a: ..3, b: -2..-1, c: 0..) -> 1.. = 1..(a + b)",
        "modifier m.a: *2 if x overrides b, c",
        "modifier m.a: /(1 + n) round down",
        "modifier m.a: at least -2",
        "modifier m.a: = -2",
        'set t[4, 1..2] = "a  +  b {1+1}" was -1',
        "procedure p(): end(step - 1)",
        'erratum e "Title" 2026-03-01 after a, b:',
    ],
)
def test_spacing_follows_what_each_sign_and_word_is(line):
    keeps = r'"[^"]*"|t\[4, 1\.\.2\]|[\d-]{10}|\d[.:]\d|->|\.\.|[>=]=|\w+|\S'
    check("   ".join(re.findall(keeps, line)), f"{line}\n")


def test_blocks_take_their_comments_texts_and_continued_lines_along():
    check(
        '''

        rule 1 "A":
            """First line,
            second line,

              and an indented one."""   #after the text
               # about f



            procedure f():
        # switched off
                let a=[1, # one
                     # between
                     2222,# two
                ]
                say  "# no comment"
                # the end of f
            const b = 1
        # the end


        ''',
        '''
        rule 1 "A":
          """First line,
          second line,

            and an indented one."""  #after the text
          # about f

          procedure f():
        # switched off
            let a = [1,  # one
                 # between
                 2222,  # two
            ]
            say "# no comment"
            # the end of f
          const b = 1
        # the end
        ''',
    )


def test_tabs_become_spaces_and_neighbouring_comments_line_up():
    check(
        "kind A:\n\ta: Int # x\n\tlonger: Int\t\t# y\n",
        "kind A:\n  a: Int       # x\n  longer: Int  # y\n",
    )


def test_a_grid_is_aligned_across_comments_with_its_cells_as_typed():
    check(
        """
        table t(a: Int, b: Int) -> Text:
          |a|1..2|   3
          |-|:--:|--|
          # the low rolls
          |1|–1?|two  words| # doubtful

          |2|東京||
          |3|#1|
        """,
        """
        table t(a: Int, b: Int) -> Text:
          | a | 1..2 | 3          |
          |---|:----:|------------|
          # the low rolls
          | 1 | –1?  | two  words |  # doubtful

          | 2 | 東京 |            |
          | 3 | #1   |
        """,
    )


def test_a_last_column_of_long_lists_is_not_padded():
    many = ", ".join(["area"] * 15)
    check(f"roster A:\n |id|to\n |abc|{many}\n", f"roster A:\n  | id  | to |\n  | abc | {many} |\n")


def test_a_picture_keeps_its_entries_under_each_other_and_a_list_needs_no_headings():
    check(
        """
        replace map Hex . terrain ( c=clear ):
          ||   08 09 10|11 |
          |1|    c  r  M|  c|
          |02|    -  r? c   |  -
        map Hex.road:
          |  Coast road|0801-0901
        """,
        """
        replace map Hex.terrain(c = clear):
          |    | 08 09 10 | 11  |
          | 1  |  c  r  M |   c |
          | 02 |  -  r? c |   - |
        map Hex.road:
          | Coast road | 0801-0901 |
        """,
    )


def test_every_test_book_keeps_its_tree_and_comments_and_settles_in_one_pass():
    chance, count = random.Random(1), 0
    for path in sorted(ROOT.glob("tests/**/*.rules")):
        text = decode(path.read_bytes())
        parsed = parse_file("a.rules", text)
        if parsed.diagnostics or re.search(r'"""[^"]*\n[^"]*"""', text):
            continue
        tidy = formatted("a.rules", text)
        assert parse_file("a.rules", tidy).entries == parsed.entries, path
        assert "".join(tidy.split()).replace("-", "") == "".join(text.split()).replace("-", ""), path
        assert formatted("a.rules", tidy) == tidy, path
        loose = [
            line
            if re.search(r'["#|]|^ *(set|remove) ', line)
            else re.sub(r"(?<=\S) ", lambda _: " " * chance.randint(1, 4), f"{line} ")
            for line in tidy.split("\n")
        ]
        assert formatted("a.rules", "\n".join(loose)) == tidy, path
        count += 1
    assert count > 200


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_keeps_its_encoding_and_line_ends(run, folder, encoding, newline):
    (folder / "a.rules").write_text(UNTIDY, encoding=encoding, newline=newline)
    run("fmt", "a.rules")
    assert (folder / "a.rules").read_bytes() == TIDY.replace("\n", newline).encode(encoding)
    run("fmt", "--check", "a.rules")


def test_check_changes_nothing(run, write, folder):
    write("part/a.rules", UNTIDY)
    assert "a.rules" in run("fmt", "--check", "part", exit=1).stdout
    assert (folder / "part/a.rules").read_text(encoding="utf-8") == UNTIDY


def test_a_faulty_file_is_left_alone_and_the_others_are_formatted(run, write, folder):
    files = write("bad.rules", "const  a = (1\n"), "lost.rules", write("good.rules", UNTIDY)
    said = run("fmt", *files, exit=2).stderr
    assert "bad.rules:1" in said and "Cannot read lost.rules" in said
    assert (folder / "bad.rules").read_text() == "const  a = (1\n"
    assert (folder / "good.rules").read_text(encoding="utf-8") == TIDY


def test_bytes_that_are_no_text_are_not_lost(run, folder):
    (folder / "a.rules").write_bytes(b"const a=1 # \x81\n")
    assert "Save it as UTF-8" in run("fmt", "a.rules", exit=2).stderr
    assert (folder / "a.rules").read_bytes() == b"const a=1 # \x81\n"


def test_a_full_disk_leaves_the_file_whole(run, write, folder, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write("part/a.rules", UNTIDY)
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in run("fmt", "part", exit=2).stderr
    assert [path.read_text(encoding="utf-8") for path in (folder / "part").iterdir()] == [UNTIDY]


def test_a_link_stays_a_link_and_permissions_stay(run, write, folder):
    real, link = folder / write("real.rules", UNTIDY), folder / "link.rules"
    real.chmod(0o640)
    link.symlink_to(real)
    run("fmt", link)
    assert link.is_symlink() and real.read_text(encoding="utf-8") == TIDY
    assert real.stat().st_mode & 0o777 == 0o640


def test_a_layout_that_changes_the_meaning_is_refused(run, write, folder, monkeypatch):
    monkeypatch.setattr(layout, "is_spaced", lambda tokens, index: index == 1)
    assert "would change" in run("fmt", write("a.rules", "const a = b or c\n"), exit=2).stderr
    assert (folder / "a.rules").read_text() == "const a = b or c\n"
