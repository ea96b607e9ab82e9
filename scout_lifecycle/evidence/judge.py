"""Give a claim its state, from what was there when the scout ran and what is there today."""

from collections.abc import Mapping, Sequence
from itertools import islice

from scout_lifecycle.evidence.claims import Claim, Judgement
from scout_lifecycle.evidence.file_text import FileText, Unreadable, closest_line
from scout_lifecycle.evidence.quotes import is_vague, readings
from scout_lifecycle.evidence.sightings import Sighting
from scout_lifecycle.evidence.work_tree import WorkTree

NEVER_SEEN = "the quote is not there, and no record or commit shows that it ever was"


def judge_all(
    claims: Sequence[Claim], then: Mapping[Claim, Sighting], tree: WorkTree
) -> dict[Claim, Judgement]:
    by_file = sorted(claims, key=lambda c: c.file)
    return {c: judge(c, then.get(c), tree.label(c.file), tree.read(c.file)) for c in by_file}


def judge(
    claim: Claim, then: Sighting | None, file: str, today: FileText | Unreadable
) -> Judgement:
    """`then` is None where we did not see the file as the scout did."""
    if claim.is_withheld:
        return Judgement(claim, "unverified", file, reason="the quote is withheld")
    if then and then.line is None:
        if is_vague(claim.quote):
            return Judgement(claim, "unverified", file, reason="the quote is too short to look for")
        return Judgement(claim, "unfounded", file)
    if isinstance(today, Unreadable):
        return Judgement(claim, "unverified", file, reason=today.reason)
    if then:
        line = _follow(claim, then, today)
        return located(claim, file, line) if line else Judgement(claim, "gone", file)
    if match := today.find(claim.quote, claim.line):
        return located(claim, file, match.line)
    return Judgement(claim, "unverified", file, reason=NEVER_SEEN)


def _follow(claim: Claim, then: Sighting, today: FileText) -> int | None:
    """Today's line of a quote that was seen. A looser reading than it took then will not do:
    `def pay(): ...` is gone once the function has a body."""
    reading = next(islice(readings(claim.quote, claim.line), then.reading, None), None)
    lines = today.lines_of(reading) if reading else []
    if len(lines) < 2:
        return lines[0] if lines else None
    return today.landmarks.lead_to(then.landmarks, lines) or closest_line(lines, claim.line)


def located(claim: Claim, file: str, line: int) -> Judgement:
    return Judgement(claim, "exact" if line == claim.line else "moved", file, line)
