"""Make the copy of a report, a survey or a line that may enter shared history.

1. A quote is kept only if some version of its file in git has it.
2. A word in prose that may be a secret is kept only if a tracked file has it.
3. A recognised credential is never kept.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.evidence.records import records_to_archive
from scout_lifecycle.helpers.escape import markdown, without_invisible
from scout_lifecycle.redaction import credentials
from scout_lifecycle.redaction.credentials import Span
from scout_lifecycle.redaction.escapes import readings_of
from scout_lifecycle.redaction.local_files import LocalFiles
from scout_lifecycle.redaction.prose import Account, SecretFinder, prose_of
from scout_lifecycle.redaction.text_in_git import Quote, TextInGit, quotes_of
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import MARKER, SHORT_MARKER
from scout_lifecycle.schemas import Schema
from scout_lifecycle.schemas.explain import Pointer, field_name
from scout_lifecycle.store.scouts import Store, StoredReport
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys.file import Survey
from scout_lifecycle.vcs.git import Git

_SHORTEST_TASK = 20  # A shorter one may stand in a text by chance.
_FIXED_FORM = ("id", "feature_slug", "completed_at")
_BULLET_HEAD = r"\s*[-*+] [A-Za-z0-9][\w.-]*: "
_BULLET_TAIL = r" \(confidence: (?:low|medium|high), \d+ findings\)\s*$"


class Redacted(NamedTuple):
    """A report as it may be archived."""

    report: Report
    withheld: list[str]  # the fields that lost text, such as `findings[0].evidence`
    awaits_commit: bool  # A quote stands only in an uncommitted edit of a file that is not ignored.


class Passage(NamedTuple):
    """Markdown or plain text to withhold from."""

    text: str
    account: Account = Account(())  # what else its scout says, which may stay on this machine
    in_history: str = ""  # an earlier version in git, whose words are no secret any more
    marker: str = MARKER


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


def shareable_surveys(
    store: Store, surveys: Sequence[Survey], earlier: Sequence[Survey] = ()
) -> list[tuple[Survey, bool]]:
    """Each survey as it may enter history, and whether it has lost text.

    `earlier` are the versions of them that history has already.
    """
    if not surveys:
        return []

    # A close of reports alone needs neither the Markdown parser nor the anchors.
    from scout_lifecycle.anchors.make import all_shareable
    from scout_lifecycle.surveys.inert import inert

    passages = []
    for survey in surveys:
        # An invisible character could split a secret, so those go first.
        title, agent = without_invisible(survey.title), without_invisible(survey.agent)
        local = store.surveys.local.get(survey.id)
        versions = [old for old in earlier if old.id == survey.id]
        passages.append(_passages_of(local, (title, agent, inert(survey.answer)), versions))
    redactor = Redactor(store.git, store.root, store.runtime_reports)
    safe_texts = iter(redactor.passages(list(chain.from_iterable(passages)), _copied_words(store)))
    safe_anchors = all_shareable([survey.anchors for survey in surveys], store.git, store.root)

    copies = []
    for survey, its_passages, anchors in zip(surveys, passages, safe_anchors, strict=True):
        title, agent, answer = islice(safe_texts, 3)
        lost_text = [title, agent, answer] != [passage.text for passage in its_passages]
        has_old_anchors = any(old.anchors == survey.anchors for old in earlier)
        copy = survey._replace(
            title=_fitted(title, "title"),
            agent=_fitted(agent, "agent"),
            answer=inert(answer) if lost_text else answer,  # A marker can make an image or a link.
            anchors=survey.anchors if has_old_anchors else anchors,
        )
        copies.append((copy, lost_text))
    return copies


def _copied_words(store: Store) -> set[str]:
    """What surveys have copied from files that git still lacks. It may come back in any other."""
    words: set[str] = set()
    for local in store.surveys.local.values():
        if local.record and local.record.copied and local.needs_id:
            words.update(local.record.copied)
    return words


def _passages_of(
    local: StoredSurvey | None, texts: Sequence[str], versions: Sequence[Survey]
) -> list[Passage]:
    """The record knows the task, and the files that the answer repeats without naming them."""
    in_history = "\n".join(f"{old.title}\n{old.agent}\n{old.answer}" for old in versions)
    if local is None or local.record is None:
        return [Passage(text, Account(texts), in_history) for text in texts]
    task, files = local.record.task, (*local.record.private, *local.record.untracked)
    # An agent may restate its question. Only a task that was pasted in afterwards must go whole.
    is_restated = not local.problems and task in f"{local.title}\n{local.text}"
    is_telling = len(task) >= _SHORTEST_TASK and not is_restated
    account = Account((*texts, task), files, secrets=[task] if is_telling else [])
    return [Passage(text, account, in_history) for text in texts]


def _fitted(text: str, key: str) -> str:
    longest = schemas.load(schemas.SURVEY)["properties"][key]["maxLength"]
    return text if len(text) <= longest else text.replace(MARKER, SHORT_MARKER)


class Redactor:
    """Withholds text for the project at `root`. The index is the one that `git` uses.

    `local_reports` gives every unredacted report on this machine, since a secret that one scout
    quotes may stand bare in the prose of another. It is called at most once.
    """

    def __init__(self, git: Git, root: Path, local_reports: Callable[[], Iterable[Report]]) -> None:
        self._git = git
        self._root = root
        self._local_reports = cache(lambda: list(local_reports()))
        self._local_files = LocalFiles(git, root)

    def reports(self, reports: Sequence[Report]) -> list[Redacted]:
        """A copy of each report. Pass them all at once: the work of asking git is shared."""
        if not reports:
            return []
        in_git = TextInGit(self._git, self._root)
        known = {id(report): report for report in (*reports, *self._local_reports())}
        # The finder asks about every local quote too, and one question reads each file once.
        in_git.not_in_index(chain.from_iterable(map(quotes_of, known.values())))
        quotes = [quotes_of(report) for report in reports]
        missing = in_git.parts_not_in_git(chain.from_iterable(quotes))
        waiting = in_git.in_uncommitted_edits(missing)

        prose = [_prose_fields_of(report) for report in reports]
        accounts = []
        for report, texts in zip(reports, prose, strict=True):
            # A session's id is random by design, so no part of it is doubtful.
            accounts.append(Account(list(texts - {report["parent_session_id"]})))
        finder = SecretFinder(in_git, self._local_files, list(known.values()))
        in_prose = finder.spans(set().union(*prose), accounts)
        in_quotes = _spans_in_quotes(set().union(*quotes), missing)

        copies = []
        for report, texts, its_quotes in zip(reports, prose, quotes, strict=True):
            is_safe = in_prose.keys().isdisjoint(texts) and in_quotes.keys().isdisjoint(its_quotes)
            copy, withheld = (report, []) if is_safe else _withheld(report, in_prose, in_quotes)
            copies.append(Redacted(copy, withheld, not waiting.isdisjoint(its_quotes)))
        return copies

    def lines(self, lines: Sequence[str]) -> list[str]:
        """Bullets or reasons, with their secrets withheld. A bullet keeps its id and its counts."""
        if not lines:
            return []
        reports = {report["id"]: report for report in self._local_reports()}
        parts = [_split_bullet(line) for line in lines]
        passages = []
        for head, body, _ in parts:
            # A bullet may be cut within a word that only its whole report shows to be doubtful.
            report = reports.get(head.strip()[2:-1])
            account = Account(prose_of(report), _files_of(report)) if report else Account(())
            passages.append(Passage(body, account, marker=markdown(MARKER) if head else MARKER))
        bodies = self.passages(passages)
        return [head + body + tail for (head, _, tail), body in zip(parts, bodies, strict=True)]

    def passages(self, passages: Sequence[Passage], doubtful: Iterable[str] = ()) -> list[str]:
        """The texts with their secrets withheld, also those that Markdown's escapes disguise."""
        if not passages:
            return []
        readings = [readings_of(passage.text) for passage in passages]
        texts, accounts = set(), [Account((), secrets=list(doubtful))]
        for passage, its_readings in zip(passages, readings, strict=True):
            its_texts = [reading.text for reading in its_readings]
            texts.update(its_texts)
            accounts.append(passage.account._replace(texts=[*its_texts, *passage.account.texts]))
        in_git = TextInGit(self._git, self._root)
        finder = SecretFinder(in_git, self._local_files, self._local_reports())
        secrets = finder.spans(texts, accounts)

        copies = []
        for passage, its_readings in zip(passages, readings, strict=True):
            spans = []
            for reading in its_readings:
                for span in secrets.get(reading.text, ()):
                    start, end = reading.in_source(*span)
                    if passage.text[start:end] not in passage.in_history:
                        spans.append((start, end))
            copies.append(passage.marker.join(pieces_around(passage.text, spans)))
        return copies


