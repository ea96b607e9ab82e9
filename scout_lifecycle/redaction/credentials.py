"""Recognise credentials by patterns alone. Nothing is ever sent anywhere to be verified.

These are withheld even if git has them, and `scout ci` fails on them, so a match must be certain.
Every repeat in a pattern is bounded or cannot be entered twice, which keeps the time linear.
"""

import re
import string
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from scout_lifecycle.redaction.escapes import readings_of

Span = tuple[int, int]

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
_HINT_OF_ASSIGNMENT = (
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

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_CONSTANTS = r"(?i:true|false|yes|no|on|off|null|none|nil|undefined|(?:en|dis)abled)"
_VERSION = r"[v^~]?\d+(?:\.[\dx*]+)+(?:[-+.~]?[a-z]+\d*)*"
_TIME = r"\d{4}-\d\d-\d\d(?:[T ]\d\d[\d:.+Z-]*)?"
_PATH = (
    r"(?:~|\.\.?|[A-Za-z]:)?[/\\][a-z._][a-z\d._-]*(?:[/\\][\w.@-]*)+"
    r"|[\w.@~*/\\:-]*[\w*]\.[a-z][a-z\d]{0,4}(?::\d+)*"
)
_PLACEHOLDER = (
    r"\$[{(]|\{\{|#\{|^[{<\[].*[}>\]]$|^%(?:[(\w]\w*[%)]s?|s)$|^\$(?:[A-Z_\d]+|[a-z_]+)$"
    r"|^[*xX.…_-]+$|^(?i:your)[_ -]|\[(?:withheld|…)\\?\]"
)
# Names with a number in them that are common wherever passwords are discussed.
_TECHNICAL = (
    r"(?i)(?:base|sha|aes|rsa|md|utf|u?int|float|crc|pkcs|rfc|cve|tls|ssl|oauth|http|html|pbkdf"
    r"|argon|crypt|blake|chacha|poly|curve|secp|python|win|ipv|sqlite|krb|lib)[#-]?\d+"
    r"|(?<![a-z])(?:ed|[ehr]s|[vx])\d+|0x[0-9a-f]{1,16}\b"
)
_MAIL_ADDRESS = r"[\w.+-]{1,64}@[\w-]{1,64}(?:\.[A-Za-z]{2,20}){1,5}"
_LETTERS_BY_FREQUENCY = "etaoinsrlcdhupmfgbywvkxjqz"
SHORTEST_RANDOM_RUN = 8
_RUN = rf"[A-Za-z0-9]{{{SHORTEST_RANDOM_RUN},}}"
_CHUNK = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"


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
    if "://" in text or "curl" in text:
        yield from _logins(text)
    if "PRIVATE KEY" in text or "PuTTY" in text:
        yield from _private_keys(text)
    if "Bearer" in text or "Basic" in text or "Token" in text:
        for header in re.finditer(_AUTH_HEADER, text):
            if looks_random(header[1]):
                yield header.span(1)
    yield from _tokens(text)


def spans_in_markdown(source: str) -> list[Span]:
    found: set[Span] = set()
    for reading in readings_of(source):
        found.update(reading.in_source(*span) for span in spans(reading.text))
    return sorted(found)


def assignments(text: str) -> Iterator[Assignment]:
    """The values that the text gives to the name of a secret."""
    if not re.search(_HINT_OF_ASSIGNMENT, text.lower()):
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
    if not assignment.is_sure:
        return assignment.name.lower() in ("token", "pass") and looks_random(value)
    if looks_random(value):
        return True
    # With a separator, or a word such as `secret` in it, it is more likely the name of a secret.
    if re.search(r"(?i)[_./:-]|pass|secret|key", value) and not re.search(r"[!@#$%^]", value):
        return False
    is_phrase = len(value) >= 16 and value.islower()
    is_number = len(value) >= 6 and value.isdigit()
    return looks_like_password(value) or (assignment.is_quoted and (is_phrase or is_number))


def _logins(text: str) -> Iterator[Span]:
    for match in re.finditer(_LOGIN, text):
        group = "in_url" if match["in_url"] else "in_curl"
        is_example = match[group] in _EXAMPLE_PASSWORDS or re.search(_PLACEHOLDER, match[group])
        if not is_example and (match["in_url"] or "curl" in text):
            yield match.span(group)


def _private_keys(text: str) -> Iterator[Span]:
    """The text after a header, if it has a key in it. Code that looks for the header has none."""
    for key in re.finditer(f"(?:{_KEY_HEADER}){_KEY_TEXT}", text):
        if runs := list(re.finditer(r"[A-Za-z\d+/=]{20,}", key[1])):
            last_line = re.compile(r"(?:(?:\r?\n|\\n)[\w+/=]+)?").match(key[1], runs[-1].end())
            assert last_line
            yield key.start(1), key.start(1) + last_line.end()


def _tokens(text: str) -> Iterator[Span]:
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
    known = (pattern for name in _DETECTORS for pattern in getattr(detectors[name], "denylist", ()))
    return [*map(re.compile, _MORE_TOKENS), *known]


# What one word looks like


def is_never_secret(word: str) -> bool:
    """Whether this is a boolean, a version, a date, a path or a stand-in such as `${TOKEN}`."""
    return bool(
        len(word) < 4
        or re.search(_PLACEHOLDER, word)
        or re.fullmatch(f"{_CONSTANTS}|{_TIME}", word)
        or (len(word) < 30 and re.fullmatch(_VERSION, word))
        or (re.search(r"[/\\]", word) and is_path(word))  # `tiger.lily` may be a password.
    )


def is_path(word: str) -> bool:
    is_address = "://" in word or ("@" in word and "/" not in word)
    return len(word) <= 500 and not is_address and re.fullmatch(_PATH, word) is not None


def is_id(word: str) -> bool:
    """Whether this is a UUID, a commit id, or the id of a scout."""
    commit = r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64}"
    return re.fullmatch(rf"{UUID}|g?(?:{commit})|scout-[\w.-]+", word) is not None


