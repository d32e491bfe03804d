"""Runs the small rulebooks under language/, which state what they expect in comments.

    # error: CODE: words      `check` reports this on this line
    # warning: CODE: words    likewise
    # fails: words            one example fails with this, placed on this line
    # version: +night~typo    load the file as this version

Nothing else may be reported, and every other example must pass: traced, untraced and compiled alike.
A line may hold several expectations. A file whose name starts with _ is only there to be included.
"""

import re
from contextlib import nullcontext
from pathlib import Path

import pytest
from engines import Shadow

from rulelang.analysis.diagnosis import diagnose
from rulelang.analysis.examples import versions_with_examples
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Tracer
from rulelang.interpreter.script import run_example

pytestmark = pytest.mark.usefixtures("scratch_cache")
FOLDER = Path(__file__).parent / "language"
FILES = sorted(path for path in FOLDER.rglob("*.rules") if not path.name.startswith("_"))
EXPECTATION = re.compile(r"# (error|warning|fails): (.*?)\s*(?=# (?:error|warning|fails):|$)")


def shadow_of(code):
    try:
        return Shadow(code)
    except RulesError:  # A starting value cannot be worked out.
        return None


def failures(program):
    for code, examples in versions_with_examples(Code(program)):
        shadow = shadow_of(code) if examples else None
        for example in examples:
            with shadow.following() if shadow else nullcontext():
                failure = run_example(code, example)
            traced = run_example(code, example, Tracer(code.program.sides.members.values()))
            assert str(traced) == str(failure), "tracing changed the result"
            yield failure
        assert not (shadow and shadow.given_up), "the compiled engine gave up on a step that has no error"


def reports(spec):
    """What is wrong with a book, as (sort, diagnostic), and how many examples it ran."""
    try:
        program = build(find_version(spec))
    except RulesError as failure:
        return [(d.severity, d) for d in failure.diagnostics], 0
    found = diagnose(program)
    results = [] if any(d.is_fatal for d in found) else list(failures(program))
    failed = [("fails", failure.diagnostics[0]) for failure in results if failure]
    return [(d.severity, d) for d in found] + failed, len(results)


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(FOLDER).with_suffix("")))
def test_book_does_what_its_comments_say(path):
    text = path.read_text(encoding="utf-8")
    version = re.search(r"^# version: (\S+)", text, re.MULTILINE)
    found, examples = reports(f"{path}{version[1] if version else ''}")
    expected = [
        (number, sort, words)
        for number, line in enumerate(text.split("\n"), 1)
        for sort, words in EXPECTATION.findall(line)
    ]
    assert expected or examples, "this file checks nothing"
    said = [
        (d.span.line, sort, f"{d.code}: " * (sort != "fails"), f"{d.message} {d.hint or ''}")
        for sort, d in found
    ]
    for number, sort, words in expected:
        fitting = (
            report
            for report in said
            if report[:2] == (number, sort)
            and words.startswith(report[2])
            and words.removeprefix(report[2]) in report[3]
        )
        match = next(fitting, None)
        assert match, f"line {number} should give {sort}: {words}, but there is only {said}"
        said.remove(match)
    assert not said
