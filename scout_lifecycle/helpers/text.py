"""Read and write people's text files so that every byte we do not change survives."""

import re
from io import StringIO
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Refusal


def decode(content: bytes, name: str) -> str:
    if len(content) > files.MAX_BYTES:
        raise Refusal("too_large", f"{name} is larger than {files.SIZE_LIMIT}; shorten it")
    if max(content.count(b"\n"), content.count(b"\r")) > files.MAX_LINES:
        message = f"{name} is past the limit of {files.MAX_LINES:,} lines; shorten it"
        raise Refusal("too_large", message)
    if b"\0" in content:
        raise Refusal("input_not_readable", f"{name} is UTF-16 or binary; save it as UTF-8")
    return content.decode("utf-8", "surrogateescape")


def read(path: Path) -> str:
    """Any file as text to search, or nothing if it is absent."""
    return (files.read_if_present(path) or b"").decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def split_lines(text: str) -> list[str]:
    """Lines with their ends, split at LF, CRLF and CR alone."""
    return StringIO(text, newline="").readlines()


def line_end(text: str) -> str:
    first = re.search(r"\r\n?|\n", text)
    return first[0] if first else "\n"
