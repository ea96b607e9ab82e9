"""Recognise some lines in a later version of their file, from a few checksums: their trace.

A trace holds no code, so it can be archived, and it needs no history, so every clone reaches the
same verdict. The agent's hook loads this module on every file read, which is why it works on
bytes, starts no git and imports almost nothing.
"""

import json
import os
import re
from binascii import crc32
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress

from scout_lifecycle.helpers import files

# A record has an entry for each finding: a trace, one of these two words, or nothing.
ABSENT = "absent"  # The quote was not in the file.
UNTRACED = "seen"  # The quote was there, on a line that is not in git.

_MOST_COPIES = 20
_MOST_BLOCKS = 8
_SUM, _NUMBER = "[0-9a-f]{6}", "-?[0-9]{1,7}"
_NEIGHBOUR = f"{_NUMBER}[=~]{_SUM}"  # The sign is `=` if the line was unique.
# The parts of a trace, between slashes, are its own lines, their neighbours, the gaps to their
# twins, the lines that enclose them, and in an archived record the files that have copies.
_TRACE = (
    rf"(?:{_NUMBER} ){{7}}(?:{_SUM} ){{4}}[0-9a-f]{{8}}"
    rf"/(?:{_NEIGHBOUR}(?: {_NEIGHBOUR}){{0,30}})?/(?:{_NUMBER}(?: {_NUMBER}){{0,3}})?"
    rf"/(?:{_SUM}(?: {_SUM}){{0,{_MOST_BLOCKS - 1}}})?"
    rf"(?:/(?:{_SUM}(?: {_SUM}){{0,{_MOST_COPIES - 1}}})?)?"
)
_ENTRY = rf'"(?:(?:{_SUM})?:(?:{ABSENT}|{UNTRACED}|{_TRACE}))?"'
RECORD = rf'\{{"version": 2, "findings": \[(?:{_ENTRY}(?:, {_ENTRY})*)?\]\}}\s*'.encode()

# For each family of languages: what starts a comment, and a block that can comment lines out.
_HASH, _SLASHES, _BLOCK = rb"(?<!\S)#+", rb"(?<!:)//+|/\*+(?!.*\*/.*\S)", rb"/\*.*?(?:\*/|\Z)"
_MARKUP = rb"<!--(?!.*-->.*\S)", rb"<!--.*?(?:-->|\Z)"
_LANGUAGES = {
    "py pyi pyx": (rb"#+", rb'""".*?"""|' rb"'''.*?'''"),
    "c h cc cpp cxx hpp cs java kt kts scala groovy gradle swift m mm go rs dart zig sol proto "
    "js jsx mjs cjs ts tsx mts cts jsonc json5 css scss less prisma": (_SLASHES, _BLOCK),
    "php tf hcl": (_HASH + b"|" + _SLASHES, _BLOCK),
    "sql lua hs elm": (rb"--+|/\*+(?!.*\*/.*\S)", _BLOCK),
    "ini cfg clj cljs el lisp asm": (_HASH + rb"|(?<!\S);+", b""),
    "erl tex": (rb"%+", b""),
    "md markdown mdx xml svg": _MARKUP,
    "html htm vue svelte astro": (_SLASHES + b"|" + _MARKUP[0], _BLOCK + b"|" + _MARKUP[1]),
}
# Where layout has a meaning: the heads of blocks that only indentation ends, the files in which a
# space separates arguments, and the starts of lines that continue the statement above.
_HEADS = {
    "py pyi pyx": rb"\s*(?:if|elif|else|for|while|with|try|except|finally|case|async|def|class)\b",
    "yml yaml": rb"",
}
_DEFINITION = rb"\s*(?:async +)?(?:def|class) "
_SHELL = r"(?i)(?:\.(?:sh|bash|zsh|ksh|mk)|(?:docker|container|make)file(?:\.[\w-]+)?)$"
_SHEBANG = rb"#!.*\b(?:ba|da|k|z)?sh\b"
_CODE = (
    "py pyi pyx rb php sql c h cc cpp cxx hpp cs java kt kts scala groovy gradle swift m mm rs "
    "dart zig sol js jsx mjs cjs ts tsx mts cts vue svelte astro"
)
_OPERATOR = rb"\s*(?:&&|\|\||\?|\.(?!\.)|(?:[-+*/%<>=!&|^]+|(?i:and|or))\s+\S)"
_STRING = rb'"""|"(?:\\.|[^"\\]){0,500}"|' rb"'''|(?<!\w)[rbf]?'(?:\\.|[^'\\]){0,500}'"
_SPACE_AT_A_SIGN = rb"(?<!\w)\s|\s(?!\w)"
_IN_COMMENT = b"\0"  # This starts each token of a comment. Alone, it stands for the comment's mark.
_LONGEST_LINE = 2000  # A longer line was written by a program, and counts as one token.
_CLOSERS = (b")", b"]", b"}")
_BEFORE_A_VALUE = (b"=", b">", b"return", b"import", b"assert", b"if", b"elif", b"while", b"in")
_ONLY_WORDS = bytes(c if bytes([c]).isalnum() or c == ord("_") else 32 for c in range(256))

