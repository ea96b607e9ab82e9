"""Make the copy of a report, or of a line, that may enter shared history.

1. A quote is kept only if a blob of its file holds it.
2. A doubtful word in prose is kept only if a tracked file holds it.
3. A recognised credential is never kept.
"""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.evidence.records import records_to_archive
from scout_lifecycle.helpers.escape import markdown
from scout_lifecycle.redaction import credentials, possible_secrets
from scout_lifecycle.redaction.credentials import Span, is_never_secret
from scout_lifecycle.redaction.text_in_git import Quote, TextInGit
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import MARKER, SHORT_MARKER
from scout_lifecycle.schemas import Schema
from scout_lifecycle.schemas.explain import Pointer, field_name
from scout_lifecycle.store.scouts import Scout, Store
from scout_lifecycle.vcs.git import Git

_BULLET_HEAD = r"\s*[-*+] [A-Za-z0-9][\w.-]*: "
_BULLET_TAIL = r" \(confidence: (?:low|medium|high), \d+ findings\)\s*$"
_ESCAPE_OR_CHARACTER = r"(?s)\\[!-/:-@\[-`{-~]|&(?:lt|gt|amp);|."


class Redacted(NamedTuple):
    """A report as it may be archived."""

    report: Report
    withheld: list[str]  # The fields that lost text, such as `findings[0].evidence`.
    awaits_commit: bool  # A quote stands only in an uncommitted edit of a file that is not ignored.


def shareable_copies(
    store: Store, scouts: Sequence[Scout], may_wait: Callable[[Scout], bool]
) -> list[tuple[Scout, Redacted, bytes | None]]:
    """Each runtime scout with the copy and the evidence record that may enter history.

    One that `may_wait` is left out while a quote of it stands only in an uncommitted edit.
    """
    copies = Redactor(store.git, store.root, store.runtime_reports).reports(
        [s.report for s in scouts]
    )
    ready = [
        (scout, copy)
        for scout, copy in zip(scouts, copies, strict=True)
        if not (copy.awaits_commit and may_wait(scout))
    ]
    records = records_to_archive(store.project, store.git, [(s, copy.report) for s, copy in ready])
    return [(*pair, record) for pair, record in zip(ready, records, strict=True)]


class _Field(NamedTuple):
    """A string of a report that may hold any text."""

    pointer: Pointer
    text: str
    schema: Schema

    @property
    def is_quote(self) -> bool:
        return self.pointer[::2] == ("findings", "evidence")


class Redactor:
    """Withholds text for the project at `root`. The index is the one that `git` uses.

    `local_reports` gives every whole scout on this machine, since a secret that one scout quotes
    may stand bare in the prose of another. It is called at most once.
    """

    def __init__(self, git: Git, root: Path, local_reports: Callable[[], Iterable[Report]]) -> None:
        self._git = git
        self._root = root
        self._read_local_reports = local_reports
        # Paths, questions and such repeat from report to report.
        self._credentials = cache(lambda text: list(credentials.spans(text)))
        self._doubtful_words = cache(self._find_doubtful_words)

    def reports(self, reports: Sequence[Report]) -> list[Redacted]:
        """A copy of each report. Pass them all at once: the work of asking git is shared."""
        if not reports:
            return []
        held = TextInGit(self._git, self._root)
        unheld = held.unheld_parts(quote for report in reports for quote in _quotes(report))
        waiting = held.in_uncommitted_edits(unheld)
        fields = [_fields(report, schemas.load(schemas.REPORT)) for report in reports]
        prose = [field for each in fields for field in each if not field.is_quote]
        # A session's id is random by design, so no part of it is doubtful.
        telling = {field.text for field in prose if field.pointer != ("parent_session_id",)}
        secrets = self._secrets(held, {field.text for field in prose}, telling, reports)

        copies = []
        for report, own_fields in zip(reports, fields, strict=True):
            quotes, copy, withheld = _quotes(report), report, []
            for field in own_fields:
                spans = self._credentials(field.text)
                if not field.is_quote:
                    spans = spans + secrets.get(field.text, [])
                elif rest := unheld.get(quotes[int(field.pointer[1])]):
                    spans = [*spans, (len(field.text) - len(rest), len(field.text))]
                if spans and (text := _fitted(field, spans)) != field.text:
                    copy = _replaced(copy, field.pointer, text)
                    withheld.append(field_name(field.pointer))
            copies.append(Redacted(copy, withheld, not waiting.isdisjoint(quotes)))
        return copies

    def lines(self, lines: Sequence[str]) -> list[str]:
        """Bullets or reasons, with their secrets withheld. A bullet keeps its id and its counts."""
        if not lines:
            return []
        parts = [_split_bullet(line) for line in lines]
        readings = {body: _readings(body) for _, body, _ in parts}
        texts = {text for each in readings.values() for text in each}
        # A bullet may be cut within a word that only its whole report shows to be doubtful.
        ids = {head.strip()[2:-1] for head, _, _ in parts}
        sources = (_prose(report) for report in self._local_reports if report["id"] in ids)
        secrets = self._secrets(TextInGit(self._git, self._root), texts, texts.union(*sources), [])

        copies = []
        for head, body, tail in parts:
            # A backslash at the end of a span belongs to the character after it.
            spans = [
                (offsets[start], offsets[end] - text.endswith("\\", start, end))
                for text, offsets in readings[body].items()
                for start, end in (*self._credentials(text), *secrets.get(text, ()))
            ]
            marker = markdown(MARKER) if head else MARKER
            copies.append(head + marker.join(_kept(body, spans)) + tail)
        return copies

    def _secrets(
        self, held: TextInGit, texts: set[str], telling: set[str], reports: Sequence[Report]
    ) -> dict[str, list[Span]]:
        """Rule 2: where the texts have a doubtful word that git does not hold.

        A word is doubtful by one of the `telling` texts, or because a scout quotes it or calls it
        a secret.
        """
        words = {word for text in telling for word in self._doubtful_words(text)}
        other_prose = {text for report in self._local_reports for text in _prose(report)} - telling
        words.update(
            word for text in other_prose for word in possible_secrets.named_as_secrets(text)
        )
        known = (*reports, *self._local_reports)
        words -= {report[key] for report in known for key in ("id", "parent_session_id")}
        quotes = (quote for report in known for quote in _quotes(report))
        quoted_in = defaultdict(list)
        for quote in held.not_in_index(quotes):
            for value in set(possible_secrets.in_withheld_quote(quote.text)):
                quoted_in[value].append(quote)
        if not (words or quoted_in):
            return {}

        finder = possible_secrets.WordFinder(words | quoted_in.keys())
        places = {text: [*finder.find(text), *finder.find_cut(text)] for text in texts}
        used = {word for found in places.values() for word, _ in found}
        # History is searched for another scout's quote only if one of its values is used here.
        unheld = held.unheld_parts(q for word in used - words for q in quoted_in[word])
        words.update(
            word
            for word in used - words
            if any(_is_from(word, quote, unheld.get(quote)) for quote in quoted_in[word])
        )
        secret = held.unheld_words(used & words)
        return {
            text: [span for word, span in found if word in secret] for text, found in places.items()
        }

    def _find_doubtful_words(self, text: str) -> set[str]:
        recognised = (text[start:end] for start, end in self._credentials(text))
        return {
            *possible_secrets.in_prose(text),
            *(v for v in recognised if not is_never_secret(v)),
        }

    @cached_property
    def _local_reports(self) -> list[Report]:
        return list(self._read_local_reports())


