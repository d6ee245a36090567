import pytest
from hypothesis import given
from hypothesis import strategies as st

from logwitness.base.decoding import decode, decode_chunks

TEXT = '{"tool": "prüfen", "note": "5 € – “ok”"}\n'  # noqa: RUF001


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("size", [1, 3, 1000])
def test_a_file_is_the_same_text_however_it_was_saved_and_cut_into_chunks(encoding, size):
    data = TEXT.encode(encoding)
    chunks = [b"", *(data[start : start + size] for start in range(0, len(data), size))]
    assert "".join(decode_chunks(chunks)) == decode(data) == TEXT


@pytest.mark.parametrize(
    "damage", ["€".encode()[:2], b"\0" * 4096, b"{" + b"\0" * 4096, b"\x80\x81 junk", TEXT.encode("cp1252")]
)
def test_damage_leaves_the_lines_around_it_as_they_are(damage):
    assert decode(damage + b"\n" + TEXT.encode()).endswith(f"\n{TEXT}")
    assert decode(TEXT.encode() + damage).startswith(TEXT)


def test_an_editor_s_line_ends_and_marks_are_dropped():
    assert decode("\ufeff\ufeffa\r\nb\rc\r\r\n\x1a".encode()) == "a\nb\nc\n"


@given(st.binary())
def test_any_bytes_become_text_that_can_be_written_again(data):
    text = decode(data)
    assert text.encode().decode() == text