# These are tuned by the accuracy benchmark. A unique neighbour right beside a place scores 2.
_LEAST_SCORE = 1.5
_SCOPE = 1.5  # for or against, for each enclosing class or function that still exists
_NEAR = 10  # Lines that were only reordered, as imports are, stay within this many positions.
_LEAST_MOVED = 30  # characters of adjacent lines, for code in another file to be the same code

# A line near the traced one: how far below it stood (above, if negative), not counting blank
# lines; its checksum; and whether it stood only once in the file.
Neighbour = tuple[int, int, bool]
Token = tuple[bytes, int]  # a word or a sign, and its line


class Trace:
    """The checksums of the lines that a scout saw, parsed from the text in a record."""

    def __init__(self, text: str) -> None:
        head, neighbours, twins, enclosing, *copies = text.split("/")
        fields = head.split()
        self._text = "/".join((head, neighbours, twins, enclosing))
        # `size` counts tokens, and `offset` is the place among them of the word `anchor`. Of the
        # `total` places in the file that had these lines, this was number `rank`, from 0.
        self.line, self.height, self.size, self.offset, self.rank, self.total = map(int, fields[:6])
        self.is_continued = fields[6] == "1"  # The statement went on below these lines.
        # `before` and `after` are the tokens on either side, which a re-wrapping may bring onto
        # the same line. They are 0 where there are none.
        sums = (int(field, 16) for field in fields[7:])
        self.first_line, self.anchor, self.before, self.after, self.tokens = sums
        self.neighbours: list[Neighbour] = [
            (int(gap), int(crc, 16), sign == "=")
            for gap, sign, crc in re.findall(rf"({_NUMBER})([=~])({_SUM})", neighbours)
        ]
        self.twins = [int(gap) for gap in twins.split()]
        self.enclosing = [int(crc, 16) for crc in enclosing.split()]
        # The checksums of the names of other files that had the same code. None if nobody looked.
        self.copies = [int(name, 16) for name in copies[0].split()] if copies else None

    def search_words(self, quote: str) -> list[str]:
        """Words of the quote, of which a file with the traced lines has at least one: the rarest,
        or else the two longest, since one may be the model's own."""
        words = sorted(set(re.findall(r"(?a)\w+", quote)), key=lambda word: (-len(word), word))
        return [word for word in words if checksum(word.encode()) == self.anchor] or words[:2]

    def archived(self, in_git: Container[int], copies: Iterable[str]) -> str:
        """The trace as text to archive, without the checksums of lines that are not `in_git`."""
        kept = [neighbour for neighbour in self.neighbours if neighbour[1] in in_git]
        enclosing = [crc for crc in self.enclosing if crc in in_git]
        gaps = {gap for gap, _, _ in kept}
        below = min((gap for gap, _, _ in self.neighbours if gap > 0), default=0)
        edges = self.before if -1 in gaps else 0, self.after if below in gaps else 0
        text = self._text
        if (kept, enclosing, *edges) != (self.neighbours, self.enclosing, self.before, self.after):
            numbers = [self.line, self.height, self.size, self.offset, self.rank, self.total]
            numbers.append(int(self.is_continued))
            sums = self.first_line, self.anchor, *edges
            text = _format_trace(numbers, sums, self.tokens, kept, self.twins, enclosing)
        names = sorted(checksum(os.fsencode(name)) for name in copies)
        return f"{text}/{_in_hex(names)}" if len(names) <= _MOST_COPIES else text


