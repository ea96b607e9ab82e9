"""One version of a file, as the checksums, tokens and blocks of its lines.

Lines count from 1 and end at a line feed, as for git and grep. A *position* is a line's index among
those that are not blank.
"""

import re
from binascii import crc32
from bisect import bisect_left
from collections import Counter
from functools import cached_property
from itertools import compress

from scout_lifecycle.anchors.syntax import STRING, block_comment_lines, is_shell, syntax_of

IN_COMMENT = b"\0"  # This starts each token of a comment. Alone, it stands for the comment's mark.

_SUM_BITS = 0xFFFFFF
_TOKEN = rb"\w+|\S"
_OPERATOR = rb"\s*(?:&&|\|\||\?|\.(?!\.)|(?:[-+*/%<>=!&|^]+|(?i:and|or))\s+\S)"
_SPACE_AT_A_SIGN = rb"(?<!\w)\s|\s(?!\w)"
_LONGEST_LINE = 2000  # A longer line was written by a program, and counts as one token.
_ONLY_WORDS = bytes(c if bytes([c]).isalnum() or c == ord("_") else 32 for c in range(256))


class HashedLines:
    def __init__(self, content: bytes, name: str) -> None:
        self.content = content.removeprefix(b"\xef\xbb\xbf")
        without_spaces = self.content.translate(None, b" \t\r\f\v").split(b"\n")
        # These three go by position.
        self.bare = list(filter(None, without_spaces))
        self.numbers = list(compress(range(1, len(without_spaces) + 1), without_spaces))
        self.sums = [crc & _SUM_BITS for crc in map(crc32, self.bare)]
        self.raw = self.content.split(b"\n")
        self._syntax = syntax_of(name)
        self._is_shell = is_shell(name, self.content)
        self._tokens: dict[int, list[bytes]] = {}

    def position(self, line: int) -> int:
        return bisect_left(self.numbers, line)

    def has(self, position: int, line_sum: int) -> bool:
        is_in_file = position >= 0 and position < len(self.sums)
        return is_in_file and self.sums[position] == line_sum

    @cached_property
    def positions(self) -> dict[int, list[int]]:
        """Where the lines with each checksum stand."""
        positions: dict[int, list[int]] = {}
        for position, line_sum in enumerate(self.sums):
            positions.setdefault(line_sum, []).append(position)
        return positions

    @cached_property
    def unique_positions(self) -> list[int]:
        return [positions[0] for positions in self.positions.values() if len(positions) == 1]

    # Words and tokens

    @cached_property
    def word_counts(self) -> Counter[bytes]:
        return Counter(self.content.translate(_ONLY_WORDS).split())

    @cached_property
    def word_by_checksum(self) -> dict[int, bytes]:
        return {checksum(word): word for word in self.word_counts}

    @cached_property
    def run_together(self) -> bytes:
        return without_layout(self.bare)

    def positions_with(self, word: bytes) -> set[int]:
        positions = (at for at, line in enumerate(self.bare) if word in line)
        return {at for at in positions if {word, IN_COMMENT + word}.intersection(self.tokens(at))}

    def code_and_comment(self, line: int) -> tuple[bytes, bytes]:
        raw = self.raw[line - 1].strip()
        if line in self._in_block_comment:
            return b"", raw.lstrip(b"*")
        if len(raw) <= _LONGEST_LINE and re.search(self._syntax.mark, raw):
            for match in re.finditer(b"%b|(%b)" % (STRING, self._syntax.mark), raw):
                if match[1]:
                    return raw[: match.start()], raw[match.start() :]
        return raw, b""

    def code(self, position: int) -> bytes:
        code, _ = self.code_and_comment(self.numbers[position])
        return code.rstrip()

    def tokens(self, position: int) -> list[bytes]:
        """A line's words and signs. Those of a comment differ from the same ones in code."""
        if position not in self._tokens:
            is_in_file = position in range(len(self.numbers))
            self._tokens[position] = self._tokenize(position) if is_in_file else []
        return self._tokens[position]

    def tokens_of(self, first: int, last: int) -> list[bytes]:
        return [token for position in range(first, last + 1) for token in self.tokens(position)]

    def _tokenize(self, position: int) -> list[bytes]:
        line = self.numbers[position]
        if len(self.raw[line - 1].strip()) > _LONGEST_LINE:
            return [self.bare[position]]
        code, comment = self.code_and_comment(line)
        if b'"' in code or b"'" in code:
            code = re.sub(STRING, lambda string: _with_visible_spaces(string[0]), code)
        if self._is_shell:
            code = _with_visible_spaces(b" ".join(code.split()))
        tokens = re.findall(_TOKEN, code)
        if comment:
            comment = re.sub(self._syntax.mark, IN_COMMENT, comment)
            if not code:  # The mark that starts a line is left out, so a comment can be re-wrapped.
                comment = comment.lstrip(IN_COMMENT)
            tokens += [IN_COMMENT + word.lstrip(IN_COMMENT) for word in re.findall(_TOKEN, comment)]
        return tokens

    @cached_property
    def _in_block_comment(self) -> set[int]:
        return block_comment_lines(self.content, self._syntax)

    # Statements and blocks

    def continuation(self, position: int) -> int | None:
        """The position of the next line of code, if it carries on the statement of this one."""
        if not self._syntax.is_code or self.code(position)[-1:] in b",;:([{}":
            return None
        for below in range(position + 1, len(self.sums)):
            if code := self.code(below):
                return below if re.match(_OPERATOR, code) else None
        return None

    def is_head(self, position: int) -> bool:
        """Whether this line opens a block that only indentation ends."""
        head = self._syntax.head
        return head is not None and bool(re.match(head, self.code(position)))

    def enclosing(self, position: int) -> list[int]:
        """The positions of the lines that open the blocks around this one, outermost first."""
        chain: list[int] = []
        while (position := self.parents[position]) >= 0:
            chain.insert(0, position)
        return chain

    def enclosing_sums(self, position: int) -> tuple[int, ...]:
        return tuple(self.sums[head] for head in self.enclosing(position))

    @cached_property
    def parents(self) -> list[int]:
        """For each position, the nearest one above that is indented less, or -1."""
        parents = []
        open_blocks = [(-1, -1)]  # each head's indentation and position
        for position, number in enumerate(self.numbers):
            raw = self.raw[number - 1]
            text = raw.lstrip()
            indent = len(raw) - len(text) + text.startswith(b"- ")  # YAML need not indent lists.
            if text.startswith((b")", b"{")):  # It ends a block's head that began above.
                parents.append(open_blocks[-1][1])
            elif text.startswith((b"#", b"//")):  # A comment neither opens nor ends a block.
                parents.append(next(head for depth, head in open_blocks[::-1] if depth < indent))
            else:
                while open_blocks[-1][0] >= indent:
                    open_blocks.pop()
                parents.append(open_blocks[-1][1])
                open_blocks.append((indent, position))
        return parents


def checksum(text: bytes) -> int:
    return crc32(text) & _SUM_BITS


def without_layout(bare_lines: list[bytes]) -> bytes:
    """The lines as one, without all that a change of layout may add or take away."""
    return b"".join(bare_lines).translate(None, b",()#/*")


def _with_visible_spaces(text: bytes) -> bytes:
    """Where spaces count, they become tokens: `", "` is not `","`."""
    return re.sub(_SPACE_AT_A_SIGN, b"\1", text)
