"""Find secrets that have no shape of their own, by the name that they are given to."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_KEYS = "api|access|secret|private|encryption|signing|license|master"
_SURE = rf"pass(?:word|wd|phrase)|pwd|secret|(?:{_KEYS})[_-]?key(?:_base)?"
_UNSURE = "pass|token"  # compilers have these too
# A name ends in one of those words: `dbPassword` does, and `bypass` and `password_file` do not.
SECRET_NAME = rf"(?:(?<![A-Za-z])|(?=[A-Z]))(?:(?P<sure>(?i:{_SURE}))|(?i:{_UNSURE}))(?![\w])"

_QUOTED = r"""[bru]?(?P<quote>["'`])(?P<value>[^\s"'`]+)(?P=quote)"""
_BARE = r"""(?P<value>[^\s"'`,;&<>(){}\[\]]+)(?![^\s"'`,;&<)}\]])"""
_FORMS = (
    rf"""["']?\]?\s*(?::\s*\w+\s*=|=>|:=|===?|[:=])\s*{_QUOTED}""",  # code, JSON, YAML
    rf"""["'],\s*{_QUOTED}""",  # getenv("NAME", "default")
    rf"(?:\s*[:=]\s*|>|(?<=[A-Z]) +){_BARE}",  # env files, YAML, URLs, flags, XML, Dockerfiles
)
_PLACEHOLDER = r"\$[{(]|\{\{|^[{<%]|^\$[A-Z_\d]+$|^\$[a-z_]+$|^[*xX.]+$|^\d{4}-\d\d-\d\d|://|\\"


def spans(text: str) -> Iterator[Span]:
    for name in re.finditer(SECRET_NAME, text):
        for form in _FORMS:
            if literal := re.compile(form).match(text, name.end()):
                value = literal["value"].rstrip(".")
                is_quoted = "quote" in literal.groupdict()
                if looks_random(value) or (name["sure"] and _may_be_a_password(value, is_quoted)):
                    yield literal.start("value"), literal.start("value") + len(value)
                break


def looks_random(value: str) -> bool:
    """Whether a value is unlike any name, such as `users.password_v2` or `oauth2Client`."""
    if len(value) < 8 or is_placeholder(value) or not re.search("[A-Za-z]", value):
        return False
    words = re.split(r"[\W_]+", value)
    has_odd_signs = re.search(r"[!@#$%^]", value) and re.search(r"\d", value)
    return bool(has_odd_signs) or any(len(re.findall(r"\d+", word)) > 1 for word in words)


def is_placeholder(value: str) -> bool:
    return re.search(_PLACEHOLDER, value) is not None


def _may_be_a_password(value: str, is_quoted: bool) -> bool:
    """People choose one word with a digit or a sign, or a long phrase. Bare words are code."""
    if len(value) < 6 or is_placeholder(value) or re.search(r"(?i)[_./:-]|pass|secret|key", value):
        return False
    if not re.search("[A-Za-z]", value):
        return is_quoted and value.isdigit()
    is_phrase = is_quoted and len(value) >= 16 and value.islower()
    return (
        is_phrase or re.search(r"\d|[!@#$%^]" if is_quoted else r"[a-z]{4}\d+$", value) is not None
    )
