"""Bounded reads, atomic writes, and the small JSON records that programs keep."""

from __future__ import annotations

import os
import stat
import sys
import time
from contextlib import suppress

TYPE_CHECKING = False  # The agent hook reads files too, and must not wait for these imports.
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any, BinaryIO

# No more than this is read from any one file.
MAX_BYTES = 5 * 1024 * 1024
SIZE_LIMIT = "the limit of 5 MB"
MAX_LINES = 100_000

# Without O_NONBLOCK, opening a named pipe would wait for a writer for ever.
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
_READER_SECONDS = 2
_JUNCTION_TAG = 0xA0000003  # The stat module names it only on Windows.


def read(path: str | Path) -> bytes:
    """A regular file's bytes. A result longer than `MAX_BYTES` was cut, and must be refused."""
    descriptor = os.open(path, _READ)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "Not a regular file", os.fspath(path))
        return os.read(descriptor, min(status.st_size, MAX_BYTES + 1))
    finally:
        os.close(descriptor)


def read_if_present(path: str | Path) -> bytes | None:
    try:
        return read(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def write(path: str | Path, content: bytes, *, sole_writer: bool = False) -> None:
    """Replace a file, so that a kill at any moment leaves the old content or the new.

    A sole writer always uses one temporary name, so the next run clears what a killed one left.
    """
    folder = os.path.dirname(path)
    temporary = os.path.join(folder, f".scout{'' if sole_writer else os.urandom(6).hex()}.tmp")
    try:
        with _create(temporary) as file:
            file.write(content)
        with suppress(FileNotFoundError):
            os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
        replace(temporary, path)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise


def _create(path: str) -> BinaryIO:
    """Open a new file, and never a link. Its folder is made, and a leftover removed, if need be."""
    with suppress(FileNotFoundError, FileExistsError):
        return open(path, "xb")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with suppress(FileNotFoundError):
        os.unlink(path)
    return open(path, "xb")


def replace(source: str | Path, target: str | Path) -> None:
    """As `os.replace`. Windows refuses that while either file is being read, so there we wait."""
    give_up = time.monotonic() + _READER_SECONDS
    while True:
        try:
            return os.replace(source, target)
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() >= give_up:
                raise
        time.sleep(0.01)


def json_bytes(value: Any) -> bytes:
    """A value in the layout that all our JSON files have."""
    import json  # An ordinary commit and a search write none.

    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    # A lone surrogate, as in a file name that is not UTF-8, becomes its JSON escape.
    return text.encode("utf-8", "backslashreplace")


def is_link(path: str | Path) -> bool:
    """Whether this is a symbolic link or a Windows junction, which `os.path.islink` misses."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION_TAG


def is_inside(path: str | Path, folder: str | Path) -> bool:
    """Whether `path` lies in `folder` once every symbolic link is followed."""
    prefix = os.path.join(os.path.realpath(folder), "")
    return os.path.join(os.path.realpath(path), "").startswith(prefix)


def read_json_as(path: str | Path, shape: Any) -> Any:
    """The file's value, or None if it is absent, unreadable, damaged or of another shape."""
    try:
        return parse_json_as(read(path), shape)
    except OSError:
        return None


def parse_json_as(content: bytes | str, shape: Any) -> Any:
    """The value of this JSON text, or None if it is damaged or of another shape."""
    import json

    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return value if has_shape(value, shape) else None


def has_shape(value: Any, shape: Any) -> bool:
    """Whether a parsed value fits a shape, which is written like the value itself.

    A type stands for its instances, a tuple for any of its members, `[shape]` for a list, and
    `{str: shape}` for an object with any keys. Another dict gives the shapes of named keys; a
    missing key counts as None, and further keys are allowed. Anything else stands for itself.
    """
    if isinstance(shape, type):
        return shape is object or type(value) is shape
    if isinstance(shape, tuple):
        return any(has_shape(value, choice) for choice in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(has_shape(item, shape[0]) for item in value)
    if isinstance(shape, dict):
        return isinstance(value, dict) and _has_keys(value, shape)
    return bool(value == shape)


def _has_keys(value: dict[str, Any], shape: dict[Any, Any]) -> bool:
    if str in shape:
        return all(has_shape(item, shape[str]) for item in value.values())
    return all(has_shape(value.get(key), inner) for key, inner in shape.items())
