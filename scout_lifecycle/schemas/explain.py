"""The slow path for a document that was not accepted: say where it fails and why."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from scout_lifecycle import schemas
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import count, nearest
from scout_lifecycle.problems import Problem
from scout_lifecycle.schemas import Pointer, field_name

_Reason = tuple[Pointer, str, str]  # where, what is wrong, and the remedy

_MAX_PROBLEMS = 1000  # the most fields of one file that we explain
_MAX_DEPTH = 64
_MAX_TOKENS = 500_000
_MAX_FRAGMENTS = 1000  # the most JSON objects that we look through in prose for the report

MISSING_KEY = "is missing"
UNKNOWN_KEY = "is not a known key"

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_TOKEN = re.compile(rf'{_STRING}|[{{}}\[\],]|[^\s"{{}}\[\],:]+', re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_OBJECT_START = re.compile(r'\{\s*"')
_OPENS_LIKE_JSON = re.compile(r"""\{\s*(["'}/#]|\w+\s*:)|\[\s*[{\["]|"\w+"\s*:""")
# Keys that tell a report from its own parts, and from JSON that a model quotes from the code.
_REPORT_KEY = re.compile(
    r'"(schema_version|parent_session_id|confidence|recommendation|findings|files_inspected)"\s*:'
)
_THINKING = re.compile(r"\s*<(think|thinking|thought|reasoning)>.*?</\1>", re.DOTALL)
_CONFLICT_MARKER = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)


# Parse JSON strictly, and remember where each value stands


class _Fault(Exception):
    def __init__(self, offset: int, what: str, remedy: str, code: str = "json_invalid") -> None:
        self.offset, self.what, self.remedy, self.code = offset, what, remedy, code


class Document:
    """A parsed JSON value that can point into its text."""

    def __init__(self, text: str, path: str) -> None:
        self.path = path
        self.value: Any = None
        self._text = text
        self._line_starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))]
        self._offsets: dict[Pointer, int] = {}

    def place(self, problem: Problem, pointer: Pointer) -> Problem:
        """Point a problem at a value, or at the nearest parent of one that is missing."""
        while pointer and pointer not in self._offsets:
            pointer = pointer[:-1]
        return self._at(self._offsets.get(pointer, 0), problem)

    def _at(self, offset: int, problem: Problem) -> Problem:
        line = bisect_right(self._line_starts, offset)
        return problem._replace(line=line, column=offset - self._line_starts[line - 1] + 1)

    def problem_of(self, fault: _Fault, pointer: Pointer = ()) -> Problem:
        problem = Problem(fault.code, self.path, fault.what, fault.remedy)
        return self._at(fault.offset, problem._replace(field=field_name(pointer)))

    def locate_values(self, start: int, end: int) -> list[Problem]:
        """Record each value's place, and find what `json` lets through and JSON does not."""
        problems = []
        trail: list[str | int] = []
        expects_key = False
        for match in _TOKEN.finditer(self._text, start, end):
            token, offset = match[0], match.start()
            if token in ("}", "]"):
                trail.pop()
                expects_key = False
            elif token == ",":
                expects_key = isinstance(trail[-1], str)
                if isinstance(trail[-1], int):
                    trail[-1] += 1
            else:
                if expects_key:
                    trail[-1] = json.loads(token)
                pointer = tuple(trail)
                is_repeated_key = expects_key and pointer in self._offsets
                if fault := _token_fault(token, offset, is_repeated_key):
                    problems.append(self.problem_of(fault, pointer))
                self._offsets.setdefault(pointer, offset)
                expects_key = token == "{"
                if token in ("{", "["):
                    trail.append("" if expects_key else 0)
        return problems[:_MAX_PROBLEMS]


def parse(content: bytes, path: str) -> tuple[Document | None, list[Problem]]:
    """The document, if the bytes hold exactly one, and their faults of syntax.

    An object inside a code fence or prose gives a document and a `text_around` problem.
    """
    if len(content) > files.MAX_BYTES:
        what = f"is larger than {files.SIZE_LIMIT}"
        return None, [Problem("too_large", path, what, "shorten it")]
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        what = "is neither UTF-8 nor UTF-16"
        return None, [Problem("json_invalid", path, what, "save it as UTF-8", line=line)]

    document = Document(text, path)
    answer = _without_thinking(text)
    try:
        _check_limits(answer)
        document.value, start, end = _only_value(answer)
    except _Fault as fault:
        return None, [document.problem_of(fault)]
    problems = document.locate_values(start, end)
    if fault_around := _text_around(text, start, end):
        problems.insert(0, document.problem_of(fault_around))
    return document, problems


def _without_thinking(text: str) -> str:
    """Blank out the thoughts before a model's answer, since they may hold a whole draft of it."""
    thinking = _THINKING.match(text)
    if thinking is None or not text[thinking.end() :].strip():
        return text
    return " " * thinking.end() + text[thinking.end() :]


def _check_limits(text: str) -> None:
    depth = 0
    for number, match in enumerate(_TOKEN.finditer(text)):
        if match[0] in ("{", "["):
            depth += 1
        elif match[0] in ("}", "]"):
            depth -= 1
        if depth > _MAX_DEPTH:
            what = f"is nested past the limit of {_MAX_DEPTH} levels"
            raise _Fault(match.start(), what, "flatten it", "too_large")
        if number > _MAX_TOKENS:
            what = f"is not valid, and past the limit of {_MAX_TOKENS:,} tokens for saying why"
            raise _Fault(0, what, "shorten it", "too_large")


def _only_value(text: str) -> tuple[Any, int, int]:
    if not text.strip():
        raise _Fault(0, "is empty", "write a JSON object, or delete the file")
    if marker := _CONFLICT_MARKER.search(text):
        raise _Fault(marker.start(), "holds a merge conflict", "keep one side and drop the markers")
    objects = dict(islice(_objects_in(text), _MAX_FRAGMENTS))
    start = _likeliest_start(text, objects)
    value, end = _value_at(text, start)
    if stray := re.compile(r'\s*[,:"}\]]').match(text, end):
        what = "goes on after its JSON value has ended"
        raise _Fault(stray.end() - 1, what, "check the brackets before this point")
    following = len(text) - len(text[end:].lstrip())
    for offset, keys in objects.items():
        is_report = keys >= {"recommendation", "findings"} and offset not in range(start, end)
        # An object with no prose before it may be a finding that a wrong bracket cut off.
        if is_report or offset == following:
            raise _Fault(offset, "holds more than one JSON object", "keep one to a file")
    return value, start, end


def _likeliest_start(text: str, objects: dict[int, set[str]]) -> int:
    """Text that opens like JSON is JSON, unless it opens with a fragment and a report follows."""
    start = len(text) - len(text.lstrip())
    most_keys = max(objects, key=lambda offset: len(objects[offset]), default=start)
    has_report = text.startswith("{", start) and objects.get(most_keys)
    return most_keys if has_report or not _OPENS_LIKE_JSON.match(text, start) else start


def _objects_in(text: str) -> Iterator[tuple[int, set[str]]]:
    """Where each object starts, whole or broken, and which of a report's keys it has."""
    position = 0
    while opening := _OBJECT_START.search(text, position):
        try:
            position = end = json.JSONDecoder().raw_decode(text, opening.start())[1]
        except (ValueError, RecursionError) as error:
            position = opening.end()
            end = error.pos if isinstance(error, json.JSONDecodeError) else len(text)
        yield opening.start(), set(_REPORT_KEY.findall(text, opening.start(), end))


def _value_at(text: str, start: int) -> tuple[Any, int]:
    try:
        return json.JSONDecoder().raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise _syntax_fault(text, error) from None
    except (ValueError, RecursionError):
        what = "holds a number too long, or a value too deep, to read"
        raise _Fault(start, what, "shorten it", "too_large") from None


def _syntax_fault(text: str, error: json.JSONDecodeError) -> _Fault:
    before, rest = text[: error.pos].rstrip(), text[error.pos :]
    # Python points at the comma from 3.13 on, and at the bracket before that.
    if rest[:1] in ("}", "]") and before.endswith(","):
        before, rest = before[:-1], text[len(before) - 1 :]
    if re.match(r",\s*[}\]]", rest):
        return _Fault(len(text) - len(rest), "is not JSON: a trailing comma", "remove the comma")
    if not rest.strip() or error.msg.startswith("Unterminated"):
        return _Fault(error.pos, "is not JSON: it is cut short", "write it again, whole")
    if rest.startswith(("//", "/*", "#")):
        return _Fault(error.pos, "is not JSON: JSON has no comments", "remove the comment")
    expected = error.msg.removesuffix(" at").lower()
    return _Fault(error.pos, f"is not JSON: {expected}, found {rest[0]!r}", "correct it here")


def _token_fault(token: str, offset: int, repeated_key: bool) -> _Fault | None:
    if repeated_key:
        return _Fault(offset, "is a duplicate key", "keep one of the two")
    if token in ("NaN", "Infinity", "-Infinity"):
        return _Fault(offset, f"found {token}, which JSON does not have", "write a number")
    if "\\u" in token and _SURROGATE.search(json.loads(token)):
        return _Fault(offset, "holds half of a surrogate pair", "write the whole character")
    return None


def _text_around(text: str, start: int, end: int) -> _Fault | None:
    before, after = text[:start].lstrip(" \t\r\n"), text[end:].lstrip(" \t\r\n")
    if not before and not after:
        return None
    offset = start - len(before) if before else len(text) - len(after)
    kinds = {"```": "a code fence", "~~~": "a code fence", "//": "a comment", "/*": "a comment"}
    what = next((kinds[mark] for mark in kinds if text.startswith(mark, offset)), "other text")
    return _Fault(offset, f"has {what} around the JSON", "keep the object alone", "text_around")


# Put the reference schema engine's errors into words


def explain(value: Any, schema: str, path: str) -> Iterator[tuple[Pointer, Problem]]:
    """One problem for each field that misses the schema."""
    seen: set[Pointer] = set()
    for error in _reference_engine(schema).iter_errors(value):
        for pointer, what, remedy in _reasons(error):
            if len(seen) == _MAX_PROBLEMS:
                return
            if pointer not in seen:
                seen.add(pointer)
                field = field_name(pointer)
                yield pointer, Problem("schema_invalid", path, what, remedy, field=field)


@cache
def _reference_engine(schema: str) -> Any:
    """It takes 80 ms to import, so only a document with a fault loads it."""
    from jsonschema import Draft7Validator, ValidationError, validators

    def whole_match(_: Any, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
        # Python's `$` lets a final line break through; that of JSON Schema does not.
        if isinstance(value, str) and not re.fullmatch(pattern, value):
            yield ValidationError("no match")

    extend: Any = validators.extend
    return extend(Draft7Validator, {"pattern": whole_match})(schemas.load(schema))


def _reasons(error: Any) -> Iterator[_Reason]:
    pointer, node, value = tuple(error.absolute_path), error.schema, error.instance
    if error.validator in ("required", "additionalProperties"):
        yield from _key_reasons(pointer, value, node)
    elif pointer == ("schema_version",) and type(value) is int and value > node["const"]:
        what = f"found {value}, and this release reads version {node['const']}"
        yield pointer, what, "upgrade scout-lifecycle"
    else:
        too_long_or_short = error.validator in ("minLength", "maxLength") and "pattern" not in node
        found = count(len(value), "character") if too_long_or_short else _describe(value)
        yield pointer, f"found {found}", f"use {schemas.in_words(node)}"


def _key_reasons(pointer: Pointer, value: dict[str, Any], node: Any) -> Iterator[_Reason]:
    known = node["properties"]
    absent = [key for key in known if key not in value]
    for key in value:
        if key in known:
            continue
        meant = nearest(key[:80], absent) or nearest(key[:80], known)
        if meant in absent:
            absent.remove(meant)  # A misspelt key is one problem, not two.
        remedy = f'did you mean "{meant}"?' if meant else f"keep only {', '.join(known)}"
        yield (*pointer, key), UNKNOWN_KEY, remedy
    for key in absent:
        if key in node.get("required", ()):
            yield (*pointer, key), MISSING_KEY, f"add it, as {schemas.in_words(known[key])}"


def _describe(value: Any) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:59]}…"
