import os

import pytest

from slopc.source.diagnostics import CompileError
from slopc.source.files import file_loader, read_source
from slopc.source.size_limits import MAX_FILE_CHARACTERS

TEXT = 'name = "Zoë 李 🙂"\nemit(name)\n'


def refusal(path):
    with pytest.raises(CompileError) as raised:
        read_source(path)
    return raised.value


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
)
def test_a_byte_order_mark_names_the_encoding(write, encoding, ending):
    saved = ("\ufeff" + TEXT.replace("\n", ending)).encode(encoding)
    assert read_source(write("a.slop", saved)) == TEXT


def test_a_legacy_encoding_is_refused_at_its_place(write):
    error = refusal(write("a.slop", 'x = 1\r\nemit("é")\n'.encode("latin-1")))
    assert (error.line, error.column, error.source) == (2, 7, 'emit("\ufffd")')
    assert "Latin-1" in error.message and "UTF-8" in error.message


def test_utf16_needs_no_byte_order_mark(write):
    assert read_source(write("a.slop", TEXT.encode("utf-16-le"))) == TEXT


def test_a_damaged_wide_encoding_is_named(write):
    message = refusal(write("a.slop", TEXT.encode("utf-16")[:-1])).message
    assert "UTF-16" in message and "cut short" in message and "UTF-8" in message


@pytest.mark.parametrize(
    "path, cause",
    [("gone.slop", "no such file"), (".", "folder"), ("a\0.slop", "null")],
)
def test_what_cannot_be_read(path, cause):
    assert cause in refusal(path).message


def test_the_size_limit_counts_characters(write):
    assert read_source(write("a.slop", "李" * MAX_FILE_CHARACTERS))
    assert (
        "too large" in refusal(write("b.slop", "x" * (MAX_FILE_CHARACTERS + 1))).message
    )


def test_a_huge_file_is_not_read_whole(write):
    os.truncate(write("a.slop", ""), 1 << 36)
    assert "too large" in refusal("a.slop").message


def test_the_loader_takes_only_regular_files(write):
    write("a.slop", TEXT)
    os.mkfifo("pipe.slop")
    found = [file_loader(name) for name in ("a.slop", "gone.slop", ".", "pipe.slop")]
    assert found == [TEXT, None, None, None]
