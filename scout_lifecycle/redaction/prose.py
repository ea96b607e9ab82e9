"""Find what to withhold from some prose and quotes, with one round of questions to git.

A word is doubtful if it looks random, is given as a secret's value, is a home folder, comes from
a withheld quote of any scout on this machine, or comes from a local file that the prose names.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple

from scout_lifecycle.redaction import credentials, possible_secrets
from scout_lifecycle.redaction.local_files import LocalFiles
from scout_lifecycle.redaction.paths import home_folders
from scout_lifecycle.redaction.private import repeated_from
from scout_lifecycle.redaction.spans import Span, WordFinder
from scout_lifecycle.redaction.text_in_git import Missing, Quote, TextInGit, quotes_of
from scout_lifecycle.redaction.word_shapes import is_never_secret
from scout_lifecycle.reports.check import Report

# A home folder with such a name is an example, and tells of nobody.
_STAND_IN_NAME = r"(?i)[/\\](?:\w|user(?:name)?|you|foo|example|[<$%{][^/]*)$"


class Clues(NamedTuple):
    """What this machine knows of some prose, and does not share with it."""

    texts: set[str]  # what else its scouts say, which may show that a word of it is secret
    files: set[str]  # the files that it draws on without naming them
    words: set[str]  # what is doubtful however it looks


class _Use(NamedTuple):
    """A doubtful word at one place in one text."""

    word: str
    text: str
    span: Span


def find_secrets(
    in_git: TextInGit, reports: Sequence[Report], texts: set[str], quotes: set[Quote], clues: Clues
) -> tuple[dict[str, list[Span]], Missing]:
    """Where the texts have secrets, and what git lacks of the quotes and perhaps of others.

    `reports` are the unredacted ones on this machine. One may quote what another repeats.
    """
    spans, doubtful = _by_their_looks(texts | clues.texts, reports)
    doubtful |= clues.words | _from_local_files(in_git, texts | clues.texts, clues.files)
    for report in reports:
        doubtful -= {report["id"], report["parent_session_id"]}
    unstaged = in_git.not_in_index(quotes.union(*map(quotes_of, reports)))
    values = {quote: set(possible_secrets.in_withheld_quote(quote.text)) for quote in unstaged}

    homes = list(_homes_of_people(texts))
    uses = homes + _uses_of(doubtful.union(*values.values()), texts)
    unknown = in_git.words_not_in_git({use.word for use in uses})

    # History is searched for another scout's quote only if one of its values would be withheld.
    asked = {q: part for q, part in unstaged.items() if q in quotes or values[q] & unknown}
    missing = in_git.not_in_history(asked)
    doubtful.update(_withheld_values(missing, values), (home.word for home in homes))
    secret = doubtful & unknown
    for word, text, span in uses:
        if word in secret:
            spans.setdefault(text, []).append(span)
    return spans, missing


def _withheld_values(missing: Missing, values: dict[Quote, set[str]]) -> Iterator[str]:
    """Of a quote that only adds a comment, the values in its code are no secret."""
    for quote, part in missing.items():
        for value in values[quote]:
            if part == quote.text or value in part:
                yield value


def _by_their_looks(
    texts: set[str], reports: Sequence[Report]
) -> tuple[dict[str, list[Span]], set[str]]:
    """Where the texts and the reports have credentials, and the words that they make doubtful."""
    # A session's id is random by design, so no part of it is doubtful.
    session_ids = {report["parent_session_id"] for report in reports}
    spans: dict[str, list[Span]] = {}
    words: set[str] = set()
    for text in possible_secrets.worth_a_look(texts.union(*map(prose_of, reports))):
        if found := list(credentials.spans(text)):
            spans[text] = found
        if text not in session_ids:
            words.update(possible_secrets.in_prose(text))
            words.update(filterfalse(is_never_secret, (text[start:end] for start, end in found)))
    return spans, words


def _from_local_files(in_git: TextInGit, texts: set[str], other_files: set[str]) -> set[str]:
    local_files, text = LocalFiles(in_git.git, in_git.root), "\n".join(texts)
    return repeated_from(local_files.named_in(text) | local_files.called(other_files), text)


def _uses_of(words: set[str], texts: set[str]) -> list[_Use]:
    if not words:
        return []
    finder, uses = WordFinder(words), []
    for text in texts:
        for word, span in (*finder.find(text), *finder.find_cut(text)):
            uses.append(_Use(word, text, span))
    return uses


def _homes_of_people(texts: set[str]) -> Iterator[_Use]:
    for text in texts:
        for start, end in home_folders(text):
            if not re.search(_STAND_IN_NAME, text[start:end]):
                yield _Use(text[start:end], text, (start, end))


def prose_of(report: Report) -> list[str]:
    """The sentences in which a report may give a secret away."""
    texts = [report["parent_session_excerpt"], report["question"], report["recommendation"]]
    return texts + [finding["explanation"] for finding in report["findings"]]
