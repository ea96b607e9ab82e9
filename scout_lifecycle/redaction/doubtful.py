"""Pick the words that may be secrets. Git has the last word: one that it holds stays."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from scout_lifecycle.redaction import credentials, shapes
from scout_lifecycle.redaction.shapes import Span

# Near one of these, a word that merely could be a password is taken for one.
_SECRET_TOPIC = (
    r"pass(?:w|phrase|code|in\b|\b)|pwd|pw\b|secret|credential|token|key(?:s?\b|_|store)|salt|pepper"
    r"|auth(?!or\b|ors\b)|log(?:s|ged|ging)?[ -]?(?:in|on)\b|sign(?:s|ed)?[ -]in\b|identified by"
    r"|cookie|\bpin\b|\bseed|\bpsk\b|community|unlock|crypt"
    r"|senha|contraseña|clave|kennwort|mot de passe|wachtwoord|hasło|пароль|密码|密碼|パスワード|비밀번호"
)
_PASSWORD = r"(?i:pass(?:word|wd|phrase|code)|secret|requirepass|\bpin|(?:api|licen[cs]e) key)"
_LINK = r"(?: (?:is|was|to|of|as|reads|equals|still|now|just|set|currently|simply|remains)\b){0,4}"
# What directly follows such a word: `the password is "open sesame"`, `PIN 481516`.
_STATED = (
    rf"""{_PASSWORD}{_LINK}:? (?:(?P<quote>["'`“])(?P<quoted>[^"'`“”\n]{{4,100}})["'`”]"""
    r"|(?P<bare>\d{4,20}|[A-Za-z\d]{1,20}(?:-[A-Za-z\d]{1,20}){2,9}|[a-z]{16,60})(?![\w-]))"
)
# A password that a command or an address takes with no name beside it.
_POSITIONAL = (
    r"(?<![\w:/])[\w.-]{1,60}:(?P<login>[^\s:/]{4,100})@[\w(]"
    r"|(?<!\S)(?:-p|-[pPaw] |--pass\w{0,6}[ =])[\"']?(?P<flag>[^\s\"'`]{6,100})"
)
# Text in other scripts, quotes and brackets end a word. So does a marker, by its brackets.
_WORD = r"[!#-&*+\--:=?-Z^_a-z~]{6,}"
_WORD_PARTS = r"=+(?=[^=])|:|[?&](?=\w+=)"

_PAIR = r"""([\w.-]{1,100})["']?[ \t]{0,20}(?:=>|[:=])[ \t]*(?![:=/])([^\s"'`][^\s,;]*)"""
_STRING = r"""(["'])((?:(?!\1).)*)\1(?!\s*[:=])"""
_ID_NAME = r"(?i:(?:id|sha|commit|rev|revision|version))$"
_SETTINGS = re.compile(
    r"(?i)prod(uction)?|dev(elopment)?|staging|test(ing)?|local(host)?|default|auto|always|never"
    r"|debug|info|warn(ing)?|error|trace|low|medium|high|required?|optional|string|https?|json"
)


def in_prose(text: str) -> Iterator[str]:
    """The words that look random, or that the text gives as the value of a secret."""
    if is_about_secrets := re.search(_SECRET_TOPIC, text.lower()):
        yield from _given_as_secrets(text)
    if "@" in text or " -" in text:
        for match in re.finditer(_POSITIONAL, text):
            word = (match["login"] or match["flag"]).rstrip(".,;")
            if shapes.looks_like_password(word) and not shapes.is_never_secret(word):
                yield word
    for sentence in re.split(r"(?<=[.!?]) (?=[A-Z])|\n", text) if is_about_secrets else [text]:
        near_secret = bool(is_about_secrets and re.search(_SECRET_TOPIC, sentence.lower()))
        for word in _words(sentence, with_plain_ones=near_secret):
            if _is_doubtful(word, sentence, near_secret):
                yield word


def in_withheld_quote(quote: str) -> Iterator[str]:
    """The values in a quote that git does not hold. Here even a plain word may be a secret."""
    secrets = [quote[start:end] for start, end in credentials.spans(quote)]
    secrets += [found.value for found in credentials.assignments(quote)]
    secrets += re.findall(rf"{_PASSWORD} +(\S+)", quote)
    yield from (value for value in secrets if not shapes.is_never_secret(value))
    yield from (unquote(value) for value in secrets if "%" in value and len(unquote(value)) >= 4)
    yield from in_prose(quote)
    for line in re.split(r"\n|\.\.\.|…", quote):
        line = re.sub(r"^\d+ ?(?:[:|] |[→\t])", "", line.strip("` \t\r")).strip()
        for value in _values(line):
            is_small_number = re.fullmatch(r"-?[\d.]{1,5}[a-zA-Z]{0,2}", value)
            if not (is_small_number or _SETTINGS.fullmatch(value) or shapes.is_never_secret(value)):
                yield value
                yield from filter(shapes.looks_like_password, re.findall(r"[^\W_]+", value))


