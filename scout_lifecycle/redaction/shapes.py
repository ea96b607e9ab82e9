"""Tell a secret from an ordinary word by its shape alone."""

import re

Span = tuple[int, int]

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
    r"|^[*xX.…_-]+$|^(?i:your|my)[_ -]|\[withheld\]|\[…\]"
)
# Names that end in a number, and are common wherever passwords are discussed.
_TECHNICAL = (
    r"(?i)(?:[a-z]{0,3}|base|[a-z]*(?:sha|aes|rsa|md|utf|int|float|crc|pkcs|rfc|tls|ssl|oauth|http"
    r"|kdf|argon|blake|chacha|poly|curve|secp|python|win|ipv|sqlite|krb|crypt))\d+[a-z]{0,2}\d?"
)
_CHUNK = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"


def is_never_secret(word: str) -> bool:
    """Whether this is a boolean, a version, a date, a path or a stand-in such as `${TOKEN}`."""
    return bool(
        len(word) < 4
        or is_placeholder(word)
        or re.fullmatch(f"{_CONSTANTS}|{_TIME}", word)
        or (len(word) < 30 and re.fullmatch(_VERSION, word))
        or is_path(word)
    )


def is_placeholder(word: str) -> bool:
    return re.search(_PLACEHOLDER, word) is not None


def is_path(word: str) -> bool:
    is_address = "://" in word or ("@" in word and "/" not in word)
    return len(word) <= 500 and not is_address and re.fullmatch(_PATH, word) is not None


def is_id(word: str) -> bool:
    """Whether this is a UUID, a commit id, or the id of a scout."""
    commit = r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64}"
    return re.fullmatch(rf"{UUID}|g?(?:{commit})|scout-[\w.-]+", word) is not None


def looks_random(word: str) -> bool:
    """Whether a program made up some part of the word, unlike `oauth2Client` or `X509v3`."""
    return any(map(_is_random_run, re.findall(r"[A-Za-z\d]{8,}", word, re.ASCII)))


def looks_like_password(word: str) -> bool:
    """Whether a person might have chosen it: a word with a number or a sign in it, or noise."""
    if len(word) < 6 or not re.search("[A-Za-z]", word):
        return False
    if looks_random(word) or re.search(r"[^\W_][!@#$%^&*?+]+[^\W_]|\d[!#$%*]|[a-z][#$%]", word):
        return True
    runs = re.findall(r"[^\W_]+", word)
    if len(runs) == 2 and re.fullmatch(r"[A-Z][a-z]{3,}[-_.]\d{2,}", word):
        return True
    return any(
        len(run) >= 6
        and not (run.isalpha() or run.isdigit() or re.fullmatch(_TECHNICAL, run))
        and (len(runs) == 1 or len(re.findall(r"\d", run)) > 1)
        for run in runs
    ) or (len(word) >= 12 and word.isalpha() and word.isascii() and _wordlike_share(word) < 0.5)


def _is_random_run(run: str) -> bool:
    if run.isdigit():
        return False
    if re.fullmatch(r"(?:0x)?(?:[0-9a-f]+|[0-9A-F]+)", run):
        return len(run) > (18 if run.startswith("0x") else 12) and not run.isalpha()
    chunks = re.findall(_CHUNK, run)
    if len(chunks) < 5:
        return len(run) >= 20 and not run.isalpha() and _wordlike_share(run) < 0.3
    return _wordlike_share(run) < (0.5 if len(run) < 16 else 0.6) and (
        len(run) >= 16 or len(run) / len(chunks) < 2.3
    )


def _wordlike_share(run: str) -> float:
    """How much of a run of letters and digits is in words that one could say."""
    chunks = re.findall(_CHUNK, run)
    words = (c for c in chunks if 3 <= len(c) <= 30 and _can_be_said(c))
    return sum(map(len, words)) / len(run)


def _can_be_said(chunk: str) -> bool:
    lower = chunk.lower()
    vowels = sum(map(lower.count, "aeiouy"))
    return vowels * 6 >= len(lower) and not re.search(r"[^aeiouy]{5}|q[^ul]|j[^aeiosu]", lower)
