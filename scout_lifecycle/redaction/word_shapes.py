"""What one word looks like: a placeholder, a path, an id, a password or noise."""

import re
from functools import lru_cache

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_CONSTANTS = r"(?i:true|false|yes|no|on|off|null|none|nil|undefined|(?:en|dis)abled)"
_VERSION = r"[v^~]?\d+(?:\.[\dx*]+)+(?:[-+.~]?[a-z]+\d*)*"
_TIME = r"\d{4}-\d\d-\d\d(?:[T ]\d\d[\d:.+Z-]*)?"
_PATH = (
    r"(?:~|\.\.?|[A-Za-z]:)?[/\\][a-z._][a-z\d._-]*(?:[/\\][\w.@-]*)+"
    r"|[\w.@~*/\\:-]*[\w*]\.[a-z][a-z\d]{0,4}(?::\d+)*"
)
PLACEHOLDER = (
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


def is_never_secret(word: str) -> bool:
    """Whether this is a boolean, a version, a date, a path or a stand-in such as `${TOKEN}`."""
    return bool(
        len(word) < 4
        or re.search(PLACEHOLDER, word)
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
    is_dated_word = re.fullmatch(r"[A-Z][a-z]{3,}[-_.]\d{2,}", word)
    return any((has_sign, is_dated_word, _mixes_letters_and_numbers(word)))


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
