"""The parser's tables are kept in the user's own folder, and nothing depends on them."""

import tempfile

import pytest

from rulelang.syntax import cache, parser


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda name, **_: tmp_path / "cache" / name)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / "cache/rulelang"


def terminals():
    return {terminal.name: terminal.pattern.value for terminal in parser._lark.__wrapped__().terminals}


def test_the_cache_is_written_once_and_read_again(store, tmp_path):
    first = terminals()
    (file,) = store.iterdir()
    written = file.stat().st_mtime_ns
    assert terminals() == first
    assert [(path, path.stat().st_mtime_ns) for path in store.iterdir()] == [(file, written)]
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]


@pytest.mark.parametrize("damage", [lambda data: data[:1_000], lambda data: data.replace(b"phase", b"phaze")])
def test_a_damaged_cache_changes_nothing(store, capfd, damage):
    first = terminals()
    (file,) = store.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert terminals() == first
    assert capfd.readouterr() == ("", "")


def test_a_folder_that_cannot_be_made_changes_nothing(store, capfd):
    store.parent.write_text("a file is in the way")
    assert "phase" in terminals().values()
    assert capfd.readouterr() == ("", "")


def test_a_folder_that_cannot_be_written_changes_nothing(store, capfd, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr("pathlib.Path.write_bytes", refuse)
    assert "phase" in terminals().values()
    assert (capfd.readouterr(), list(store.iterdir())) == (("", ""), [])
