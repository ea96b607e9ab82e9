"""Findings sampled from one release, and their right answers in the next.

Nothing here uses the product. It goes another way: regular expressions find a quote, difflib
pairs the lines, and shared lines pair the files.
"""

import re
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

STYLES = ("plain", "indented", "backticks", "numbered", "joined", "cut")
_SWAPS = {"==": "!=", " and ": " or ", "True": "False", " + ": " - ", " not ": " ", "None": "0"}


class Case(NamedTuple):
    file: str
    line: int
    quote: str
    answer: tuple | None  # state, file, line; None for an invented quote


class Releases:
    def __init__(self, old, new):
        """Each release is the text of its files, by name."""
        self.old, self.new = old, new
        self.lines = [
            (name, number)
            for name, text in sorted(old.items())
            for number, line in enumerate(text.split("\n"), 1)
            if re.search(r"\w", line) and len(line) <= 90
        ]
        self.new_name = cache(self._new_name)

    def real(self, random):
        name, number = random.choice(self.lines)
        line, *below = self.old[name].split("\n")[number - 1 : number + 1]
        style, words = random.choice(STYLES), line.split()
        if style == "joined" and below and 0 < len(below[0].strip()) <= 90:
            quote = f"{line.strip()} {below[0].strip()}"
            pattern = _pattern(quote)
        elif style == "cut" and len(words) >= 5 and "..." not in line:
            head, tail = " ".join(words[:2]), " ".join(words[-2:])
            quote, pattern = f"{head} ... {tail}", f"{_pattern(head)}.*{_pattern(tail)}"
        else:
            quote, pattern = _dressed(line.strip(), number, style), _pattern(line)
        return Case(name, number, quote, self._answer(name, number, pattern))

    def invented(self, random):
        """A line from another file, or a real one with one small change."""
        while True:
            name, number = random.choice(self.lines)
            other = random.choice(self.lines)
            line, foreign = self._line(name, number), self._line(*other)
            word = random.choice(re.findall(r"\w+", line))
            fakes = [
                foreign,
                line.replace(word, random.choice(re.findall(r"\w+", foreign)), 1),
                line.replace(word, f"{word}s", 1),
                *(line.replace(a, b, 1) for a, b in _SWAPS.items() if a in line),
            ]
            fake = random.choice(fakes)[:150]
            texts = self.old[name], self.new.get(self.new_name(name), "")
            if not any(re.search(_pattern(fake), text) for text in texts):
                return Case(name, number, _dressed(fake, number, random.choice(STYLES)), None)

    def _line(self, name, number):
        return self.old[name].split("\n")[number - 1].strip()

    def _answer(self, name, number, pattern):
        new_name = self.new_name(name)
        text = self.new.get(new_name, "")
        starts = (found.start() for found in re.finditer(f"(?={pattern})", text))
        lines = sorted({text.count("\n", 0, start) + 1 for start in starts})
        if not lines:
            return "gone", None, None
        line = _pairs(self.old[name], text).get(number) if len(lines) > 1 else None
        if line not in lines:
            line = min(lines, key=lambda other: abs(other - number))
        return "exact" if (new_name, line) == (name, number) else "moved", new_name, line

    def _new_name(self, name):
        """Its own, else that of the added file that shares most, and half, of its text."""
        if name in self.new:
            return name
        added = sorted(self.new.keys() - self.old.keys())
        shares = {other: _shared(self.old[name], self.new[other]) for other in added}
        best = max(shares, key=shares.get, default=None)
        return best if best and shares[best] >= 0.5 else None


def _dressed(text, number, style):
    forms = {"indented": f"\t  {text}", "backticks": f"`{text}`", "numbered": f"{number}: {text}"}
    return forms.get(style, text)


def _pattern(text):
    """The same words and signs in any layout, and not as part of a longer word."""
    tokens = re.findall(r"(?a:\w+)|\S", text)
    whole = (rf"(?a:\b{t}\b)" if re.match(r"(?a)\w", t) else re.escape(t) for t in tokens)
    return r"\s*".join(whole)


@cache
def _pairs(old, new):
    stripped = ([line.strip() for line in text.split("\n")] for text in (old, new))
    blocks = SequenceMatcher(None, *stripped, autojunk=False).get_matching_blocks()
    return {a + step + 1: b + step + 1 for a, b, size in blocks for step in range(size)}


def _shared(old, new):
    kept = set(new.split("\n"))
    return sum(len(line) + 1 for line in old.split("\n") if line in kept) / max(len(old), len(new))
