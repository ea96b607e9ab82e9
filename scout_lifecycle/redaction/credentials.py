"""Recognise credentials by patterns alone. Nothing is ever sent anywhere to be verified.

These are withheld even if git has them, and `scout ci` fails on them, so a match must be certain.
Every repeat in a pattern is bounded or cannot be entered twice, which keeps the time linear.
"""

import re
import string
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from scout_lifecycle.redaction.spans import Span
from scout_lifecycle.redaction.word_shapes import (
    PLACEHOLDER,
    is_id,
    is_never_secret,
    looks_like_password,
    looks_random,
)

# Tokens that detect-secrets does not know.
_MORE_TOKENS = (
    r"(?:github_pat_|sk-(?:ant|proj|or)-|[sr]k_test_|whsec_|AIza|GOCSPX-|shp(?:at|ss)_)[\w-]{24}",
    r"(?:hf_|npm_|gsk_|xai-|sk-)[A-Za-z0-9]{32}",
)
# The library's detectors that know a token by its own shape, whatever stands around it.
_DETECTORS = (
    "AWS Access Key",
    "Azure Storage Account access key",
    "Discord Bot Token",
    "GitHub Token",
    "GitLab Token",
    "JSON Web Token",
    "Mailchimp Access Key",
    "OpenAI Token",
    "PyPI Token",
    "SendGrid API Key",
    "Slack Token",
    "Square OAuth Secret",
    "Stripe Access Key",
    "Telegram Bot Token",
    "Twilio API Key",
)
# Loading the library is slow, so it sees only text that has a part which one of the tokens has.
_PART_OF_A_TOKEN = (
    r"(?<![A-Za-z0-9])(?:A3T|A[BCKS][IC]A|AIza|GOCSPX|GR1348941|SG\.|eyJ|gh._|gl[a-z]{2,5}-"
    r"|github_pat_|gsk_|hf_|npm_|pypi-|shp.._|sq0csp|whsec_|xai-|[sr]k[-_]|(?i:xox.-)"
    r"|(?:AC|SK)[a-z0-9]{32})"
    r"|AccountKey=|(?i:hooks\.slack\.com)|-us\d|\d{8}:|\.[\w-]{6}\.[\w-]{27}"
)
_LONGEST_TOKEN_START = 300
_TOKEN_CHARACTERS = f"{string.ascii_letters}{string.digits}_+/=.:-".encode()
_TOKEN_CHARACTERS_AS_X = bytes.maketrans(_TOKEN_CHARACTERS, b"x" * len(_TOKEN_CHARACTERS))

_AUTH_HEADER = r"(?:Bearer|Basic|Token) {1,4}([\w.~+/-]{16,}=*)"
_LOGIN = (
    r"""://[^\s:/@]{0,100}:(?P<in_url>[^\s/"']{1,200})@"""
    r"""|(?<!\S)(?:-u|--user) {1,4}["']?[^\s:]{1,100}:(?P<in_curl>[^\s"'`]{1,200})"""
)
_EXAMPLE_PASSWORDS = ("pass", "passwd", "password", "pw", "pwd", "secret")
_KEY_HEADER = r"BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?|PuTTY-User-Key-File-\d"
_KEY_TEXT = r"(?:[-\s]|\\[nr])*((?:(?!-+ ?END)(?:[\w+/=:,\s]|-(?!-)|\\[nr]))*)"
_KEY_LINE = r"[A-Za-z\d+/=]{20,}(?:(?:\r?\n|\\n)[\w+/=]+)*"  # The last one may be short.

_KEYS = "api|access|secret|private|encryption|signing|licen[cs]e|master|account|auth|app"
_SURE = rf"pass(?:word|wd|phrase)|pwd|secret|(?:{_KEYS})[_-]?key(?:_base)?"
_UNSURE = "pass|pw|token|key|salt|pepper|pin|auth|credentials?"  # Other things have these names.
# A name ends in one of those words: `dbPassword` and `DB_PASSWORD_PROD` do, and `bypass` and
# `password_file` do not.
_SECRET_NAME = (
    rf"(?:(?P<sure>(?i:{_SURE}))|(?<![A-Za-z])(?i:{_UNSURE})|(?<=[a-z])(?=[A-Z])(?i:{_UNSURE}))"
    r"(?i:[_.-]?(?:prod(?:uction)?|live|stag(?:e|ing)|dev|test|old|new|v?\d))?(?!\w)"
)
# A much quicker pattern, which most text fails.
_HINT_OF_ASSIGNMENT = re.compile(
    r"(?:key|pass|pw|token|secret|salt|pepper|pin|auth|credential)[\w.-]{0,24}"
    r"""(?:["'\]>(]|\s{0,40}[:=!|?]| +[a-z]{0,40}\d)"""
)
_QUOTED = r"""[bru]?(?P<quote>["'`])(?P<value>(?:(?!(?P=quote)).){1,300})(?P=quote)"""
_BARE = r"""(?P<value>[^\s"'`,;&<>(){}\[\]]{1,500})(?![^\s"'`,;&<)}\]])"""
_ASSIGNMENTS = (
    # Code, JSON and YAML.
    rf"""["']?\]?\s{{0,40}}(?::\s*\w+\s*=|=>|:=|[=!]==?|[:=]|\|\||\?\?)\s*{_QUOTED}""",
    # `getenv("NAME", "default")`, an attribute in XML, and `setPassword("x")`.
    rf"""(?:["'],\s*|["'] value=|\(){_QUOTED}""",
    # Env files, YAML, URLs, flags and XML.
    rf"(?:[ \t]{{0,40}}[:=][ \t]*|>){_BARE}",
    # Dockerfiles. A plain word after a space is the rest of a sentence.
    rf"(?<=[A-Z]{{2}}) +(?=[A-Za-z]{{0,40}}\d){_BARE}",
)


