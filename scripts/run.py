#!/usr/bin/env python3
"""Runs rulelang from a clone, first setting up an environment for it in .venv if need be.

python scripts/run.py play raid_on_iran    any rulelang command
python scripts/run.py --tests [OPTIONS]    the tests; the options go to pytest
python scripts/run.py --setup              only install, with the development tools
"""

import hashlib
import io
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv"
PYTHON = str(HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def install(extras: str) -> None:
    """Does nothing if the project has not changed or moved since the last time."""
    project = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = HOME / "installed.txt"
    if stamp.is_file() and stamp.read_text() in (project + extras, project + "[dev]"):
        return
    print(f"Setting up {HOME} ...", file=sys.stderr)
    for step in (
        [sys.executable, "-m", "venv", str(HOME)],
        [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", f".{extras}"],
    ):
        # Their output is kept for a failure, since at Ctrl-C it would be a traceback.
        done = subprocess.run(step, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        if done.returncode:
            sys.stderr.flush()
            sys.stderr.buffer.write(done.stdout)
            sys.exit("Setting up failed. It needs Python's venv module, and a network connection.")
    point_at_project()
    stamp.write_text(project + extras)


def point_at_project() -> None:
    """pip writes the project's path in UTF-8, and Python may read it in a Windows code page, which
    garbles a folder such as José. A relative path has only dots."""
    for file in HOME.glob("**/site-packages/*rulelang*.pth"):
        file.write_text(os.path.relpath(ROOT, file.parent) + "\n", encoding="ascii")


def wait_for(command: "list[str]", folder: "Path | None" = None) -> int:
    """Ctrl-C reaches the command too, which may need time to save a game or to report."""
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command, cwd=folder)


def main(args: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("rulelang needs Python 3.11 or later.")
    if isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty():
        sys.stderr.reconfigure(encoding="utf-8", errors="replace")
    mode = args[0] if args else ""
    install("[dev]" if mode in ("--tests", "--setup") else "")
    if mode == "--setup":
        return 0
    if mode == "--tests":
        os.environ["PYTHONUTF8"] = "1"  # The tests' own files are UTF-8, whatever the code page.
        return wait_for([PYTHON, "-m", "pytest", "-q", "-n", "auto", "--dist", "worksteal", *args[1:]], ROOT)
    # For the commands that rulelang prints.
    names = ("py", "python") if os.name == "nt" else ("python3", "python")
    os.environ["RULELANG_PYTHON"] = next(filter(shutil.which, names), "python")
    os.environ["RULELANG_SCRIPT"] = Path(sys.argv[0]).as_posix()
    command = [PYTHON, "-P", "-m", "rulelang", *args]
    if os.name != "nt":
        os.execv(PYTHON, command)
    return wait_for(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        print("Stopped. The next run will finish setting up.", file=sys.stderr)
        sys.exit(2)
