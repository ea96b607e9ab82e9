"""Find credentials in text, by patterns alone: nothing is ever sent anywhere to be verified."""

import re
import string
from collections.abc import Iterator
from functools import cache

from scout_lifecycle.redaction import literals
from scout_lifecycle.redaction.literals import Span

# Each token that the patterns know has a run of 20 such characters. A run of lower-case words, as
# in a path or a name, is no token.
_RUN = re.compile(r"(?![a-z_/-]+(?![\w+/=-]))[\w+/=-]{20,}|[a-z]{24}", re.ASCII)
_TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "_-+/=").encode()
_AS_RUNS = bytes(ord("x" if byte in _TOKEN_CHARACTERS else " ") for byte in range(256))

# Tokens that detect-secrets does not know.
_MORE_TOKENS = (
    r"(?:github_pat_|sk-(?:ant|proj|or)-|[sr]k_test_|whsec_|AIza|GOCSPX-|shp(?:at|ss)_)[\w-]{24,}",
    r"(?:hf_|npm_|gsk_|xai-|sk-)[A-Za-z0-9]{32,}",
)
_HEADER = r"(?:Bearer|Basic|Token) +([\w.~+/-]{16,}=*)"
_LOGIN = r"""(?:://[^\s:/@]*|(?:-u|--user) +["']?[^\s:]+):([^\s/@"']+)(?=@|["']?(?: +[-h]|$))"""
_KEY_BODY = r"[- ]*(?:\s|\\[nr])*((?:[\w+/=:,-]|\s|\\[nr])*?[\w+/]{20}.*?)(?=-+ ?END|\Z)"
_EXAMPLE_PASSWORDS = ("pass", "passwd", "password", "pw", "pwd", "secret")

# These take any long word after a common prefix, so what they find must also look random.
_LOOSE = ("Header", "Artifactory Credentials", "IBM Cloud IAM Key")
# The first is no secret, and `_LOGIN` finds more than the second.
_UNUSED = ("Public IP (ipv4)", "Basic Auth Credentials")


def spans(text: str) -> Iterator[Span]:
    """Where the credentials are. Most text is passed over without loading the library."""
    lower = text.lower()
    has_secret_name = any(word in lower for word in ("key", "pw", "pass", "token", "secret"))
    if has_secret_name:
        yield from literals.spans(text)
    if ":" in text and ("@" in text or "curl" in text):
        yield from _logins(text)
    if "xox" in text or (b"x" * 20 in text.encode().translate(_AS_RUNS) and _RUN.search(text)):
        yield from _tokens(text, has_secret_name)


def _logins(text: str) -> Iterator[Span]:
    for match in re.finditer(_LOGIN, text):
        is_port = match[0].startswith("://") and not text.startswith("@", match.end())
        if not (is_port or literals.is_placeholder(match[1]) or match[1] in _EXAMPLE_PASSWORDS):
            yield match.span(1)


def _tokens(text: str, has_secret_name: bool) -> Iterator[Span]:
    for kind, pattern in _patterns():
        # Those that start with a look-behind are the slow ones, and all need such a name.
        if not has_secret_name and pattern.pattern.startswith("(?:(?<="):
            continue
        for match in pattern.finditer(text):
            # A group that starts later is the secret itself. Any other is part of its prefix.
            group = 1 if pattern.groups and match.start(1) > match.start() else 0
            secret = match[group].strip(' =:"')
            start = text.index(secret, match.start(group))
            if text[start - 1 : start].isalnum() and kind != "Private Key":
                continue  # the middle of a hash
            if kind in _LOOSE and not literals.looks_random(secret):
                continue
            # Several patterns stop before the token does.
            rest = re.compile(r"(?:[\w+/=-]|\.(?=\w))*" if group == 0 else r"[\w=-]*")
            whole = rest.match(text, start + len(secret))
            assert whole
            yield start, whole.end()


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    patterns = [("Token", re.compile(pattern)) for pattern in _MORE_TOKENS]
    patterns.append(("Header", re.compile(_HEADER)))
    for kind, detector in detectors.items():
        for pattern in getattr(detector, "denylist", ()):
            if kind == "Private Key":  # the library finds the header, and the key follows it
                patterns.append((kind, re.compile(pattern.pattern + _KEY_BODY, re.DOTALL)))
            elif kind not in _UNUSED:
                patterns.append((kind, pattern))
    return patterns
