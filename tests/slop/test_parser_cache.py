"""The cache of parser tables saves time and can never change a result."""

import pytest

from slopc import parsing


@pytest.fixture
def parse(tmp_path, monkeypatch):
    """Parses as a new process would, with a small grammar and its own cache folder."""
    grammar = tmp_path / "tiny.lark"
    grammar.write_text('start: WORD\nWORD: "a"')
    monkeypatch.setattr(parsing, "_grammar_path", lambda name: grammar)
    folder = tmp_path / "cache"
    monkeypatch.setattr(parsing.platformdirs, "user_cache_path", lambda *a, **k: folder)

    def parse(text):
        return parsing.load_parser.__wrapped__("tiny", "start").parse(text).children

    return parse


def test_the_tables_are_built_once(parse, monkeypatch):
    parse("a")
    monkeypatch.setattr("lark.lark.load_grammar", None)
    assert parse("a") == ["a"]


def test_a_changed_grammar_is_built_again(parse, tmp_path):
    parse("a")
    (tmp_path / "tiny.lark").write_text('start: WORD\nWORD: "b"')
    assert parse("b") == ["b"]


@pytest.mark.parametrize("kept", [0, 40, 200, -20])
def test_a_half_written_cache_does_not_matter(parse, tmp_path, kept):
    parse("a")
    [saved] = (tmp_path / "cache").iterdir()
    saved.write_bytes(saved.read_bytes()[:kept])
    assert parse("a") == ["a"]


def test_an_unwritable_cache_does_not_matter(parse, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert parse("a") == ["a"]