def looks_random(word: str) -> bool:
    """Whether a program made up some part of the word, unlike `oauth2Client` or `X509v3`."""
    return any(map(_is_random_run, re.findall(_RUN, word)))


def looks_like_password(word: str) -> bool:
    """Whether it could be a password: noise, or a word with a number or a sign in it."""
    if len(word) < 6 or not re.search("[A-Za-z]", word):
        return False
    if looks_random(word) or _is_code_in_groups(word):
        return True
    if re.fullmatch(_MAIL_ADDRESS, word):
        return False
    if word.isalpha():
        return len(word) >= 12 and word.isascii() and _wordlike_share(word) < 0.5
    word = re.sub(_TECHNICAL, "", word)
    has_sign = re.search(r"[^\W_][!@#$%^&*]+[^\W_]|[^\W_][#$%]|\d[A-Za-z]{0,20}!", word)
    if has_sign or re.fullmatch(r"[A-Z][a-z]{3,}[-_.]\d{2,}", word):
        return True
    return _mixes_letters_and_numbers(word)


def _mixes_letters_and_numbers(word: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9]+", word)
    least_numbers = 1 if len(runs) == 1 else 2  # `diffie-hellman-group16` is a name.
    for run in runs:
        numbers = re.findall(r"\d+", run)
        if len(run) >= 6 and not run.isdigit() and len(numbers) >= least_numbers:
            return True
    return False


def _is_code_in_groups(word: str) -> bool:
    """Licence keys and recovery codes are written as `7W5PK-4CGWT-RZIWD`."""
    groups = word.split("-")
    is_even = len(groups) > 1 and len(groups[0]) >= 4 and len(set(map(len, groups))) == 1
    mixed = [group for group in groups if not (group.isalpha() or group.isdigit())]
    is_noise = any(not re.fullmatch(_TECHNICAL, group) for group in mixed)
    return is_even and is_noise and "".join(groups).isalnum()


@lru_cache(maxsize=50_000)
def _is_random_run(run: str) -> bool:
    if run.isdigit():
        return False
    if re.fullmatch(r"(?:0x)?(?:[0-9a-f]+|[0-9A-F]+)", run):
        return len(run) > (18 if run.startswith("0x") else 12) and not run.isalpha()
    chunks = len(re.findall(_CHUNK, run))
    if chunks < 5:
        return len(run) >= 20 and _wordlike_share(run) < 0.3
    if len(run) < 16:
        return _wordlike_share(run) < 0.5 and len(run) / chunks < 2.3
    return _wordlike_share(run) < 0.6


def _wordlike_share(run: str) -> float:
    """How much of a run of letters and digits is in words that one could say."""
    return sum(len(c) for c in re.findall(_CHUNK, run) if _is_wordlike(c.lower())) / len(run)


def _is_wordlike(letters: str) -> bool:
    if len(letters) < 3 or not (letters.isalpha() and letters.isascii()):
        return False
    if len(letters) >= 12:  # Words that are run together still use the common letters most.
        rarity = sum(map(_LETTERS_BY_FREQUENCY.index, letters)) / len(letters)
        return rarity < (9.8 if len(letters) >= 16 else 11.5)
    vowels = sum(map(letters.count, "aeiouy"))
    return vowels * 8 >= len(letters) and not re.search(r"[^aeiouy]{6}|q[^ul]|j[^aeiosuw]", letters)
