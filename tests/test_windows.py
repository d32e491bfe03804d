"""What differs on Windows, as far as any system can show it."""

import ast
import importlib.util
import os
import subprocess
import sys

import pytest
from conftest import ROOT

ONLY_ON_UNIX = {"curses", "fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "termios", "tty"}
PYTHON_PATH = {"PYTHONPATH": str(ROOT)}


def test_piped_output_and_input_are_utf_8_whatever_the_code_page(write):
    text = """
        rulebook "戦争":
          sides red, blue
        enum Way: nord, été
        phase game:
          let way = choose(red, [nord, été], "Which?")
          end "{way}"
    """
    book = write("é.rules", text)
    environment = os.environ | PYTHON_PATH | {"PYTHONIOENCODING": "cp1252"}

    def piped(*words, typed=""):
        command = [sys.executable, "-m", "rulelang", *words]
        return subprocess.run(command, input=typed, capture_output=True, encoding="utf-8", env=environment)

    shown = piped("play", book, "--human", "red", typed="\ufeffété\n")
    assert "戦争" in shown.stdout and "Result: été" in shown.stdout, shown.stderr
    assert "`José`" in piped("check", "José").stderr
    assert "José" in piped("--José").stderr


def test_no_module_starts_by_importing_what_only_unix_has():
    files = [
        file
        for part in ("rulelang", "scripts", "tests", "benchmarks")
        for file in ROOT.glob(f"{part}/**/*.py")
    ]
    found = [
        f"{file.name}: {ast.unparse(node)}"
        for file in files
        for node in ast.parse(file.read_bytes()).body
        if isinstance(node, ast.Import | ast.ImportFrom) and ast.unparse(node).split()[1] in ONLY_ON_UNIX
    ]
    assert files and not found


@pytest.fixture
def script():
    spec = importlib.util.spec_from_file_location("run_script", ROOT / "scripts/run.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_the_script_leaves_a_path_that_any_code_page_reads(script, tmp_path):
    script.ROOT = tmp_path / "José Álvarez"
    script.HOME = script.ROOT / ".venv"
    file = script.HOME / "Lib/site-packages/_editable_impl_rulelang.pth"
    file.parent.mkdir(parents=True)
    file.write_text(str(script.ROOT), encoding="utf-8")
    script.point_at_project()
    assert (file.parent / file.read_text(encoding="cp1252").strip()).samefile(script.ROOT)


@pytest.mark.skipif(not hasattr(os, "killpg"), reason="This system has no process groups.")
def test_the_script_lets_a_command_finish_after_ctrl_c():
    command = (
        "import os, signal, time; signal.signal(2, lambda *_: None); os.killpg(0, 2); time.sleep(1); exit(7)"
    )
    waiting = f"import run, sys; sys.exit(run.wait_for([sys.executable, '-c', {command!r}]))"
    done = subprocess.run(
        [sys.executable, "-B", "-c", waiting],
        cwd=ROOT / "scripts",
        capture_output=True,
        start_new_session=True,
    )
    assert (done.returncode, done.stderr) == (7, b"")
