"""Many records in one zip file, as the table's Export all gives them."""

import functools
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import IO

from crib_env.errors import BadInput
from crib_env.formats.files import MAX_FILE_BYTES, decode_text

# An exported game is about 4 KB, so this is a quarter of a million of them.
MAX_UNPACKED_BYTES = 2**30

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)
_ENCRYPTED = 0x1  # a flag of the zip format


def records_in(file: IO[bytes]) -> Iterator[tuple[str, Callable[[], str]]]:
    """Each record's file name, and a function that reads its text or raises `BadInput`."""
    try:
        archive = zipfile.ZipFile(file)
    except _DAMAGE:
        raise BadInput("it is not a whole zip file: perhaps its download was cut short") from None
    with archive:
        members = list(filter(_is_a_record, archive.infolist()))
        if not members:
            raise BadInput("the zip file has no .json file in it")
        # A member never unpacks to more than its stated size.
        if (size := sum(member.file_size for member in members)) > MAX_UNPACKED_BYTES:
            raise BadInput(f"it unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}")
        for member in members:
            yield member.filename, functools.partial(_read, archive, member)


def _is_a_record(member: zipfile.ZipInfo) -> bool:
    """macOS adds a hidden twin of each file that it zips."""
    name = PurePosixPath(member.filename).name
    return name.lower().endswith(".json") and not name.startswith(".") and not member.is_dir()


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> str:
    if member.file_size > MAX_FILE_BYTES:
        raise BadInput(f"it is over the limit of {MAX_FILE_BYTES:,} bytes")
    if member.flag_bits & _ENCRYPTED:
        raise BadInput("it needs a password")
    # The other methods cannot be unpacked a little at a time, so their size cannot be held to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadInput("it is packed by a method other than Deflate")
    try:
        with archive.open(member) as stream:
            data = stream.read(MAX_FILE_BYTES)
    except _DAMAGE:
        raise BadInput("it is damaged") from None
    return decode_text(data)
