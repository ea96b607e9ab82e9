"""For a quote that is gone, the line of today's file that is most like it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import groupby

from scout_lifecycle.evidence.claims import Claim, Hint, Judgement
from scout_lifecycle.evidence.file_text import FileText
from scout_lifecycle.evidence.work_tree import WorkTree

_WIDTH = 200
_SHORTLIST = 5  # comparing letter by letter is slow, so shared words choose the lines for it
_LEAST_LIKENESS = 0.4


def with_hints(gone: Iterable[Judgement], tree: WorkTree) -> list[Judgement]:
    hinted = []
    for file, judgements in groupby(sorted(gone, key=lambda v: v.file), lambda v: v.file):
        if isinstance(source := tree.read(file), FileText):
            lines = _Lines(source.lines)
            hinted += [v._replace(hint=lines.most_like(v.claim)) for v in judgements]
    return hinted


class _Lines:
    def __init__(self, lines: list[str]) -> None:
        self._lines = [line.strip()[:_WIDTH] for line in lines]
        self._by_word = defaultdict(list)
        for number, line in enumerate(self._lines, 1):
            for word in _words(line):
                self._by_word[word].append(number)

    def most_like(self, claim: Claim) -> Hint | None:
        quote = claim.quote.strip()
        shared = Counter(n for word in _words(quote) for n in self._by_word.get(word, ()))
        shortlist = sorted(shared, key=lambda n: (-shared[n], abs(n - claim.line)))[:_SHORTLIST]
        likeness = {n: SequenceMatcher(None, self._lines[n - 1], quote).ratio() for n in shortlist}
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best is None or likeness[best] < _LEAST_LIKENESS:
            return None
        return Hint(best, self._lines[best - 1])


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))
