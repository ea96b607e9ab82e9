"""Make the copy of a report, or of a line, that may enter shared history.

1. A quote is kept only if some version of its file in git has it.
2. A word in prose that may be a secret (a *doubtful* word) is kept only if a tracked file has it.
3. A recognised credential is never kept.
"""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import filterfalse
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
from scout_lifecycle.store.scouts import Store, StoredReport
from scout_lifecycle.vcs.git import Git

_BULLET_HEAD = r"\s*[-*+] [A-Za-z0-9][\w.-]*: "
_BULLET_TAIL = r" \(confidence: (?:low|medium|high), \d+ findings\)\s*$"
_ESCAPE_OR_CHARACTER = r"(?s)\\[!-/:-@\[-`{-~]|&(?:lt|gt|amp);|."


class Redacted(NamedTuple):
    """A report as it may be archived."""

    report: Report
    withheld: list[str]  # the fields that lost text, such as `findings[0].evidence`
    awaits_commit: bool  # A quote stands only in an uncommitted edit of a file that is not ignored.


class _Field(NamedTuple):
    """A string of a report that may contain any text."""

    pointer: Pointer
    text: str
    schema: Schema

    @property
    def is_quote(self) -> bool:
        return self.pointer[::2] == ("findings", "evidence")


def shareable_copies(
    store: Store, scouts: Sequence[StoredReport], may_wait: Callable[[StoredReport], bool]
) -> list[tuple[StoredReport, Redacted, bytes | None]]:
    """Each runtime scout with the copy and the evidence record that may enter history.

    One that `may_wait` is left out while a quote of it stands only in an uncommitted edit.
    """
    redactor = Redactor(store.git, store.root, store.runtime_reports)
    copies = redactor.reports([scout.report for scout in scouts])
    ready = [
        (scout, copy)
        for scout, copy in zip(scouts, copies, strict=True)
        if not (copy.awaits_commit and may_wait(scout))
    ]
    records = records_to_archive(store.project, store.git, [(s, copy.report) for s, copy in ready])
    return [(*pair, record) for pair, record in zip(ready, records, strict=True)]


class Redactor:
    """Withholds text for the project at `root`. The index is the one that `git` uses.

    `local_reports` gives every unredacted scout on this machine, since a secret that one scout
    quotes may stand bare in the prose of another. It is called at most once.
    """

    def __init__(self, git: Git, root: Path, local_reports: Callable[[], Iterable[Report]]) -> None:
        self._git = git
        self._root = root
        self._local_reports = cache(lambda: list(local_reports()))
        # Paths, questions and such repeat from report to report.
        self._credentials = cache(lambda text: list(credentials.spans(text)))
        self._doubtful_words = cache(self._find_doubtful_words)

    def reports(self, reports: Sequence[Report]) -> list[Redacted]:
        """A copy of each report. Pass them all at once: the work of asking git is shared."""
        if not reports:
            return []
        in_git = TextInGit(self._git, self._root)
        missing = in_git.parts_not_in_git(quote for report in reports for quote in _quotes(report))
        waiting = in_git.in_uncommitted_edits(missing)
        fields = [_fields(report, schemas.load(schemas.REPORT)) for report in reports]
        prose = [field for of_report in fields for field in of_report if not field.is_quote]
        # A session's id is random by design, so no part of it is doubtful.
        scanned = {field.text for field in prose if field.pointer != ("parent_session_id",)}
        secrets = self._secrets(in_git, {field.text for field in prose}, scanned, reports)

        copies = []
        for report, report_fields in zip(reports, fields, strict=True):
            quotes, copy, withheld = _quotes(report), report, []
            for field in report_fields:
                spans = self._credentials(field.text)
                if not field.is_quote:
                    spans = spans + secrets.get(field.text, [])
                elif rest := missing.get(quotes[int(field.pointer[1])]):
                    spans = [*spans, (len(field.text) - len(rest), len(field.text))]
                if spans and (text := _with_markers(field, spans)) != field.text:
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
        texts = set().union(*readings.values())
        # A bullet may be cut within a word that only its whole report shows to be doubtful.
        ids = {head.strip()[2:-1] for head, _, _ in parts}
        sources = (_prose(report) for report in self._local_reports() if report["id"] in ids)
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
            copies.append(head + marker.join(_pieces_around(body, spans)) + tail)
        return copies

    def _secrets(
        self, in_git: TextInGit, texts: set[str], scanned: set[str], reports: Sequence[Report]
    ) -> dict[str, list[Span]]:
        """Rule 2: where the texts have a doubtful word that is not in git.

        A word is doubtful if it looks so in a `scanned` text, or if any scout on this machine has
        it in a withheld quote or calls it a secret.
        """
        words = {word for text in scanned for word in self._doubtful_words(text)}
        other_prose = set().union(*map(_prose, self._local_reports())) - scanned
        words.update(*map(possible_secrets.named_as_secrets, other_prose))
        known = (*reports, *self._local_reports())
        words -= {report[key] for report in known for key in ("id", "parent_session_id")}
        quoted_in = defaultdict(list)
        for quote in in_git.not_in_index(quote for report in known for quote in _quotes(report)):
            for value in set(possible_secrets.in_withheld_quote(quote.text)):
                quoted_in[value].append(quote)
        if not (words or quoted_in):
            return {}

        finder = possible_secrets.WordFinder(words | quoted_in.keys())
        places = {text: [*finder.find(text), *finder.find_cut(text)] for text in texts}
        used = {word for in_text in places.values() for word, _ in in_text}
        # History is searched for another scout's quote only if one of its values is used here.
        candidates = [(word, quote) for word in used - words for quote in quoted_in[word]]
        missing = in_git.parts_not_in_git(quote for _, quote in candidates)
        for word, quote in candidates:
            # The word counts only if it comes from the part of the quote that is withheld.
            if quote in missing and (missing[quote] == quote.text or word in missing[quote]):
                words.add(word)
        secret = in_git.words_not_in_git(used & words)
        return {text: [span for word, span in places[text] if word in secret] for text in texts}

    def _find_doubtful_words(self, text: str) -> set[str]:
        recognised = (text[start:end] for start, end in self._credentials(text))
        return {*possible_secrets.in_prose(text), *filterfalse(is_never_secret, recognised)}


def _prose(report: Report) -> list[str]:
    """The sentences in which a scout may give a secret away."""
    texts = [report["parent_session_excerpt"], report["question"], report["recommendation"]]
    return texts + [finding["explanation"] for finding in report["findings"]]


def _quotes(report: Report) -> list[Quote]:
    return [Quote(f["file"], int(f["line"]), f["evidence"]) for f in report["findings"]]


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


def _with_markers(field: _Field, spans: list[Span]) -> str:
    """The field's text with markers for the spans, and still within its limits."""
    kept = _pieces_around(field.text, spans)
    choices = (MARKER.join(kept), SHORT_MARKER.join(kept), MARKER)
    fitted = next(text for text in choices if len(text) <= field.schema.get("maxLength", len(text)))
    while len(fitted) < field.schema.get("minLength", 0):
        fitted += MARKER
    return fitted


def _pieces_around(text: str, spans: Iterable[Span]) -> list[str]:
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
