"""Find credentials in text, by patterns alone: nothing is ever sent anywhere to be verified."""

import re
import string
from collections.abc import Iterator
from functools import cache

Span = tuple[int, int]

# Each token that the patterns know has a run of 20 such characters. A run of lower-case words, as
# in a path or a name, is no token.
_RUN = re.compile(r"(?![a-z_/-]+(?![\w+/=-]))[\w+/=-]{20,}|[a-z]{24}", re.ASCII)
_TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "_-+/=").encode()
_AS_RUNS = bytes(ord("x" if byte in _TOKEN_CHARACTERS else " ") for byte in range(256))

# Tokens that are newer than the library's patterns.
_NEWER = (
    r"(?:github_pat_|sk-ant-|sk-proj-|[sr]k_test_|whsec_|AIza)[\w-]{24,}",
    r"(?:hf|npm|gsk)_[A-Za-z0-9]{34,}",
    r"Bearer +((?=[\w.~+/-]*\d)[\w.~+/-]{20,})",
)
_SECRET_NAME = r"(?i:pass(?:word|wd)?|secret|(?:api|access|secret|private)[_-]?key|token)"
# A literal given to such a name, in quotes or as in an env file.
_ASSIGNED = (
    rf"""{_SECRET_NAME}(?:["']?\s*(?:=>|:=|[:=])\s*["']([^\s"']+)["']|(?<=[A-Z])=([^\s"']+))"""
)
_KEY_BODY = r"[- ]*(?:\s|\\[nr])*((?:[\w+/=:,-]|\s|\\[nr])*?[\w+/]{20}.*?)(?=-+ ?END|\Z)"
_PLACEHOLDER = r"[{<(]|^[$%*]|^(?i:pass(word)?|secret|pwd?|x+)$"

# These take any long word after a common prefix, so what they find must also look random.
_LOOSE = ("Artifactory Credentials", "IBM Cloud IAM Key")
_NOT_SECRET = "Public IP (ipv4)"


def spans(text: str) -> Iterator[Span]:
    """Where the credentials are. Most text is passed over without loading the library."""
    if ("=" in text or ":" in text) and _has_secret_name(text):
        for match in re.finditer(_ASSIGNED, text):
            if looks_random(match[match.lastindex or 0]):
                yield match.span(match.lastindex or 0)
    has_run = b"x" * 20 in text.encode().translate(_AS_RUNS) and _RUN.search(text)
    if has_run or "xox" in text or ("://" in text and "@" in text):
        yield from _tokens(text)


def looks_random(value: str) -> bool:
    """Whether a value is unlike a word, a name, a number or a placeholder."""
    return (
        len(value) >= 8
        and not re.search(_PLACEHOLDER, value)
        and bool(re.search(r"[\d!@#%^&*]", value) and re.search("[A-Za-z]", value))
    )


def _has_secret_name(text: str) -> bool:
    return any(map(text.lower().__contains__, ("key", "pw", "pass", "token", "secret")))


def _tokens(text: str) -> Iterator[Span]:
    has_secret_name = _has_secret_name(text)
    for kind, pattern, needs_secret_name in _patterns():
        if needs_secret_name and not has_secret_name:
            continue
        for match in pattern.finditer(text):
            # A group that starts later is the secret itself. Any other is part of its prefix.
            group = 1 if pattern.groups and match.start(1) > match.start() else 0
            secret = match[group].strip(' =:"')
            start = text.index(secret, match.start(group))
            if text[start - 1 : start].isalnum() and kind != "Private Key":
                continue  # the middle of a hash
            if re.search(_PLACEHOLDER, secret) or (kind in _LOOSE and not looks_random(secret)):
                continue
            # Several patterns stop before the token does.
            rest = re.match(
                r"(?:[\w+/=-]|\.(?=\w))*" if group == 0 else r"[\w-]*", text[start + len(secret) :]
            )
            yield start, start + len(secret) + (rest.end() if rest else 0)


@cache
def _patterns() -> list[tuple[str, re.Pattern[str], bool]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    patterns = [("Newer", re.compile(pattern)) for pattern in _NEWER]
    for kind, detector in detectors.items():
        for pattern in getattr(detector, "denylist", ()):
            if kind == "Private Key":  # the library finds the header, and the key follows it
                patterns.append((kind, re.compile(pattern.pattern + _KEY_BODY, re.DOTALL)))
            elif kind != _NOT_SECRET:
                patterns.append((kind, pattern))
    # Those that start with a look-behind are the slow ones, and all need such a name.
    return [(kind, pattern, pattern.pattern.startswith("(?:(?<=")) for kind, pattern in patterns]