class HashedLines:
    """One version of a file. Lines count from 1 and end at a line feed, as for git and grep.

    A *position* is a line's index among those that are not blank. A *twin* is another place in
    the file that has the same lines.
    """

    def __init__(self, content: bytes, name: str) -> None:
        self._content = content.removeprefix(b"\xef\xbb\xbf")
        self._raw = self._content.split(b"\n")
        bare = self._content.translate(None, b" \t\r\f\v").split(b"\n")
        self._bare = list(filter(None, bare))
        self.numbers = list(compress(range(1, len(bare) + 1), bare))  # by position
        self.sums = [crc & 0xFFFFFF for crc in map(crc32, self._bare)]  # by position
        self._comment, self._block = comment_syntax(name)
        extension = name.rpartition(".")[2].lower()
        self._head = next((h for names, h in _HEADS.items() if extension in names.split()), None)
        self._is_code = extension in _CODE.split()
        self._is_shell = not self._is_code and bool(
            re.search(_SHELL, name) or re.match(_SHEBANG, self._raw[0][:100])
        )
        self._ends: dict[tuple[int, int], int | None] = {}  # last positions of re-wrapped places
        self._followed: dict[Trace, int | None] = {}
        self._tokens_by_line: dict[int, list[bytes]] = {}
        self._places_by_tokens: dict[tuple[int, int, int], list[int]] = {}

    def trace(self, line: int, last_line: int) -> str:
        """The trace of these lines, of which the first and the last are not blank."""
        first, last = self.position(line), self.position(last_line)
        tokens = [token for n in range(line, last_line + 1) for token in self._tokens(n)]
        words = [token.lstrip(_IN_COMMENT) for token in tokens]
        counts = self._word_counts
        anchor = min(filter(counts.get, words), key=lambda w: (counts[w], -len(w)), default=b"")
        before, after = self._tokens_at(first - 1)[-3:], self._tokens_at(last + 1)[:3]
        sums = self.sums[first], checksum(anchor), _edge_sum(before), _edge_sum(after)
        numbers = [line, last - first + 1, len(tokens), words.index(anchor) if anchor else 0, 0, 1]
        numbers.append(int(self._continuation(last) is not None))
        tokens_sum = crc32(b" ".join(tokens))
        # Looking for twins in other layouts is slow, so a rough count says whether there are any.
        alike = 1 if counts[anchor] == 1 else self._run_together.count(self._joined(first, last))
        places = [first]
        if alike > 1 or not anchor:
            alone = Trace(_format_trace(numbers, sums, tokens_sum))
            exact = self._exact_places(alone)
            places = sorted({first, *(exact if len(exact) == alike else self._places(alone))})
        rank = places.index(first)
        numbers[4:6] = rank, len(places)

        # What stands around the nearest twins is recorded too, so that they can be told apart.
        around = {*self._around(first, last, 3)}
        for twin in places[max(rank - 1, 0) : rank + 2]:
            around.update(self._around(twin, twin + last - first, 1))
        neighbours = [
            (position - first, self.sums[position], len(self._positions[self.sums[position]]) == 1)
            for position in sorted(around - {*range(first, last + 1)})
        ]
        twins = [place - first for place in places[max(rank - 2, 0) : rank + 3] if place != first]
        enclosing = self._heads(first)
        del enclosing[2 : 2 - _MOST_BLOCKS]  # The two outermost and the innermost blocks stay.
        return _format_trace(numbers, sums, tokens_sum, neighbours, twins, enclosing)

    def follow(self, trace: Trace) -> int | None:
        """The line on which the traced lines start in this version, if they are unchanged."""
        if trace not in self._followed:  # Many scouts cite the same lines.
            position = self._follow(trace)
            if position is None or self._means_something_else(trace, position):
                self._followed[trace] = None
            else:
                self._followed[trace] = self.numbers[position]
        return self._followed[trace]

    def follow_quickly(self, old: "HashedLines", line: int) -> int | None:
        """A quick way to `follow` one line of a version at hand, without making its trace. It
        answers only if the line and the one above it stand once in both, and are as they were."""
        then = old.position(line)
        now = self._positions.get(old.sums[then], [0])[0]
        if not (then and now) or self._raw[self.numbers[now] - 1] != old._raw[line - 1]:
            return None
        is_kept = all(
            old._positions[crc] == [then + step] and self._positions.get(crc) == [now + step]
            for step, crc in ((0, old.sums[then]), (-1, old.sums[then - 1]))
        )
        is_commented_alike = (line in old._in_block) == (self.numbers[now] in self._in_block)
        if not (is_kept and is_commented_alike) or self._continuation(now) is not None:
            return None
        return self.numbers[now] if old._heads(then) == self._heads(now) else None

    def follow_from(self, trace: Trace, origin: "HashedLines") -> int | None:
        """As `follow`, for lines that have left the file `origin`, if they are clearly the same."""
        standing = sum(crc in self._positions for _, crc, _ in trace.neighbours)
        if not origin.sums and standing >= 0.75 * len(trace.neighbours):
            return self.follow(trace)  # The whole file is gone, and most neighbours are here.
        # Otherwise lines that stood beside them must have left too, and stand beside them here.
        for position in self._positions.get(trace.first_line, ()):
            beside = [n for n in _adjacent(trace) if self._has(position + n[0], n[1])]
            came_along = trace.height > 1 or any(n[1] not in origin._positions for n in beside)
            lines = self._bare[position : position + trace.height]
            lines += [self._bare[position + gap] for gap, _, _ in beside]
            is_enough = came_along and sum(map(len, lines)) >= _LEAST_MOVED
            if is_enough and self.follow(trace) == self.numbers[position]:
                return self.numbers[position]
        return None

    def may_have_lost(self, trace: Trace) -> bool:
        """Whether enough has left this file for `follow_from` to find it in another."""
        has_left = (crc not in self._positions for _, crc, _ in _adjacent(trace))
        return not self.sums or trace.height > 1 or any(has_left)

    def has_anywhere(self, trace: Trace) -> bool:
        """Whether the traced lines, or a twin of them, stand here."""
        return bool(self._exact_places(trace) or self._places(trace))

    def best_site(self, trace: Trace) -> int | None:
        """The position where the traced lines would be, to judge by their neighbours alone."""
        return max(self._sites(trace), key=lambda site: self._score(trace, site), default=None)

    def position(self, line: int) -> int:
        return bisect_left(self.numbers, line)

    def parts(self, line: int) -> tuple[bytes, bytes]:
        """A line's code, and its comment."""
        raw = self._raw[line - 1].strip()
        if line in self._in_block:
            return b"", raw.lstrip(b"*")
        if len(raw) <= _LONGEST_LINE and re.search(self._comment, raw):
            for match in re.finditer(b"%b|(%b)" % (_STRING, self._comment), raw):
                if match[1]:
                    return raw[: match.start()], raw[match.start() :]
        return raw, b""

    # Whether the same tokens still mean the same

    def _means_something_else(self, trace: Trace, place: int) -> bool:
        return (
            self._left_its_block(trace, place)
            or self._joined_a_block(trace, place)
            or self._was_extended(trace, place)
        )

    def _left_its_block(self, trace: Trace, place: int) -> bool:
        """Whether an old block still stands, and this place is now beside it and not in it."""
        chain = self._enclosing(place)
        lost = {*trace.enclosing} - {self.sums[head] for head in chain}
        by_parent = {self._parents[position]: position for position in (*chain, place)}
        for head in (position for crc in lost for position in self._positions.get(crc, ())):
            if (other := by_parent.get(self._parents[head])) is None:
                continue
            is_dedented = head < other and self._is_head(head) and self._code_at(place)
            if is_dedented and not re.match(_DEFINITION, self._code_at(other)):
                return True
            # In another function it is the same code only if some of its neighbours came along.
            if other != place and self.sums[other] not in trace.enclosing and trace.height == 1:
                near = (self._positions.get(crc, ()) for _, crc, _ in trace.neighbours)
                if not any(len(at) == 1 and other in self._enclosing(at[0]) for at in near):
                    return True
        return False

    def _joined_a_block(self, trace: Trace, place: int) -> bool:
        """Whether the lines were indented into a block that used to end above them."""
        head = self._parents[place]
        if head < 0 or self.sums[head] in trace.enclosing or not self._is_head(head):
            return False
        stood_there = (head - place, self.sums[head]) in (n[:2] for n in trace.neighbours)
        return stood_there and bool(self._code_at(place))

    def _was_extended(self, trace: Trace, place: int) -> bool:
        """Whether a new line below carries the statement on, as `|| true` does."""
        last = self._ends.get((trace.tokens, place), place + trace.height - 1)
        if last is None or (below := self._continuation(last)) is None:
            return False
        old = next((crc for gap, crc, _ in trace.neighbours if gap == trace.height), None)
        was_pushed_down = old in self.sums[below + 1 : below + 4]
        is_new_line = was_pushed_down and old not in self.sums[last + 1 : below + 1]
        return is_new_line or not trace.is_continued

    def _continuation(self, last: int) -> int | None:
        """The position of the next line of code, if it carries on the statement of this one."""
        if not self._is_code or self._code_at(last)[-1:] in b",;:([{}":
            return None
        below = next(filter(self._code_at, range(last + 1, len(self.sums))), None)
        return below if below and re.match(_OPERATOR, self._code_at(below)) else None

    def _is_head(self, position: int) -> bool:
        """Whether this line opens a block that only indentation ends."""
        return self._head is not None and bool(re.match(self._head, self._code_at(position)))

    def _code_at(self, position: int) -> bytes:
        return self.parts(self.numbers[position])[0].rstrip()

    # Which of several places is the traced one

    def _follow(self, trace: Trace) -> int | None:
        exact = self._exact_places(trace)
        # Nearly always, the old neighbours settle it at once.
        for place in exact[:50]:
            if trace.total == 1 == len(exact):
                landmarks = _adjacent(trace)
            elif all(self._has(place + gap, crc) for gap, crc, _ in trace.neighbours):
                landmarks = [neighbour for neighbour in trace.neighbours if neighbour[2]]
            else:
                continue
            if any(self._positions.get(crc) == [place + gap] for gap, crc, _ in landmarks):
                return place
        if not (places := self._places(trace)):
            return None
        indexes = (bisect_left(places, site) for site in self._sites(trace))
        likely = {place for index in indexes for place in places[max(index - 1, 0) : index + 1]}
        best = max(
            (place for place in sorted(likely) if self._lead_over_twins(trace, place) > 0),
            key=lambda place: self._score(trace, place),
            default=None,
        )
        if best is not None and self._score(trace, best)[0] > _LEAST_SCORE:
            return None if self._is_a_copy(trace, best) else best
        # Where the neighbours tell little, the order will do, if no twin has come or gone.
        if not 0 <= trace.rank < len(places) == trace.total:
            return None
        place = places[trace.rank]
        if trace.total == 1:
            fits = self._heads(place) == trace.enclosing
            fits = fits or (self._fit(trace, place) >= 0 and not self._is_a_copy(trace, place))
            return place if fits and not self._was_edited_elsewhere(trace, place) else None
        fits = self._score(trace, place)[0] >= 0 and self._lead_over_twins(trace, place) >= 0
        return place if fits and not self._is_a_copy(trace, place) else None

    def _is_a_copy(self, trace: Trace, place: int) -> bool:
        """Whether the old neighbours fit better around some other line, which has changed."""
        holes = (s for s in self._sites(trace) if abs(s - place) > 2 and self._is_hole(trace, s))
        return any(self._score(trace, hole) > self._score(trace, place) for hole in holes)

    def _was_edited_elsewhere(self, trace: Trace, place: int) -> bool:
        """A line that was edited where it stood has not moved, even if its text turns up here."""
        beside = [n for n in trace.neighbours if n[0] in (-1, trace.height)]
        far = (site for site in self._sites(trace) if abs(site - place) > _NEAR)
        return any(sum(self._has(site + n[0], n[1]) for n in beside) == 2 for site in far)

    def _sites(self, trace: Trace) -> list[int]:
        """The positions at which the neighbours that were unique would have the traced lines."""
        unique = (n for n in trace.neighbours if n[2])
        sites = {p - gap for gap, crc, _ in unique for p in self._positions.get(crc, ())[:8]}
        return sorted({min(max(site, 0), len(self.sums) - 1) for site in sites})

    def _score(self, trace: Trace, place: int) -> tuple[float, int]:
        """How well a place fits the old neighbours and the old class and function, then how near
        it is to the old line."""
        enclosing = self._heads(place)
        standing = (crc for crc in trace.enclosing[:2] if crc in self._positions)
        scope = sum(_SCOPE if crc in enclosing else -_SCOPE for crc in standing)
        return self._fit(trace, place) + scope, -abs(self.numbers[place] - trace.line)

    def _is_hole(self, trace: Trace, site: int) -> bool:
        """Whether old neighbours stand on both sides of a site, each near its old distance."""
        sides = {
            gap > 0
            for gap, crc, _ in trace.neighbours
            if abs(gap) <= 5 and any(self._has(site + gap + slip, crc) for slip in range(-2, 3))
        }
        return len(sides) == 2

    def _fit(self, trace: Trace, place: int, twin: int = 0) -> float:
        """How well the old neighbours fit a place, taken as the lines or as a twin at that gap."""
        fit = 0.0
        for gap, crc, is_unique in trace.neighbours:
            then = gap - twin
            if not then or crc not in self._positions:
                continue
            if self._has(place + then, crc):
                fit += (2 if is_unique else 0.5 if abs(then) <= 2 else 0) / abs(then) ** 0.5
            elif is_unique:
                gaps = (position - place for position in self._positions[crc][:8])
                now = min(gaps, key=lambda gap: abs(gap - then))
                fit += (1 if now * then > 0 else -1) / max(abs(now), abs(then))
        return fit

    def _lead_over_twins(self, trace: Trace, place: int) -> float:
        rival = max((self._fit(trace, place, twin) for twin in trace.twins), default=0)
        return round(self._fit(trace, place) - rival, 6)

    def _heads(self, position: int) -> list[int]:
        return [self.sums[head] for head in self._enclosing(position)]

    def _enclosing(self, position: int) -> list[int]:
        """The positions of the lines that open the blocks around this one, outermost first."""
        chain = []
        while (position := self._parents[position]) >= 0:
            chain.append(position)
        return chain[::-1]

    @cached_property
    def _parents(self) -> list[int]:
        """For each position, the nearest one above that is indented less, or -1."""
        parents, blocks = [], [(-1, -1)]
        for position, number in enumerate(self.numbers):
            raw = self._raw[number - 1]
            if self._bare[position][0] in b"){":  # It ends a block's head that began above.
                parents.append(blocks[-1][1])
                continue
            text = raw.lstrip()
            indent = len(raw) - len(text) + text.startswith(b"- ")  # YAML need not indent lists.
            if text.startswith((b"#", b"//")):  # A comment neither opens nor ends a block.
                parents.append(next(head for depth, head in reversed(blocks) if depth < indent))
                continue
            while blocks[-1][0] >= indent:
                blocks.pop()
            parents.append(blocks[-1][1])
            blocks.append((indent, position))
        return parents

    def _joined(self, first: int, last: int) -> bytes:
        """These lines, without all that a change of layout may add or take away."""
        return b"".join(self._bare[first : last + 1]).translate(None, b",()#/*")

    @cached_property
    def _run_together(self) -> bytes:
        return self._joined(0, len(self._bare))

    def _around(self, first: int, last: int, unique: int) -> Iterator[int]:
        """Two positions on each side of these, and so many of the nearest unique lines."""
        yield from range(max(first - 2, 0), first)
        yield from range(last + 1, min(last + 3, len(self.sums)))
        above, below = bisect_left(self._unique, first), bisect_right(self._unique, last)
        yield from self._unique[max(above - unique, 0) : above]
        yield from self._unique[below : below + unique]

    def _has(self, position: int, crc: int) -> bool:
        return 0 <= position < len(self.sums) and self.sums[position] == crc

    @cached_property
    def _positions(self) -> dict[int, list[int]]:
        where: dict[int, list[int]] = {}
        for position, crc in enumerate(self.sums):
            where.setdefault(crc, []).append(position)
        return where

    @cached_property
    def _unique(self) -> list[int]:
        return [positions[0] for positions in self._positions.values() if len(positions) == 1]

    # Where the traced lines stand, in any layout

    def _places(self, trace: Trace) -> list[int]:
        """The positions of the traced lines and their twins."""
        key = trace.tokens, trace.before, trace.after
        if key not in self._places_by_tokens:
            exact = self._exact_places(trace)
            self._places_by_tokens[key] = sorted({*exact, *self._rewrapped_places(trace, exact)})
        return self._places_by_tokens[key]

    def _exact_places(self, trace: Trace) -> list[int]:
        """The places that have the same line breaks as the traced lines, and no comment added."""
        places = []
        for place in self._positions.get(trace.first_line, ()):
            lines = self.numbers[place : place + trace.height]
            if crc32(b" ".join([t for line in lines for t in self._tokens(line)])) == trace.tokens:
                places.append(place)
        return places

    def _rewrapped_places(self, trace: Trace, known: list[int]) -> Iterator[int]:
        word = self._word_by_checksum.get(trace.anchor, b"")
        skipped = {self.numbers[place] for place in known} if trace.height == 1 else ()
        for line in self._lines_with(word) if word else ():
            if line in skipped or not {word, _IN_COMMENT + word} & {*self._tokens(line)}:
                continue
            for tokens in _layouts(self._window(line, trace.offset + 5, trace.size + 5)):
                for index, (token, at) in enumerate(tokens):
                    start = index - trace.offset
                    is_anchor = at == line and token.lstrip(_IN_COMMENT) == word and start >= 0
                    if is_anchor and _are_traced(tokens, start, trace):
                        place, end = self.position(tokens[start][1]), start + trace.size
                        last = tokens[end - 1][1]
                        goes_on = any(n == last and t != _IN_COMMENT for t, n in tokens[end:][:1])
                        self._ends[trace.tokens, place] = None if goes_on else self.position(last)
                        yield place

    def _lines_with(self, word: bytes) -> Iterator[int]:
        line, start = 1, 0
        while (offset := self._content.find(word, start)) >= 0:
            line += self._content.count(b"\n", start, offset)
            yield line
            start = self._content.find(b"\n", offset)
            if start < 0:
                return

    def _window(self, line: int, above: int, below: int) -> list[Token]:
        """The tokens of a line, and of enough lines to add so many tokens of code on each side."""
        first = last = self.position(line)
        while above > 0 and first > 0:
            first -= 1
            above -= self._code_size(first)
        while below > 0 and last + 1 < len(self.numbers):
            last += 1
            below -= self._code_size(last)
        return [(token, n) for n in self.numbers[first : last + 1] for token in self._tokens(n)]

    def _code_size(self, position: int) -> int:
        tokens = self._tokens_at(position)
        return tokens.index(_IN_COMMENT) if _IN_COMMENT in tokens else len(tokens) or 1

    def _tokens_at(self, position: int) -> list[bytes]:
        return self._tokens(self.numbers[position]) if 0 <= position < len(self.numbers) else []

    def _tokens(self, line: int) -> list[bytes]:
        """A line's words and signs. Those of a comment differ from the same ones in code."""
        if line not in self._tokens_by_line:
            self._tokens_by_line[line] = self._tokenize(line)
        return self._tokens_by_line[line]

    def _tokenize(self, line: int) -> list[bytes]:
        raw = self._raw[line - 1].strip()
        if len(raw) > _LONGEST_LINE:
            return [self._bare[self.position(line)]]
        code, comment = self.parts(line)
        if b'"' in code or b"'" in code:
            code = re.sub(_STRING, _with_visible_spaces, code)
        if self._is_shell:
            code = re.sub(_SPACE_AT_A_SIGN, b"\1", b" ".join(code.split()))
        tokens = re.findall(rb"\w+|\S", code)
        if comment:
            marked = re.sub(self._comment, _IN_COMMENT, comment)
            # The mark that starts a line is left out, so that a comment can be re-wrapped.
            words = re.findall(rb"\w+|\S", marked if code else marked.lstrip(_IN_COMMENT))
            tokens += [_IN_COMMENT + word.lstrip(_IN_COMMENT) for word in words]
        return tokens

    @cached_property
    def _in_block(self) -> set[int]:
        """The lines of block comments and docstrings that start a line."""
        lines: set[int] = set()
        line, counted = 1, 0
        for block in re.finditer(self._block, self._content, re.S) if self._block else ():
            line += self._content.count(b"\n", counted, block.start())
            counted = block.start()
            if self._bare[self.position(line)].startswith(block[0][:2]):
                lines.update(range(line, line + block[0].count(b"\n") + 1))
        return lines

    @cached_property
    def _word_counts(self) -> Counter[bytes]:
        return Counter(self._content.translate(_ONLY_WORDS).split())

    @cached_property
    def _word_by_checksum(self) -> dict[int, bytes]:
        return {checksum(word): word for word in self._word_counts}


