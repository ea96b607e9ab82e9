"""Find the tokens of a trace in a file, however their lines are wrapped now."""

from binascii import crc32
from collections.abc import Iterator
from typing import NamedTuple

from scout_lifecycle.evidence.lines import IN_COMMENT, HashedLines
from scout_lifecycle.evidence.traces import Trace

# Where the traced tokens stand: each first position with the last one. That is None if more code
# follows on the last line.
Spans = dict[int, int | None]

_CLOSERS = (b")", b"]", b"}")
_BEFORE_A_VALUE = (b"=", b">", b"return", b"import", b"assert", b"if", b"elif", b"while", b"in")


class _Token(NamedTuple):
    text: bytes
    position: int


def exact_spans(lines: HashedLines, trace: Trace) -> Spans:
    """The spans that have the same line breaks as the traced lines, and no comment added."""
    spans: Spans = {}
    for first in lines.positions.get(trace.first_line, ()):
        last = min(first + trace.height, len(lines.sums)) - 1
        if crc32(b" ".join(lines.tokens_of(first, last))) == trace.tokens:
            spans[first] = last
    return spans


def all_spans(lines: HashedLines, trace: Trace) -> Spans:
    """The spans of the traced lines and their twins, in any layout."""
    spans = exact_spans(lines, trace)
    word = lines.word_by_checksum.get(trace.rare_word)
    if word is None:
        return spans
    settled = set(spans) if trace.height == 1 else set()
    for position in lines.positions_with(word) - settled:
        for tokens in _layouts(_window(lines, position, trace.offset + 5, trace.size + 5)):
            for index, token in enumerate(tokens):
                if token.position == position and token.text.lstrip(IN_COMMENT) == word:
                    spans |= _span_at(tokens, index - trace.offset, trace)
    return spans


def _window(lines: HashedLines, position: int, above: int, below: int) -> list[_Token]:
    """The tokens of a line, and of enough lines to add so many tokens of code on each side."""
    first = last = position
    while above > 0 and first > 0:
        first -= 1
        above -= _code_size(lines.tokens(first))
    while below > 0 and last + 1 < len(lines.sums):
        last += 1
        below -= _code_size(lines.tokens(last))
    return [_Token(text, at) for at in range(first, last + 1) for text in lines.tokens(at)]


def _code_size(tokens: list[bytes]) -> int:
    return tokens.index(IN_COMMENT) if IN_COMMENT in tokens else len(tokens) or 1


def _layouts(tokens: list[_Token]) -> Iterator[list[_Token]]:
    """The tokens as they are, then without what is added when a statement is spread over lines:
    comments at the ends of lines, a last comma, and parentheses around a whole value."""
    yield tokens
    for added_in in (_end_comments, _last_commas, _outer_parentheses):
        if added := set(added_in(tokens)):
            tokens = [token for index, token in enumerate(tokens) if index not in added]
            yield tokens


def _end_comments(tokens: list[_Token]) -> Iterator[int]:
    last_with_code = None
    for index, token in enumerate(tokens):
        if not token.text.startswith(IN_COMMENT):
            last_with_code = token.position
        elif token.position == last_with_code:
            yield index


def _last_commas(tokens: list[_Token]) -> Iterator[int]:
    for index, token in enumerate(tokens[1:], 1):
        if token.text in _CLOSERS and tokens[index - 1].text == b"," and _is_break(tokens, index):
            yield index - 1


def _outer_parentheses(tokens: list[_Token]) -> Iterator[int]:
    opened = []
    for index, token in enumerate(tokens):
        if token.text == b"(":
            opened.append(index)
        elif token.text == b")" and opened and (opening := opened.pop()):
            starts_value = tokens[opening - 1].text in _BEFORE_A_VALUE
            ends_value = _is_break(tokens, index + 1) or tokens[index + 1].text in b":;,"
            if starts_value and ends_value and _is_break(tokens, index):
                yield from (opening, index)


def _span_at(tokens: list[_Token], start: int, trace: Trace) -> Spans:
    """The span that starts here, if it has the traced tokens, and they share their lines only with
    their old neighbours or with a comment at the end."""
    texts = [token.text for token in tokens]
    size = _traced_size(texts[start : start + trace.size], trace) if start >= 0 else None
    if size is None or not (_is_break(tokens, start) or trace.may_follow(texts[:start])):
        return {}
    end = start + size
    if _is_break(tokens, end) or texts[end] == IN_COMMENT:
        return {tokens[start].position: tokens[end - 1].position}
    return {tokens[start].position: None} if trace.may_precede(texts[end:]) else {}


def _traced_size(texts: list[bytes], trace: Trace) -> int | None:
    """How many of these tokens are the traced ones. A list on one line has lost its last comma."""
    if not texts or len(texts) != trace.size:
        return None
    if crc32(b" ".join(texts)) == trace.tokens:
        return len(texts)
    with_comma = b" ".join([*texts[:-1], b","])
    return len(texts) - 1 if texts[-1] in _CLOSERS and crc32(with_comma) == trace.tokens else None


def _is_break(tokens: list[_Token], index: int) -> bool:
    """Whether a line ends before this token."""
    return index in (0, len(tokens)) or tokens[index - 1].position < tokens[index].position
