"""Make the copy of a report that may enter shared history."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.documents.fields import Pointer, field_name
from scout_lifecycle.redaction import credentials, literals, private_quotes
from scout_lifecycle.redaction.literals import Span
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.markers import MARKER, SHORT_MARKER
from scout_lifecycle.schemas import Schema
from scout_lifecycle.vcs.git import Git


class Copy(NamedTuple):
    report: Report
    withheld: list[str]  # the fields that lost text


def shareable(git: Git, root: Path, reports: Sequence[Report]) -> list[Copy]:
    """The reports without quotes from files that git does not share, and without credentials."""
    cited = {finding["file"] for report in reports for finding in report["findings"]}
    private = private_quotes.private_files(git, root, cited)
    spans = cache(lambda text: list(credentials.spans(text)))  # paths and such repeat
    # A secret that one scout gives away may stand bare in the prose of another.
    secrets: set[str] = set()
    for report in reports:
        found = (text[start:end] for text in _texts(report) for start, end in spans(text))
        secrets.update(filter(literals.looks_random, found))
        for quote in _quotes(report, private).values():
            secrets.update(private_quotes.secret_values(quote))
    return [_copy(report, private, secrets, spans) for report in reports]


def _quotes(report: Report, private: Collection[str]) -> dict[Pointer, str]:
    return {
        ("findings", index, "evidence"): finding["evidence"]
        for index, finding in enumerate(report["findings"])
        if finding["file"] in private
    }


def _copy(
    report: Report,
    private: Collection[str],
    secrets: Collection[str],
    spans: Callable[[str], list[Span]],
) -> Copy:
    quotes, texts = _quotes(report, private), list(_texts(report))
    all_text = "\n".join(texts)
    needles = {secret for secret in secrets if secret in all_text}
    needles.update(piece for quote in quotes.values() for piece in private_quotes.pieces(quote))
    if not (quotes or needles or any(map(spans, texts))):
        return Copy(report, [])
    withheld = []

    def without_secrets(text: str, node: Schema, pointer: Pointer) -> str:
        whole = [(0, len(text))] if pointer in quotes else []
        secret = whole or [*spans(text), *_occurrences(needles, text)]
        if secret:
            withheld.append(field_name(pointer))
        return _fitted(text, secret, node) if secret else text

    return Copy(_mapped(report, schemas.load(schemas.REPORT), (), without_secrets), withheld)


def _occurrences(needles: Iterable[str], text: str) -> Iterator[Span]:
    for needle in needles:
        words = needle.split()
        if not words or words[0] not in text:
            continue
        pattern = r"\s+".join(map(re.escape, words))
        if len(needle) < 8 or needle.isalpha():  # or it would be found inside ordinary words
            pattern = rf"(?<!\w){pattern}(?!\w)"
        yield from (match.span() for match in re.finditer(pattern, text))


def _fitted(text: str, spans: list[Span], node: Schema) -> str:
    """The text with markers for the spans, and still within the field's limits."""
    kept = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            kept.append(text[position:start])
        position = max(position, end)
    kept.append(text[position:])
    choices = (MARKER.join(kept), SHORT_MARKER.join(kept), MARKER)
    fitted = next(choice for choice in choices if len(choice) <= node["maxLength"])
    while len(fitted) < node["minLength"]:
        fitted += MARKER
    return fitted


def _texts(value: dict[str, Any] | list[Any]) -> Iterator[str]:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            yield from _texts(item)
        elif isinstance(item, str) and key != "id":
            yield item


def _mapped(
    value: Any, node: Schema, pointer: Pointer, change: Callable[[str, Schema, Pointer], str]
) -> Any:
    """A copy with each free text changed. Ids, times and choices have a form that must stay."""
    node = schemas.resolve(node)
    if isinstance(value, dict):
        return {
            k: _mapped(v, node["properties"][k], (*pointer, k), change) for k, v in value.items()
        }
    if isinstance(value, list):
        return [_mapped(v, node["items"], (*pointer, i), change) for i, v in enumerate(value)]
    is_free_text = "maxLength" in node and "pattern" not in node
    return change(value, node, pointer) if is_free_text else value