def traces_in(record: bytes | None, findings: Sequence[Mapping[str, object]]) -> list[str | None]:
    """For each of a report's findings, its trace if the record has one."""
    return [entry if is_trace(entry) else None for entry in entries_in(record, findings)]


def lines_today(path: str, traces: Sequence[str]) -> list[int | None]:
    """For each trace, the line of this file on which it holds. No other file is looked at."""
    try:
        content = files.read(path)
    except OSError:
        return [None] * len(traces)
    lines = HashedLines(b"" if why_unreadable(content) else content, path)
    return [lines.follow(Trace(trace)) for trace in traces]


def entries_in(record: bytes | None, findings: Sequence[Mapping[str, object]]) -> list[str]:
    """What a record says of each finding. It says nothing of one that was edited afterwards."""
    if not record or not re.fullmatch(RECORD, record):
        return [""] * len(findings)
    # The entry of a withheld quote has no key, since a checksum would help to guess the quote.
    entries = [entry.partition(":") for entry in json.loads(record)["findings"]]
    by_key = {key or index: value for index, (key, _, value) in enumerate(entries)}
    return [by_key.get(key_of(f)) or by_key.get(index, "") for index, f in enumerate(findings)]


def key_of(finding: Mapping[str, object]) -> str:
    """The checksum that ties a record's entry to its finding."""
    line = str(finding["line"]).removesuffix(".0")
    text = f"{line}\0{finding['file']}\0{finding['evidence']}"
    return f"{checksum(text.encode(errors='surrogatepass')):06x}"


