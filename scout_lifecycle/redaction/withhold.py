"""Make the copy of a report, a survey or a line that may enter shared history.

1. A quote is kept only if some version of its file in git has it.
2. A *doubtful* word in prose is kept only if a tracked file has it.
3. A recognised credential is never kept.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.helpers.escape import markdown, without_invisible
from scout_lifecycle.redaction import credentials
from scout_lifecycle.redaction.prose import Clues, find_secrets, prose_of
from scout_lifecycle.redaction.spans import Span, as_shown, in_markdown, with_markers
from scout_lifecycle.redaction.text_in_git import Missing, Quote, TextInGit, quotes_of
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import MARKER, SHORT_MARKER
from scout_lifecycle.schemas import Pointer, Schema, field_name
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.surveys.file import Survey
from scout_lifecycle.vcs.git import Git

_SHORTEST_TASK = 20  # A shorter one may stand in a text by chance.
_NOT_PROSE = ("id", "feature_slug", "completed_at", "findings")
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
    in_history: str = ""  # an earlier version in git, whose words are no secret any more
    marker: str = MARKER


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
        in_history = _text_of_versions(survey, earlier)
        passages.append([Passage(t, in_history) for t in (title, agent, inert(survey.answer))])
    redactor = Redactor(store.git, store.root, store.runtime_reports)
    safe_texts = iter(redactor.passages(list(chain(*passages)), _clues_in_records(store, surveys)))
    safe_anchors = all_shareable([survey.anchors for survey in surveys], store.git, store.root)
    old_anchors = [old.anchors for old in earlier]

    copies = []
    for survey, its_passages, anchors in zip(surveys, passages, safe_anchors, strict=True):
        title, agent, answer = islice(safe_texts, 3)
        lost_text = [title, agent, answer] != [passage.text for passage in its_passages]
        copy = survey._replace(
            title=_fitted_to_survey(title, "title"),
            agent=_fitted_to_survey(agent, "agent"),
            answer=inert(answer) if lost_text else answer,  # A marker can make an image or a link.
            anchors=survey.anchors if survey.anchors in old_anchors else anchors,
        )
        copies.append((copy, lost_text))
    return copies


def _text_of_versions(survey: Survey, earlier: Sequence[Survey]) -> str:
    versions = [old for old in earlier if old.id == survey.id]
    return "\n".join(f"{old.title}\n{old.agent}\n{old.answer}" for old in versions)


def _clues_in_records(store: Store, surveys: Sequence[Survey]) -> Clues:
    """A record knows the task, and the files that an answer repeats without naming them."""
    clues = Clues(set(), set(), set())
    ids = {survey.id for survey in surveys}
    for scout_id, record in store.surveys.records.items():
        local = store.surveys.local[scout_id]
        # What one survey has copied from a file that git still lacks may come back in any other.
        if record.copied and local.needs_id:
            clues.words.update(record.copied)
        if scout_id in ids:
            clues.texts.add(record.task)
            clues.files.update(record.private, record.untracked)
            # An agent may restate its question. Only a task that was pasted in must go whole.
            is_restated = not local.problems and record.task in f"{local.title}\n{local.text}"
            if len(record.task) >= _SHORTEST_TASK and not is_restated:
                clues.words.add(record.task)
    return clues


def _fitted_to_survey(text: str, key: str) -> str:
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

    def reports(self, reports: Sequence[Report]) -> list[Redacted]:
        """A copy of each report. Pass them all at once: the work of asking git is shared."""
        if not reports:
            return []
        known = {id(report): report for report in (*reports, *self._local_reports())}
        prose = [_prose_fields_of(report) for report in reports]
        quotes = [quotes_of(report) for report in reports]
        texts, all_quotes = set().union(*prose), set().union(*quotes)
        in_git, clues = TextInGit(self._git, self._root), Clues(set(), set(), set())
        in_prose, missing = find_secrets(in_git, list(known.values()), texts, all_quotes, clues)
        in_quotes = _spans_in_quotes(all_quotes, missing)
        waiting = in_git.in_uncommitted_edits(missing)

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
        passages, clues = [], Clues(set(), set(), set())
        for head, body, _ in parts:
            passages.append(Passage(body, marker=markdown(MARKER) if head else MARKER))
            # A bullet may be cut within a word that only its whole report shows to be doubtful.
            if report := reports.get(head.strip()[2:-1]):
                clues.texts.update(prose_of(report))
                clues.files.update(finding["file"] for finding in report["findings"])
                clues.files.update(report["files_inspected"])
        bodies = self.passages(passages, clues)
        return [head + body + tail for (head, _, tail), body in zip(parts, bodies, strict=True)]

    def passages(self, passages: Sequence[Passage], clues: Clues | None = None) -> list[str]:
        """The texts with their secrets withheld, also those that Markdown's escapes disguise."""
        if not passages:
            return []
        texts = {passage.text for passage in passages}
        texts.update([as_shown(text) for text in texts])
        in_git, clues = TextInGit(self._git, self._root), clues or Clues(set(), set(), set())
        secrets, _ = find_secrets(in_git, self._local_reports(), texts, set(), clues)

        copies = []
        for text, in_history, marker in passages:
            spans = in_markdown(text, lambda reading: secrets.get(reading, ()))
            new = [(start, end) for start, end in spans if text[start:end] not in in_history]
            copies.append(with_markers(text, new, marker))
        return copies