def _is_from(word: str, quote: Quote, unheld_part: str | None) -> bool:
    """Whether a value of the quote comes from the part of it that is withheld."""
    return unheld_part is not None and (unheld_part == quote.text or word in unheld_part)


def _prose(report: Report) -> list[str]:
    """The sentences in which a scout may give a secret away."""
    texts = [report["parent_session_excerpt"], report["question"], report["recommendation"]]
    return texts + [finding["explanation"] for finding in report["findings"]]


def _quotes(report: Report) -> list[Quote]:
    return [Quote(each["file"], each["line"], each["evidence"]) for each in report["findings"]]


def _fields(value: Any, node: Schema, pointer: Pointer = ()) -> list[_Field]:
    """Every string but those with a fixed form, which are the id, the slug, a time or a choice."""
    node = schemas.resolve(node)
    if isinstance(value, dict):
        known = node.get("properties", {})
        children = [(key, item, known.get(key, {})) for key, item in value.items()]
    else:
        children = [(index, item, node.get("items", {})) for index, item in enumerate(value)]
    fields = []
    for key, item, schema in children:
        if isinstance(item, dict | list):
            fields += _fields(item, schema, (*pointer, key))
        elif isinstance(item, str) and "pattern" not in schema and "enum" not in schema:
            fields.append(_Field((*pointer, key), item, schema))
    return fields


def _replaced(value: Any, pointer: Pointer, text: str) -> Any:
    """A copy of a JSON value with one string changed."""
    if not pointer:
        return text
    copy = value.copy()
    copy[pointer[0]] = _replaced(value[pointer[0]], pointer[1:], text)
    return copy


def _fitted(field: _Field, spans: list[Span]) -> str:
    """The field's text with markers for the spans, and still within its limits."""
    kept = _kept(field.text, spans)
    choices = (MARKER.join(kept), SHORT_MARKER.join(kept), MARKER)
    fitted = next(text for text in choices if len(text) <= field.schema.get("maxLength", len(text)))
    while len(fitted) < field.schema.get("minLength", 0):
        fitted += MARKER
    return fitted


def _kept(text: str, spans: Iterable[Span]) -> list[str]:
    """The pieces of the text around the spans, which may overlap."""
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not kept:
            kept.append(text[position:start])
        position = max(position, end)
    return [*kept, text[position:]]


def _split_bullet(line: str) -> tuple[str, str, str]:
    """A bullet's id, its free text and its counts. Any other line is all free text."""
    head, tail = re.match(_BULLET_HEAD, line), re.search(_BULLET_TAIL, line)
    if not head or not (tail or " scout-" in head[0]):
        return "", line, ""
    end = max(tail.start(), head.end()) if tail else len(line)
    return head[0], line[head.end() : end], line[end:]


def _readings(line: str) -> dict[str, Sequence[int]]:
    """The line as it is and as Markdown shows it, each with its characters' offsets in the line."""
    readings: dict[str, Sequence[int]] = {line: range(len(line) + 1)}
    if "\\" in line or "&" in line:
        units = list(re.finditer(_ESCAPE_OR_CHARACTER, line))
        shown = "".join(html.unescape(unit[0])[-1] for unit in units)
        readings.setdefault(shown, [*(unit.start() for unit in units), len(line)])
    return readings
