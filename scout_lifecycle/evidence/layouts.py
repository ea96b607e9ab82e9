"""Find the tokens of a trace in a file, however their lines are wrapped now."""

from binascii import crc32
from collections.abc import Iterator
from typing import NamedTuple

from scout_lifecycle.evidence.lines import IN_COMMENT, HashedLines
from scout_lifecycle.evidence.traces import Trace, edge_sum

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
    for position in lines.positions_with(word):
        if position in settled or not {word, IN_COMMENT + word}.intersection(
            lines.tokens(position)
        ):
            continue
        for tokens in _layouts(_window(lines, position, trace.offset + 5, trace.size + 5)):
            for index, token in enumerate(tokens):
                is_the_word = token.position == position and token.text.lstrip(IN_COMMENT) == word
                start = index - trace.offset
                if is_the_word and _are_traced(tokens, start, trace):
                    spans[tokens[start].position] = _last_position(tokens, start + trace.size)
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
    with_code = {token.position for token in tokens if not token.text.startswith(IN_COMMENT)}
    code = [t for t in tokens if not t.text.startswith(IN_COMMENT) or t.position not in with_code]
    if len(code) < len(tokens):
        yield code
    commas, parentheses = _added_by_wrapping(code)
    if commas:
        yield [token for index, token in enumerate(code) if index not in commas]
    if parentheses:
        yield [token for index, token in enumerate(code) if index not in commas | parentheses]


def _added_by_wrapping(code: list[_Token]) -> tuple[set[int], set[int]]:
    """The indexes of last commas, and of parentheses around a value that spans several lines."""
    commas: set[int] = set()
    parentheses: set[int] = set()
    opened = []
    for index, token in enumerate(code):
        if token.text == b"(":
            opened.append(index)
        if token.text not in _CLOSERS:
            continue
        opening = opened.pop() if opened and token.text == b")" else 0
        if not _starts_line(code, index):
            continue
        if code[index - 1].text == b",":
            commas.add(index - 1)
        ends_value = _starts_line(code, index + 1) or code[index + 1].text in b":;,"
        if opening and ends_value and code[opening - 1].text in _BEFORE_A_VALUE:
            parentheses.update((opening, index))
    return commas, parentheses


def _are_traced(tokens: list[_Token], start: int, trace: Trace) -> bool:
    """Whether the traced tokens start here, and share their lines only with their old neighbours
    or with a comment at the end."""
    end = start + trace.size
    if start < 0 or end <= start or end > len(tokens):
        return False
    texts = [token.text for token in tokens]
    if not _starts_line(tokens, start):
        edges = [texts[max(start - length, 0) : start] for length in (1, 2, 3)]
        if not _is_among(trace.before, edges):
            return False
    if crc32(b" ".join(texts[start:end])) != trace.tokens:
        # Joining a list onto one line takes its last comma away.
        end -= 1
        with_comma = b" ".join([*texts[start:end], b","])
        if texts[end] not in _CLOSERS or crc32(with_comma) != trace.tokens:
            return False
    if _ends_code(tokens, end):
        return True
    return _is_among(trace.after, [texts[end : end + length] for length in (1, 2, 3)])


def _is_among(edge: int, candidates: list[list[bytes]]) -> bool:
    return edge != 0 and edge in map(edge_sum, candidates)


def _last_position(tokens: list[_Token], end: int) -> int | None:
    return tokens[end - 1].position if _ends_code(tokens, end) else None


def _ends_code(tokens: list[_Token], end: int) -> bool:
    """Whether only a comment, or nothing, follows on the line of the token before `end`."""
    return _starts_line(tokens, end) or tokens[end].text == IN_COMMENT


def _starts_line(tokens: list[_Token], index: int) -> bool:
    return index in (0, len(tokens)) or tokens[index - 1].position < tokens[index].position