def _files_of(report: Report) -> list[str]:
    cited = [finding["file"] for finding in report["findings"]]
    return [*cited, *report["files_inspected"]]


def _prose_fields_of(report: Report) -> set[str]:
    """Every string but the quotes, the id, the slug and the time."""
    rest = {key: value for key, value in report.items() if key not in _FIXED_FORM}
    rest["findings"] = [{**finding, "evidence": None} for finding in report["findings"]]
    texts = set()
    waiting: list[Any] = [rest]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            texts.add(value)
        elif isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
    return texts


def _spans_in_quotes(quotes: set[Quote], missing: dict[Quote, str]) -> dict[Quote, list[Span]]:
    """Those of the quotes that have a credential, or an end that git lacks, and where."""
    found = {}
    for quote in quotes:
        spans, end = list(credentials.spans(quote.text)), len(quote.text)
        if quote in missing:
            spans.append((end - len(missing[quote]), end))
        if spans:
            found[quote] = spans
    return found


def _withheld(
    report: Report, in_prose: dict[str, list[Span]], in_quotes: dict[Quote, list[Span]]
) -> tuple[Report, list[str]]:
    """The copy of a report, and the names of the fields that lost text."""
    copy, withheld, quotes = report, [], quotes_of(report)
    for field in _fields(report, schemas.load(schemas.REPORT)):
        if field.is_quote:
            spans = in_quotes.get(quotes[int(field.pointer[1])])
        else:
            spans = in_prose.get(field.text)
        text = _with_markers(field, spans) if spans else field.text
        if text != field.text:
            copy = _replaced(copy, field.pointer, text)
            withheld.append(field_name(field.pointer))
    return copy, withheld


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
    kept = pieces_around(field.text, spans)
    choices = (MARKER.join(kept), SHORT_MARKER.join(kept), MARKER)
    fitted = next(text for text in choices if len(text) <= field.schema.get("maxLength", len(text)))
    while len(fitted) < field.schema.get("minLength", 0):
        fitted += MARKER
    return fitted


def pieces_around(text: str, spans: Iterable[Span]) -> list[str]:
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