def _values(line: str) -> Iterator[str]:
    """What a line of settings, code or data holds, apart from its names."""
    pairs = [(name, value) for name, value in re.findall(_PAIR, line) if "(" not in value]
    yield from (
        value for name, value in pairs if not (shapes.is_id(value) and re.search(_ID_NAME, name))
    )
    yield from (string for _, string in re.findall(_STRING, line))
    yield from (w for w in _words(line) if shapes.looks_like_password(w) and not shapes.is_id(w))
    if whole_value := re.fullmatch(r"(?:export )?[\w.-]+(?:=|: )([^\s\"'(][^(#]*)(?:#.*)?", line):
        yield from [whole_value[1].strip()] if " " in whole_value[1] else []
    for separator in ",:;|\t":
        fields = line.split(separator)
        if len(fields) > 2 and not re.search(r"[(){}=]", line):
            yield from (field.strip(' "') for field in fields)
    # A file may be nothing but a password, and prose may repeat a private sentence whole.
    if re.fullmatch(r"[^\s=:(){}]+", line) or (len(line.split()) > 3 and len(line) >= 20):
        yield line


def _given_as_secrets(text: str) -> Iterator[str]:
    for found in credentials.assignments(text):
        if shapes.looks_like_password(found.value) and " " not in found.value:
            if found.is_sure or not shapes.is_id(found.value) or len(found.value) > 12:
                yield found.value
        elif found.is_sure and not _is_name(found.value):
            # After `password: `, prose and documentation go on with ordinary words.
            is_setting = found.name.isupper() or text[found.span[0] - 1] == "="
            if found.is_quoted or is_setting or re.search(r"\d", found.value):
                yield found.value
    for match in re.finditer(_STATED, text):
        value = match["quoted"] or match["bare"]
        is_code = match["quote"] == "`" and not re.search(r" (?:is|was|to) ", match[0])
        if not (is_code or _is_name(value) or shapes.is_never_secret(value)):
            yield value


def _is_name(value: str) -> bool:
    """Whether a secret's "value" only says where the real one is, as `settings.DB_PASSWORD` does."""
    is_reference = re.fullmatch(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[A-Z]+(?:_[A-Z\d]+)+", value)
    names_a_secret = re.search(r"(?i)pass|pwd|secret|key|token", value) and not re.search(r"\d", value)
    return bool(is_reference or names_a_secret or _SETTINGS.fullmatch(value))


def _words(text: str, *, with_plain_ones: bool = False) -> Iterator[str]:
    for run in re.findall(_WORD, text):
        # Most words are lower-case after their first letter, and are passed over quickly.
        if run.isalpha() and run[1:].islower() and not (with_plain_ones and len(run) >= 12):
            continue
        if shapes.is_path(run.rstrip(".:?!")):
            continue
        parts = re.split(r"[/?&=#:@]", run) if "://" in run else re.split(_WORD_PARTS, run)
        yield from (part.strip(".?*") for part in parts if len(part) >= 6)


def _is_doubtful(word: str, sentence: str, near_secret: bool) -> bool:
    if shapes.is_id(word):
        # A key may have the shape of a UUID or of a whole commit id. The words before it tell.
        return near_secret and len(word) >= 32 and not _is_called_id(word, sentence)
    if near_secret:
        is_doubtful = shapes.looks_like_password(word.rstrip("!"))
    else:
        is_doubtful = shapes.looks_random(_without_ids(word))
    return is_doubtful and not shapes.is_never_secret(word)


def _is_called_id(word: str, sentence: str) -> bool:
    before = sentence[: sentence.find(word)][-30:].lower()
    names = r"(?<![a-z])(?:commits?|id|sha\d*|revision|hash|checksum|digest|in|since|at)\W+$"
    return re.search(names, before) is not None


def _without_ids(word: str) -> str:
    """A range of commits, or a name that ends in an id, is no more random than its other parts."""
    return re.sub(rf"{shapes.UUID}|(?<![^\W_])(?:[0-9a-f]{{40}}|[0-9a-f]{{64}})\b", "", word)


class WordFinder:
    """Finds many words in a text, in a time that does not grow with their number."""

    _HEAD = 4  # No doubtful word is shorter.

    def __init__(self, words: Collection[str]) -> None:
        self._words = set(words)
        self._sorted = sorted(words)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for word in words:
            self._lengths[word[: self._HEAD]].add(len(word))

    def find(self, text: str) -> Iterator[tuple[str, Span]]:
        """Each word with its place. A short or plain word does not count inside a longer one."""
        lengths, head = self._lengths, self._HEAD
        for start in (i for i in range(len(text)) if text[i : i + head] in lengths):
            for length in lengths[text[start : start + head]]:
                word, end = text[start : start + length], start + length
                if word in self._words and len(word) == length:
                    neighbours = text[start - 1 : start] + text[end : end + 1]
                    is_distinct = length >= 8 and not (word.isalpha() and length < 16)
                    if is_distinct or not re.search("[A-Za-z0-9]", neighbours):
                        yield word, (start, end)

    def find_cut(self, text: str) -> Iterator[tuple[str, Span]]:
        """The words of which only the start is left, where the text was cut short."""
        for cut in re.finditer(r"…|\.\.\.", text):
            for start in range(max(cut.start() - 200, 0), cut.start() - self._HEAD + 1):
                rest = text[start : cut.start()]
                if rest[: self._HEAD] in self._lengths and not text[start - 1 : start].isalpha():
                    word = self._sorted[bisect_left(self._sorted, rest) % len(self._sorted)]
                    if word.startswith(rest):
                        yield word, (start, cut.start())