class Assignment(NamedTuple):
    """A value that is given to a name such as `DB_PASSWORD` or `token`."""

    span: Span
    value: str
    name: str  # only the word that makes it a secret's name
    is_sure: bool  # A `password` is a secret. A `token` or a `key` may be something else.
    is_quoted: bool


def spans(text: str) -> Iterator[Span]:
    """Where the credentials are. Most text is passed over without loading the library."""
    for assignment in assignments(text):
        if _is_credential(assignment):
            yield assignment.span
    yield from _logins(text)
    yield from _private_keys(text)
    yield from _headers(text)
    yield from _tokens(text)


def assignments(text: str) -> Iterator[Assignment]:
    """The values that the text gives to the name of a secret."""
    if not _HINT_OF_ASSIGNMENT.search(text.lower()):
        return
    end = 0
    for name in re.finditer(_SECRET_NAME, text):
        if name.start() < end:  # This name is part of the previous value.
            continue
        literal = _literal_after(text, name.end())
        if literal is None:
            continue
        is_quoted = "quote" in literal.groupdict()
        value = literal["value"] if is_quoted else literal["value"].rstrip(".")
        if is_never_secret(value):
            continue
        start = literal.start("value")
        yield Assignment((start, start + len(value)), value, name[0], bool(name["sure"]), is_quoted)
        # A string may have more assignments in it.
        end = start if is_quoted else start + len(value)


def _literal_after(text: str, position: int) -> re.Match[str] | None:
    for form in _ASSIGNMENTS:
        if literal := re.compile(form).match(text, position):
            return literal
    return None


def _is_credential(assignment: Assignment) -> bool:
    """Whether an assigned value is certainly a secret, and not its name or a description."""
    value = assignment.value
    if " " in value or "://" in value:
        return False
    if looks_random(value):
        return assignment.is_sure or assignment.name.lower() in ("token", "pass")
    if not assignment.is_sure:
        return False
    # With a separator, or a word such as `secret` in it, it is more likely the name of a secret.
    if re.search(r"(?i)[_./:-]|pass|secret|key", value) and not re.search(r"[!@#$%^]", value):
        return False
    return looks_like_password(value) or (assignment.is_quoted and _is_phrase_or_number(value))


def _is_phrase_or_number(value: str) -> bool:
    return (len(value) >= 16 and value.islower()) or (len(value) >= 6 and value.isdigit())


def _logins(text: str) -> Iterator[Span]:
    if "://" not in text and "curl" not in text:
        return
    for match in re.finditer(_LOGIN, text):
        group = "in_url" if match["in_url"] else "in_curl"
        is_example = match[group] in _EXAMPLE_PASSWORDS or re.search(PLACEHOLDER, match[group])
        if not is_example and (match["in_url"] or "curl" in text):
            yield match.span(group)


def _private_keys(text: str) -> Iterator[Span]:
    """The text after a header, if it has a key in it. Code that looks for the header has none."""
    if "PRIVATE KEY" not in text and "PuTTY" not in text:
        return
    for key in re.finditer(f"(?:{_KEY_HEADER}){_KEY_TEXT}", text):
        if lines := list(re.finditer(_KEY_LINE, key[1])):
            yield key.start(1), key.start(1) + lines[-1].end()


def _headers(text: str) -> Iterator[Span]:
    if "Bearer" in text or "Basic" in text or "Token" in text:
        for header in re.finditer(_AUTH_HEADER, text):
            if looks_random(header[1]):
                yield header.span(1)


def _tokens(text: str) -> Iterator[Span]:
    # This is a much quicker way to see that the text has no such run.
    if b"x" * 20 not in text.encode(errors="replace").translate(_TOKEN_CHARACTERS_AS_X):
        return
    for run in re.finditer(r"[\w+/=.:-]{20,}", text, re.ASCII):
        if is_id(run[0]) or not re.search(_PART_OF_A_TOKEN, run[0]):
            continue
        start = min(_token_starts(run[0]), default=None)
        if start is not None:
            # Some patterns stop before the token does, so the rest of the run goes with it.
            yield run.start() + start, run.start() + len(run[0].rstrip(".:"))


def _token_starts(run: str) -> Iterator[int]:
    # Several of the library's patterns are quadratic, so they see a long run in windows.
    for window in range(0, len(run), _LONGEST_TOKEN_START):
        for pattern in _token_patterns():
            for token in pattern.finditer(run, window, window + 2 * _LONGEST_TOKEN_START):
                is_inside_a_hash = token.start() > 0 and run[token.start() - 1].isalnum()
                if not is_inside_a_hash:
                    yield token.start()


@cache
def _token_patterns() -> list[re.Pattern[str]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    patterns = [re.compile(token) for token in _MORE_TOKENS]
    for name in _DETECTORS:
        patterns += getattr(detectors[name], "denylist", ())
    return patterns
