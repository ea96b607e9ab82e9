"""Find the secrets in prose: the *doubtful* words that no tracked file has.

A word is doubtful if it looks random, is given as a secret's value, is a home folder, comes from
a withheld quote of any scout on this machine, or comes from a local file that the scout names.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from scout_lifecycle.redaction import credentials, possible_secrets
from scout_lifecycle.redaction.credentials import Span, is_never_secret
from scout_lifecycle.redaction.local_files import LocalFiles
from scout_lifecycle.redaction.paths import home_folders
from scout_lifecycle.redaction.possible_secrets import is_plain
from scout_lifecycle.redaction.private import repeated_from
from scout_lifecycle.redaction.text_in_git import Quote, TextInGit, quotes_of
from scout_lifecycle.reports.check import Report

# A home folder with such a name is an example, and tells of nobody.
_STAND_IN_NAME = r"(?i)[/\\](?:\w|user(?:name)?|you|foo|example|[<$%{][^/]*)$"


class Account(NamedTuple):
    """All the prose of one scout, since one sentence may show that a word of another is secret."""

    texts: Sequence[str]
    files: Sequence[str] = ()  # the local files that it draws on without naming them
    secrets: Sequence[str] = ()  # what is doubtful however it looks


class _Use(NamedTuple):
    """A doubtful word at one place in one text."""

    word: str
    text: str
    span: Span


class SecretFinder:
    """`reports` are the unredacted ones on this machine. One may quote what another repeats."""

    def __init__(
        self, in_git: TextInGit, local_files: LocalFiles, reports: Sequence[Report]
    ) -> None:
        self._in_git = in_git
        self._local_files = local_files
        self._reports = reports
        self._credentials = cache(_credentials_in)

    def spans(self, texts: Collection[str], accounts: Sequence[Account]) -> dict[str, list[Span]]:
        """Those of the texts that have a secret word or a credential, and where."""
        doubtful = self._doubtful_words(accounts)
        quotes_by_value = self._values_of_unstaged_quotes()
        uses = _uses_of(doubtful | quotes_by_value.keys(), texts)
        used = {use.word for use in uses}

        # History is searched for another scout's quote only if one of its values is used here.
        only_quoted = {word: quotes_by_value[word] for word in used - doubtful}
        homes = list(_homes_of_people(texts))
        candidates = used & doubtful
        candidates.update(self._from_withheld_quotes(only_quoted))
        candidates.update(home.word for home in homes)
        secret = self._in_git.words_not_in_git(candidates)

        spans = defaultdict(list)
        for use in (*uses, *homes):
            if use.word in secret:
                spans[use.text].append(use.span)
        for text in texts:
            if found := self._credentials(text):
                spans[text] += found
        return dict(spans)

    def _doubtful_words(self, accounts: Sequence[Account]) -> set[str]:
        own_prose = {text for account in accounts for text in account.texts}
        words = set(self._copied_from_local_files(accounts))
        for account in accounts:
            words.update(account.secrets)
        for text in filterfalse(is_plain, own_prose):
            words.update(possible_secrets.in_prose(text))
            for start, end in self._credentials(text):
                if not is_never_secret(text[start:end]):
                    words.add(text[start:end])
        for report in self._reports:
            for text in prose_of(report):
                if text not in own_prose and not is_plain(text):
                    words.update(possible_secrets.named_as_secrets(text))
        for report in self._reports:
            words -= {report["id"], report["parent_session_id"]}
        return words

    def _copied_from_local_files(self, accounts: Sequence[Account]) -> Iterator[str]:
        texts_by_file = defaultdict(list)
        for account in accounts:
            text = "\n".join(account.texts)
            named = self._local_files.named_in(text)
            for file in {*named, *self._local_files.called(account.files)}:
                texts_by_file[file].append(text)
        for file, texts in texts_by_file.items():
            yield from repeated_from(file, "\n".join(texts))

    def _values_of_unstaged_quotes(self) -> dict[str, list[Quote]]:
        """The values in the quotes that the index lacks, each with the quotes that have it."""
        quotes = [quote for report in self._reports for quote in quotes_of(report)]
        quotes_by_value = defaultdict(list)
        for quote in self._in_git.not_in_index(quotes):
            for value in set(possible_secrets.in_withheld_quote(quote.text)):
                quotes_by_value[value].append(quote)
        return quotes_by_value

    def _from_withheld_quotes(self, quotes_by_value: dict[str, list[Quote]]) -> Iterable[str]:
        """Those of the values that stand in the withheld part of one of their quotes."""
        every_quote = [quote for quotes in quotes_by_value.values() for quote in quotes]
        withheld = self._in_git.parts_not_in_git(every_quote)
        for value, quotes in quotes_by_value.items():
            for quote in quotes:
                part = withheld.get(quote, "")
                if part == quote.text or value in part:
                    yield value


def _credentials_in(prose: str) -> list[Span]:
    return [] if is_plain(prose) else list(credentials.spans(prose))


def _uses_of(words: Collection[str], texts: Iterable[str]) -> list[_Use]:
    if not words:
        return []
    finder, uses = possible_secrets.WordFinder(words), []
    for text in texts:
        for word, span in (*finder.find(text), *finder.find_cut(text)):
            uses.append(_Use(word, text, span))
    return uses


def _homes_of_people(texts: Iterable[str]) -> Iterator[_Use]:
    for text in texts:
        for start, end in home_folders(text):
            if not re.search(_STAND_IN_NAME, text[start:end]):
                yield _Use(text[start:end], text, (start, end))


def prose_of(report: Report) -> list[str]:
    """The sentences in which a report may give a secret away."""
    texts = [report["parent_session_excerpt"], report["question"], report["recommendation"]]
    return texts + [finding["explanation"] for finding in report["findings"]]
