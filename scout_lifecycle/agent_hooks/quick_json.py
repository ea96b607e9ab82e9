"""The `json` module's own C code, without that module.

Importing `json` loads `re` and `enum`, which is a fifth of the time that a file read takes.
"""

from _json import encode_basestring_ascii, make_encoder, make_scanner


class _Defaults:
    strict = True
    object_hook = None
    object_pairs_hook = None
    parse_int = int
    parse_float = float
    parse_constant = float


def loads(content: bytes) -> object:
    """The value that the content starts with, or None if that is not JSON."""
    scan = make_scanner(_Defaults)  # type: ignore[arg-type]
    try:
        return scan(content.decode("utf-8-sig").lstrip(), 0)[0]
    except (ValueError, StopIteration, SystemError):  # Which one depends on Python's version.
        return None


def dumps(value: object) -> str:
    encode = make_encoder(None, str, encode_basestring_ascii, None, ":", ",", False, False, True)
    return "".join(encode(value, 0))
