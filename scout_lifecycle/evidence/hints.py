"""For a report's finding that is gone, the line that its line has become."""

from collections.abc import Sequence
from functools import lru_cache

from scout_lifecycle.anchors.pairing import NEIGHBOURS, Pairing, comparable, likeness
from scout_lifecycle.evidence.cited import CitedFiles
from scout_lifecycle.evidence.findings import Claim, Judgement
from scout_lifecycle.evidence.following import best_site
from scout_lifecycle.evidence.lines import HashedLines
from scout_lifecycle.evidence.quotes import FileText
from scout_lifecycle.evidence.seen import Seen
from scout_lifecycle.evidence.traces import Trace

_LEAST_LIKENESS = 0.7  # tuned by the accuracy benchmark


def successors(gone: Sequence[Judgement], seen: Seen, files: CitedFiles) -> dict[Claim, int | None]:
    """Diff against the version that the scout saw if git has it; else go by the trace alone."""
    file_of = {judgement.claim: judgement.file for judgement in gone}
    traces = seen.traces(file_of)
    lines: dict[Claim, int | None] = {}

    @lru_cache(maxsize=4)
    def pairing(old: FileText, file: str) -> Pairing:
        return Pairing(old.hashed.raw, files.read(file).hashed.raw)

    for old, claims in seen.past.versions((files.label(claim.file), claim) for claim in traces):
        for claim in claims:
            if line := old.follow(traces[claim]):
                lines[claim] = pairing(old, file_of[claim]).successor(line)
    for claim, trace in traces.items():
        if claim not in lines:
            lines[claim] = _near_neighbours(claim.quote, trace, files.read(file_of[claim]).hashed)
    return lines


def _near_neighbours(quote: str, trace: Trace, new: HashedLines) -> int | None:
    """The line most like the quote, among the new ones that stand where its line did."""
    site = best_site(new, trace)
    if site is None:
        return None
    old = {trace.first_line, *(neighbour.sum for neighbour in trace.neighbours)}
    wanted, scores = comparable(quote.encode(errors="replace")), {}
    for line in new.numbers[max(site - NEIGHBOURS, 0) : site + NEIGHBOURS + 1]:
        score = likeness(wanted, comparable(new.raw[line - 1]))
        if score >= _LEAST_LIKENESS and new.sums[new.position(line)] not in old:
            scores[line] = score
    return max(scores, key=scores.__getitem__, default=None)
