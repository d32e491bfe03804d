"""A program is plain data, every operation is whole, and the parts import each other one way only."""

import ast
import importlib.util
import pickle
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest
from conftest import ROOT

from rulelang.amend import Version, resolve
from rulelang.books import find_version
from rulelang.check import check
from rulelang.diagnostics import Source
from rulelang.lower import Lowerer
from rulelang.lower import blocks as b
from rulelang.program import storing
from rulelang.syntax import nodes as n
from rulelang.syntax.files import parse_file
from rulelang.syntax.parser import parse_statements


def program_of(book):
    return check(resolve(find_version(book)))


def run_edited(path, old, new):
    """Runs a module's source, with an edit, as a module of its own."""
    text = (ROOT / "rulelang" / path).read_text()
    assert text.count(old) == 1
    module = importlib.util.module_from_spec(importlib.util.spec_from_loader("edited", None))
    exec(compile(text.replace(old, new), path, "exec"), module.__dict__)


@pytest.mark.parametrize("part", ["SCANNING,    ", "IGNORES, ", '"sum(list: [Number]) -> Number",'])
def test_a_row_with_a_part_missing_fails_at_import(part):
    text = (ROOT / "rulelang/program/operations.py").read_text()
    (row,) = [line for line in text.split("\n") if line.startswith("    SUM ")]
    assert part in row
    with pytest.raises(TypeError, match="missing 1 required"):
        run_edited("program/operations.py", row, row.replace(part, ""))


@pytest.mark.parametrize(
    ("path", "line", "name"),
    [
        ("interpreter/operations.py", "    Op.ABS: abs,\n", "ABS"),
        ("check/built_ins.py", '    "first": _first,\n', "first"),
    ],
)
def test_an_operation_with_no_code_or_no_type_fails_at_import(path, line, name):
    with pytest.raises(ImportError, match=name):
        run_edited(path, line, "")


def test_a_program_holds_nothing_of_the_checker():
    data = storing.to_bytes(program_of("isis_war"))
    assert b"rulelang.program.declarations" in data
    assert b"rulelang.check" not in data and b"rulelang.interpreter" not in data


def test_ids_are_unique_and_survive_an_erratum():
    printed, amended = (program_of(book) for book in ("isis_war@printed", "isis_war"))
    ids = [part.id for part in (*amended.functions, *amended.routines)]
    assert len(set(ids)) == len(ids)
    shared = printed.symbols.keys() & amended.symbols.keys()
    assert len(shared) > 100
    assert all(getattr(printed.symbols[x], "id", 0) == getattr(amended.symbols[x], "id", 0) for x in shared)


def test_a_routine_is_cut_at_its_roll_and_keeps_only_what_it_reads_again():
    text = 'rulebook "B":\nprocedure shot(men: Int, range: Int) -> Int:\n  let bonus = men - range\n'
    program = check(resolve(Version.of_text(text + "  return roll d6 + bonus\n")))
    (routine,) = program.routines
    first, second = Lowerer(program).routine(routine, routine.body).blocks
    assert (first.id, second.id) == ("procedure shot/0", "procedure shot/2")
    assert [[local.name for local in block.locals] for block in (first, second)] == [
        ["men", "range"],
        ["bonus"],
    ]
    assert isinstance(first.body[0], b.Pay) and first.body[-1].onward is second
    assert pickle.loads(pickle.dumps(first)).id == first.id


def test_only_one_folder_writes_python_and_one_reads_it():
    def imports_ast(path):
        nodes = ast.walk(ast.parse(path.read_text()))
        return any(isinstance(x, ast.Import) and x.names[0].name == "ast" for x in nodes)

    folders = {path.parent for path in (ROOT / "rulelang").rglob("*.py") if imports_ast(path)}
    assert folders == {ROOT / "rulelang/interpreter/python", ROOT / "rulelang/compiled"}


# Each is one job that recurses: typing an expression, the parts of a program, and writing an engine's code.
CIRCLES = [
    {
        f"check.{x}"
        for x in (
            "built_ins",
            "calls",
            "directions",
            "expressions",
            "geometry",
            "history",
            "lookups",
            "patterns",
        )
    },
    {f"program.{x}" for x in ("charts", "declarations", "ir", "types", "words")},
    {f"interpreter.python.{x}" for x in ("comprehensions", "expressions")},
    {f"compiled.{x}" for x in ("book", "expressions", "functions", "operations", "statements")},
]


def test_there_are_no_other_import_circles():
    graph = grimp.build_graph("rulelang", cache_dir=None)

    def part(module):
        name = module.removeprefix("rulelang.")
        return next((min(circle) for circle in CIRCLES if name in circle), name)

    imports = TopologicalSorter()
    for module in graph.modules:
        imports.add(
            part(module), *{part(x) for x in graph.find_modules_directly_imported_by(module)} - {part(module)}
        )
    imports.prepare()


def written(span):
    lines = span.source.text.split("\n")[span.line - 1 : span.end_line]
    lines[-1] = lines[-1][: span.end_column - 1]
    return "\n".join(lines)[span.column - 1 :]


def test_a_span_ends_where_its_text_does():
    text = 'if count([a, b]) > -12:\n  fire(unit, table[3,\n    men])  # why\n  say "{x + 1}"'
    (statement,) = parse_statements(Source("s", text))
    found = {written(node.span) for node in n.walk(statement)}
    assert {"count([a, b])", "[a, b]", "count([a, b]) > -12", "-12", "table[3,\n    men]", "x + 1"} <= found
    assert {"fire(unit, table[3,\n    men])", '"{x + 1}"', text.removeprefix("if ")} <= found


@pytest.mark.parametrize("path", sorted(ROOT.glob("rulebooks/**/*.rules")), ids=lambda path: Path(path).stem)
def test_every_node_of_a_shipped_book_has_an_end(path):
    for entry in parse_file(str(path), path.read_text()).entries:
        for node in n.walk(entry):
            span = node.span
            assert (
                (span.line, span.column) <= (span.end_line, span.end_column) <= (entry.span.end_line, 10**6)
            )
            if (type(node) is n.Literal and span.end_line == span.line and node.text[0].isdigit()) or (
                type(node) is n.Cell and node.text.isalnum()
            ):
                assert written(span) == node.text
