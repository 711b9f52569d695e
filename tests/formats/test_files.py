import contextlib
import io
import time
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict

from crib_env import BadInput
from crib_env.formats.files import (
    MAX_NESTING,
    decode_text,
    parse_json,
    parse_toml,
    read_lines,
    read_stream,
    read_text,
    validated,
    write_atomically,
)

TEXT = '{"hand": "5♥ 6♣",\n\n "seat": 0}\n'
SAVED = [
    (mark + TEXT.replace("\n", end)).encode(encoding)
    for encoding, mark in [
        ("utf-8", ""),
        ("utf-8", "\ufeff"),
        ("utf-16-le", "\ufeff"),
        ("utf-16-be", "\ufeff"),
    ]
    for end in ("\n", "\r\n", "\r")
] + [TEXT.encode("utf-32")]


def lines_of(data, limit=100):
    return list(read_lines(io.BufferedReader(io.BytesIO(data)), limit))


def test_every_way_of_saving_reads_the_same(tmp_path):
    for data in SAVED:
        (tmp_path / "file").write_bytes(data)
        assert read_text(tmp_path / "file") == TEXT
        assert lines_of(data) == ['{"hand": "5♥ 6♣",', '"seat": 0}']
    assert decode_text("# café".encode("cp1252")) == "# café"


def test_utf_16_without_its_mark_is_refused_by_name():
    with pytest.raises(BadInput, match="UTF-16 with a byte-order mark"):
        decode_text(TEXT.encode("utf-16-le"))


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "big").write_bytes(b" " * 11)
    (tmp_path / "picture").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    assert read_text(tmp_path / "big", 11) == " " * 11
    causes = {"big": "limit of 10 bytes", "missing": "No such file", "": "a folder", "a\0b": "null"}
    for name, cause in causes.items():
        with pytest.raises(BadInput, match=f"cannot read .*{name}.*{cause}"):
            read_text(tmp_path / name, 10)
    with pytest.raises(BadInput, match="not text"):
        read_text(tmp_path / "picture")


def test_a_long_line_costs_only_itself():
    fits, too_long, after = lines_of(b"12345\n" + b"x" * 23 + b"\nlast", 5)
    assert (fits, after) == ("12345", "last")
    assert "limit of 5 characters" in str(too_long)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "found nothing"),
        ('{"a": 1,\n "b": “x”}', "line 2, column 7"),
        ('{"a": [1, ', "at the end"),
        ('{"a": 1, "a": 2}', "'a' appears twice"),
        ("[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1), "nested deeper"),
        ("[" * 200_000, "nested deeper"),
        ("9" * 5000, "too many digits"),
    ],
    ids=lambda value: ascii(value[:15]),
)
def test_bad_json_is_told_why(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_json(text)


def test_json_and_toml_within_the_limits():
    assert str(parse_json("[" * MAX_NESTING + "]" * MAX_NESTING)).count("[") == MAX_NESTING
    assert parse_json('{"a":\xa01}') == parse_toml("a\xa0= 1") == {"a": 1}
    for text, cause in {"a = " + "[" * 10_000: "nested deeper", "a = = 1": "line 1"}.items():
        with pytest.raises(BadInput, match=cause):
            parse_toml(text)


@given(st.binary(max_size=30) | st.text('[]{}",:=\\u0123ae.- \n', max_size=20).map(str.encode))
def test_any_bytes_give_a_value_or_a_message(data):
    for parse in (parse_json, parse_toml):
        try:
            parse(decode_text(data))
        except BadInput as error:
            assert 0 < len(str(error)) < 300


class Network(BaseModel):
    model_config = ConfigDict(extra="forbid")
    width: int


class Settings(BaseModel):
    networks: list[Network] | None


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ({"widht": 1}, "unknown key 'networks[0].widht': did you mean 'width'?"),
        ({"width": 1, "zzz": 1}, "unknown key 'networks[0].zzz': choose from width"),
        ({}, "networks[0].width is missing"),
        ({"width": []}, "networks[0].width: input should be a valid integer; got []"),
        (7, "networks[0]: expected an object with keys, not 7"),
    ],
)
def test_validation_errors_become_one_line(network, message):
    with pytest.raises(BadInput) as raised:
        validated(Settings, {"networks": [network]})
    assert str(raised.value) == message


def test_odd_spaces_stay_inside_strings():
    assert parse_json('{"a\\"":\xa0"b\xa0c"}') == {'a"': "b\xa0c"}
    text = "a\xa0= 'runs/b\xa0c' # it's\nb =\u2003\"d\xa0'\"\nc = ~~~e'\xa0\n~~~\xa0".replace("~", "'")
    assert parse_toml(text) == {"a": "runs/b\xa0c", "b": "d\xa0'", "c": "e'\xa0\n"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_files_and_accents_read_as_saved(encoding):
    names = ["Zoë", "José “Pépé”", "Åsa\xa0Ö", "Renée £", "Müller", "a"]
    for text in [
        "seed = 1",
        "deals=10\n",
        "seed\xa0= 12\ndeals = 50000\n\n",
        *(f'init = "{name}"\n' for name in names),
    ]:
        assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a" + ".a" * 20_000 + " = 1", "over the limit"),
        ("[a" + ' . "a"' * 10_000 + "]", "over the limit"),
        ("a = {a" + ".'a'" * 10_000 + " = 1}", "over the limit"),
        ("".join(f"k{line}{'.a' * 30} = 1\n" for line in range(50_000)), "over the limit"),
        ("a = [" + "1," * 1_000_000 + "]", "over the limit"),
    ],
    ids=["key", "table", "inline table", "many keys", "long array"],
)
def test_oversized_toml_is_refused_before_it_is_parsed(text, cause, monkeypatch):
    monkeypatch.setattr(tomllib, "loads", lambda text: pytest.fail("it was parsed"))
    with pytest.raises(BadInput, match=cause):
        parse_toml(text)


def test_dots_in_strings_comments_and_numbers_are_not_nesting():
    text = f'# {"." * 999}\ninit = "{"." * 999}"\nrates = [{"0.5, " * 99}]'
    assert parse_toml(text) == {"init": "." * 999, "rates": [0.5] * 99}


def test_a_stream_over_the_limit_is_refused_and_not_read_to_its_end():
    assert read_stream(io.BytesIO(b"{}" + b" " * 98), 100).strip() == "{}"
    with pytest.raises(BadInput, match="over the limit of 100 bytes"):
        read_stream(stream := io.BytesIO(b"{}" + b" " * 999), 100)
    assert stream.tell() == 101


@pytest.mark.parametrize(("refusals", "kept"), [(3, b"new"), (99, b"old")])
def test_a_write_waits_for_a_reader_as_windows_needs(tmp_path, monkeypatch, refusals, kept):
    (path := tmp_path / "model").write_bytes(b"old")
    replace, pauses = Path.replace, []

    def as_on_windows(source, target):
        if len(pauses) < refusals:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(time, "sleep", pauses.append)
    with pytest.raises(PermissionError) if kept == b"old" else contextlib.nullcontext():
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [kept]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_empty_file_is_read_with_no_warning(encoding, caplog):
    assert (decode_text("".encode(encoding)), caplog.text) == ("", "")
