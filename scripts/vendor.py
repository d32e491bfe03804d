#!/usr/bin/env python3
"""Bundles the desk's third-party scripts, and gathers their licences. It needs Node, and `npm ci` first.

python scripts/vendor.py            write them, at the versions in package-lock.json
python scripts/vendor.py --check    only fail if what is there is not that

To move to a later version, run `npm install --save-dev NAME@latest`, and then this. Each .d.ts file in the
folder lists what its bundle has.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENDOR = ROOT / "rulelang/desk/static/vendor"
_PACKAGE = re.compile(r"node_modules/((?:@[^/]+/)?[^/]+)/")


def bundle(exports: Path) -> tuple[bytes, set[str]]:
    """With the packages that went into it."""
    with tempfile.TemporaryDirectory() as folder:
        script, record = Path(folder, "bundle.js"), Path(folder, "record.json")
        options = ["--bundle", "--minify", "--format=esm", "--log-level=error", f"--metafile={record}"]
        command = [shutil.which("npx") or "npx", "--no", "--", "esbuild", *options, f"--outfile={script}"]
        subprocess.run(command, input=exports.read_bytes(), cwd=ROOT, check=True)
        inputs = json.loads(record.read_bytes())["inputs"]
        return script.read_bytes(), {name for path in inputs for name in _PACKAGE.findall(path)}


def licence(package: str) -> str:
    folder = ROOT / "node_modules" / package
    about = json.loads((folder / "package.json").read_bytes())
    text = min(folder.glob("LICEN[CS]E*")).read_text(encoding="utf-8").strip()
    return f"{package} {about['version']} ({about['license']})\n\n{text}\n"


def main(only_checks: bool) -> int:
    bundles = {path.name.replace(".d.ts", ".js"): bundle(path) for path in sorted(VENDOR.glob("*.d.ts"))}
    packages = sorted({package for _, used in bundles.values() for package in used})
    files = {name: script for name, (script, _) in bundles.items()}
    files["LICENCES.txt"] = f"\n{'-' * 80}\n\n".join(map(licence, packages)).encode()
    paths = {VENDOR / name: data for name, data in files.items()}
    stale = [path for path, data in paths.items() if not path.is_file() or path.read_bytes() != data]
    for path in stale:
        print(f"{path.name} {'is out of date' if only_checks else 'is written'}.")
        if not only_checks:
            path.write_bytes(paths[path])
    return int(only_checks and bool(stale))


if __name__ == "__main__":
    sys.exit(main("--check" in sys.argv))