def is_trace(entry: str) -> bool:
    return entry not in ("", ABSENT, UNTRACED)


def checksum(text: bytes) -> int:
    return crc32(text) & 0xFFFFFF


def comment_syntax(name: str) -> tuple[bytes, bytes]:
    """The patterns of a comment's mark and of a block comment, by the file's extension."""
    extension = name.rpartition(".")[2].lower()
    known = (syntax for names, syntax in _LANGUAGES.items() if extension in names.split())
    return next(known, (_HASH, b""))


def why_unreadable(content: bytes) -> str | None:
    if len(content) > files.MAX_BYTES:
        return f"the file is larger than {files.SIZE_LIMIT}"
    if content.count(b"\n") > files.MAX_LINES:
        return f"the file is longer than the limit of {files.MAX_LINES:,} lines"
    return "the file is binary or UTF-16" if b"\0" in content else None


def _format_trace(
    numbers: Sequence[int],
    sums: Sequence[int],
    tokens: int,
    neighbours: Sequence[Neighbour] = (),
    twins: Sequence[int] = (),
    enclosing: Sequence[int] = (),
) -> str:
    head = f"{' '.join(map(str, numbers))} {_in_hex(sums)} {tokens:08x}"
    near = (f"{gap}{'=' if unique else '~'}{crc:06x}" for gap, crc, unique in neighbours)
    return "/".join([head, " ".join(near), " ".join(map(str, twins)), _in_hex(enclosing)])


