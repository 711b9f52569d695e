"""The one reader for what people bring: any common encoding and line ending, within limits."""

import codecs
import contextlib
import difflib
import io
import json
import os
import re
import time
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, get_args

from bs4 import UnicodeDammit
from pydantic import BaseModel, ValidationError

from crib_env.errors import BadInput

Model = TypeVar("Model", bound=BaseModel)

MAX_FILE_BYTES = 4 << 20
MAX_NESTING = 32
MAX_TOML_CHARACTERS = 1 << 16
MAX_TOML_DOTS = 4096  # tomllib's time and memory grow with the square of a dotted key's length.

_RETRY_PAUSES = [0.01 * 2**attempt for attempt in range(10)]  # ten seconds in all
# Text pasted from a page has spaces that JSON and TOML do not know. Strings and comments keep theirs.
_STRING_OR_ODD_SPACE = re.compile(
    r"""("{3}(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}|'{3}(?:[^']|'(?!''))*+'{0,5}"""
    r"""|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|#.*)|[\xa0\u2000-\u200b\u202f\u3000\ufeff]"""
)


def user_path(path: str | os.PathLike[str]) -> Path:
    """With a leading ~ expanded. Like a shell, this leaves a ~name alone if that is no user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own would raise)


def read_text(path: str | os.PathLike[str], limit: int = MAX_FILE_BYTES) -> str:
    """A file of at most `limit` bytes, as `decode_text` reads it."""
    try:
        if (file := user_path(path)).is_dir():
            raise BadInput("it is a folder, not a file")
        with file.open("rb") as stream:
            return read_stream(stream, limit)
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def read_stream(stream: BinaryIO, limit: int = MAX_FILE_BYTES) -> str:
    """All of a stream, such as stdin's, as `decode_text` reads it. One of over `limit` bytes is refused."""
    if len(data := stream.read(limit + 1)) > limit:
        raise BadInput(f"it is over the limit of {limit:,} bytes")
    return decode_text(data)


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, with every line end as `\\n`."""
    if not data.removeprefix(codecs.BOM_UTF8):  # The library would log that it could not decode this.
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise BadInput("it is not text in UTF-8, or in UTF-16 with a byte-order mark")
    return io.StringIO(text.lstrip("\ufeff"), newline=None).read()


def write_atomically(path: Path, data: bytes) -> None:
    """Whatever happens, `path` holds either its old contents or all of the new."""
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        for pause in _RETRY_PAUSES:
            with contextlib.suppress(PermissionError):  # Windows replaces no file that someone has open.
                partial.replace(path)
                return
            time.sleep(pause)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_lines(stream: io.BufferedReader, limit: int) -> Iterator[str | BadInput]:
    """Lines of JSON, as they arrive. One over `limit` characters gives an error in its place."""
    text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)), errors="replace")
    while line := text.readline(limit + 1):
        if len(line) > limit and not line.endswith("\n"):
            yield BadInput(f"the line is over the limit of {limit:,} characters")
            while line and not line.endswith("\n"):
                line = text.readline(limit)
        elif line := line.lstrip("\ufeff").strip():
            yield line


def parse_json(text: str) -> Any:
    if not text.strip():
        raise BadInput("expected JSON, but found nothing")
    try:
        value = json.loads(_with_plain_spaces(text), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        found = text[error.pos : error.pos + 20]
        raise BadInput(
            f"not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg.removesuffix(' at').lower()}, at {repr(found) if found.strip() else 'the end'}"
        ) from None
    except RecursionError:
        raise _too_deep() from None
    except BadInput:
        raise
    except ValueError:
        raise BadInput("a number has too many digits") from None
    _check_nesting(value)
    return value


def parse_toml(text: str) -> dict[str, Any]:
    if len(text) > MAX_TOML_CHARACTERS or text.count(".") > MAX_TOML_DOTS:
        raise BadInput(
            f"it is over the limit of {MAX_TOML_CHARACTERS:,} characters or {MAX_TOML_DOTS:,} dots"
        )
    try:
        value = tomllib.loads(_with_plain_spaces(text))
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise BadInput(f"not valid TOML: {error!s:.200}") from None
    _check_nesting(value)
    return value


def plain_keys(value: Any) -> Any:
    """An object with its keys in lower case and without stray spaces. Anything else is left as it is."""
    if not isinstance(value, Mapping):
        return value
    return _without_repeats((str(key).strip().lower(), item) for key, item in value.items())


def validated(model: type[Model], value: Any) -> Model:
    """`value` as a `model`, or a `BadInput` that names the first thing wrong."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise explained(error, model) from None


def explained(error: ValidationError, model: type[BaseModel]) -> BadInput:
    """A short message for an error in validating `model`, with the nearest key for a misspelt one."""
    # A misspelt key also leaves one missing, but the misspelling is the cause.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    path = problem["loc"]
    where = "".join(f"[{part}]" if isinstance(part, int) else f".{part:.40}" for part in path).lstrip(".")
    if problem["type"] == "extra_forbidden":
        return BadInput(f"unknown key {where!r}: {nearest(str(path[-1]), _keys_under(model, path[:-1]))}")
    if problem["type"] == "missing":
        return BadInput(f"{where} is missing")
    if problem["type"] == "value_error":
        cause = problem["msg"].removeprefix("Value error, ")
    elif problem["type"] in ("model_type", "dict_type"):
        cause = f"expected an object with keys, not {problem['input']!r:.60}"
    else:
        cause = f"{problem['msg'][0].lower()}{problem['msg'][1:]}; got {problem['input']!r:.60}"
    return BadInput(f"{where}: {cause}" if where else cause)


def nearest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the likely one, or else all of them."""
    choices = list(choices)
    close = difflib.get_close_matches(word[:100].lower(), choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"


def _keys_under(model: type[BaseModel], path: tuple[int | str, ...]) -> list[str]:
    for part in path:
        kinds = [model.model_fields[str(part)].annotation] if part in model.model_fields else []
        for kind in kinds:
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                model = kind
                break
            kinds += get_args(kind)
    return [field.alias or name for name, field in model.model_fields.items()]


def _with_plain_spaces(text: str) -> str:
    return text if text.isascii() else _STRING_OR_ODD_SPACE.sub(lambda found: found[1] or " ", text)


def _without_repeats(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise BadInput(f"the key {key[:40]!r} appears twice")
        found[key] = value
    return found


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return
        level = [inner for item in level for inner in (item.values() if isinstance(item, dict) else item)]
    raise _too_deep()


def _too_deep() -> BadInput:
    return BadInput(f"it is nested deeper than the limit of {MAX_NESTING} levels")