def _prose_fields_of(report: Report) -> set[str]:
    """Every string that is free text, apart from the quotes."""
    waiting = [value for key, value in report.items() if key not in _NOT_PROSE]
    texts: set[str] = set()
    for finding in report["findings"]:
        texts.update((finding["file"], finding["explanation"]))
    for value in waiting:
        if isinstance(value, str):
            texts.add(value)
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            waiting += value.values()
    return texts


def _spans_in_quotes(quotes: set[Quote], missing: Missing) -> dict[Quote, list[Span]]:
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
    withheld, quotes = [], quotes_of(report)

    def copy(value: Any, schema: Schema, pointer: Pointer) -> Any:
        schema = schemas.resolve(schema)
        if isinstance(value, dict):
            known = schema.get("properties", {})
            return {key: copy(value[key], known.get(key, {}), (*pointer, key)) for key in value}
        if isinstance(value, list):
            items = schema.get("items", {})
            return [copy(item, items, (*pointer, number)) for number, item in enumerate(value)]
        if "pattern" in schema or "enum" in schema:  # This is the id, the slug, a time or a choice.
            return value
        is_quote = pointer[::2] == ("findings", "evidence")
        spans = in_quotes.get(quotes[int(pointer[1])]) if is_quote else in_prose.get(value)
        safe = _fitted_to_report(value, spans, schema) if spans else value
        if safe != value:
            withheld.append(field_name(pointer))
        return safe

    return copy(report, schemas.load(schemas.REPORT), ()), withheld


def _fitted_to_report(text: str, spans: list[Span], schema: Schema) -> str:
    """The text with markers for the spans, and still within its field's limits."""
    choices = (with_markers(text, spans, MARKER), with_markers(text, spans, SHORT_MARKER), MARKER)
    fitted = next(each for each in choices if len(each) <= schema.get("maxLength", len(each)))
    while len(fitted) < schema.get("minLength", 0):
        fitted += MARKER
    return fitted


def _split_bullet(line: str) -> tuple[str, str, str]:
    """A bullet's id, its free text and its counts. Any other line is all free text."""
    head, tail = re.match(_BULLET_HEAD, line), re.search(_BULLET_TAIL, line)
    if not head or not (tail or " scout-" in head[0]):
        return "", line, ""
    end = max(tail.start(), head.end()) if tail else len(line)
    return head[0], line[head.end() : end], line[end:]