def _in_hex(sums: Sequence[int]) -> str:
    return " ".join(f"{crc:06x}" for crc in sums)


def _adjacent(trace: Trace) -> list[Neighbour]:
    return [n for n in trace.neighbours if -2 <= n[0] <= trace.height + 1]


def _with_visible_spaces(string: re.Match[bytes]) -> bytes:
    """Inside a string, spaces count: `", "` is not `","`."""
    return re.sub(_SPACE_AT_A_SIGN, b"\1", string[0])


def _edge_sum(tokens: Sequence[bytes]) -> int:
    return checksum(b" ".join(token for token in tokens if token != b","))


def _layouts(tokens: list[Token]) -> Iterator[list[Token]]:
    """The tokens as they are, then without what is added when a statement is spread over lines:
    comments at the ends of lines, a last comma, and parentheses around a whole value."""
    yield tokens
    with_code = {line for token, line in tokens if token[:1] != _IN_COMMENT}
    code = [pair for pair in tokens if pair[0][:1] != _IN_COMMENT or pair[1] not in with_code]
    commas: set[int] = set()
    parentheses: set[int] = set()
    opened = []
    for index, (token, line) in enumerate(code):
        if token == b"(":
            opened.append(index)
        elif token in _CLOSERS:
            start = opened.pop() if opened and token == b")" else 0
            if index and code[index - 1][1] < line:
                if code[index - 1][0] == b",":
                    commas.add(index - 1)
                ends = all(t in b":;," or at > line for t, at in code[index + 1 : index + 2])
                if start and ends and code[start - 1][0] in _BEFORE_A_VALUE:
                    parentheses.update((start, index))
    if len(code) < len(tokens):
        yield code
    for added in (commas, parentheses and commas | parentheses):
        if added:
            yield [pair for index, pair in enumerate(code) if index not in added]


def _are_traced(tokens: list[Token], start: int, trace: Trace) -> bool:
    """Whether the traced tokens start here, and share their lines only with their old neighbours
    or with a comment at the end."""
    end = start + trace.size
    if not start < end <= len(tokens):
        return False
    before = [token for token, _ in tokens[max(start - 3, 0) : start]]
    shares_line = before and tokens[start - 1][1] == tokens[start][1]
    if shares_line and not any(0 < trace.before == _edge_sum(before[-n:]) for n in (1, 2, 3)):
        return False
    candidate = [token for token, _ in tokens[start:end]]
    if crc32(b" ".join(candidate)) != trace.tokens:
        # Joining a list onto one line takes its last comma away.
        with_comma = b" ".join([*candidate[:-1], b","])
        if candidate[-1] not in _CLOSERS or crc32(with_comma) != trace.tokens:
            return False
        end -= 1
    after = [token for token, _ in tokens[end : end + 3]]
    if not after or tokens[end][1] > tokens[end - 1][1] or after[0] == _IN_COMMENT:
        return True
    return any(0 < trace.after == _edge_sum(after[:n]) for n in (1, 2, 3))
