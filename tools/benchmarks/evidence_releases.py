"""Findings sampled from one release, and their right answers in the next.

Nothing here uses the product. It goes another way: difflib pairs the lines, and shared lines pair
the files.
"""

import html
import json
import re
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

STYLES = ("plain", "indented", "backticks", "numbered", "joined", "cut")
STYLES += ("curly", "entities", "escaped", "remark")
UNFOUNDED = "unfounded", None, None
_SWAPS = {"==": "!=", " and ": " or ", "True": "False", " + ": " - ", " not ": " ", "None": "0"}


class Case(NamedTuple):
    file: str
    line: int
    quote: str
    answer: tuple | None  # state, file, line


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
        self._new_letters = _letters("".join(new.values()))
        self.new_name = cache(self._new_name)

    def real(self, random):
        """A true finding. Its answer is None if it cannot be told."""
        name, number = random.choice(self.lines)
        line, *below = self.old[name].split("\n")[number - 1 : number + 1]
        style, words = random.choice(STYLES), line.split()
        quote, height = _dressed(line.strip(), number, style), 1
        if style == "joined" and below and 0 < len(below[0].strip()) <= 90:
            quote, height = f"{line.strip()} {below[0].strip()}", 2
        elif style == "cut" and len(words) >= 5 and "..." not in line:
            quote = f"{' '.join(words[:2])} ... {' '.join(words[-2:])}"
        return Case(name, number, quote, self._answer(name, number, height))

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
                return Case(name, number, _dressed(fake, number, random.choice(STYLES)), UNFOUNDED)

    def _line(self, name, number):
        return self.old[name].split("\n")[number - 1].strip()

    def _answer(self, name, number, height):
        """None where these simple means cannot tell, as for a line that has a twin."""
        new_name = self.new_name(name)
        old, new = _bare_lines(self.old[name]), _bare_lines(self.new.get(new_name, ""))
        own = old[number - 1 : number - 1 + height]
        pairs = _pairs(self.old[name], self.new.get(new_name, ""))
        line = pairs.get(number)
        if line is None and old.count(own[0]) == 1 == new.count(own[0]):
            line = new.index(own[0]) + 1
        if line and new[line - 1 : line - 1 + height] == own:
            return "exact" if (new_name, line) == (name, number) else "moved", new_name, line
        return None if _letters("".join(own)) in self._new_letters else ("gone", None, None)

    def _new_name(self, name):
        """Its own, else that of the added file that shares most, and half, of its text."""
        if name in self.new:
            return name
        added = sorted(self.new.keys() - self.old.keys())
        shares = {other: _shared(self.old[name], self.new[other]) for other in added}
        best = max(shares, key=shares.get, default=None)
        return best if best and shares[best] >= 0.5 else None


def _dressed(text, number, style):
    forms = {
        "indented": f"\t  {text}",
        "backticks": f"`{text}`",
        "numbered": f"{number}: {text}",
        "curly": text.replace("'", "\u2019"),
        "entities": html.escape(text),
        "escaped": json.dumps(text)[1:-1],
        "remark": f"{text}  # this runs twice",
    }
    return form if len(form := forms.get(style, text)) < 200 else text


def _pattern(text):
    """The same words and signs in any layout, and not as part of a longer word."""
    tokens = re.findall(r"(?a:\w+)|\S", text)
    whole = (rf"(?a:\b{t}\b)" if re.match(r"(?a)\w", t) else re.escape(t) for t in tokens)
    return r"\s*".join(whole)


@cache
def _pairs(old, new):
    """The lines that stay, in runs of five or more, since shorter ones may pair by chance."""
    matcher = SequenceMatcher(None, _bare_lines(old), _bare_lines(new), autojunk=False)
    runs = (block for block in matcher.get_matching_blocks() if block.size >= 5)
    return {a + step + 1: b + step + 1 for a, b, size in runs for step in range(size)}


@cache
def _bare_lines(text):
    return ["".join(line.split()) for line in text.split("\n")]


def _letters(text):
    """The text without what a formatter may change."""
    return re.sub(r"""[\s,()#'"]+""", "", text)


def _shared(old, new):
    kept = set(new.split("\n"))
    return sum(len(line) + 1 for line in old.split("\n") if line in kept) / max(len(old), len(new))
