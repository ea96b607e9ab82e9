"""Verdicts in words, for `scout evidence` and `scout show`."""

from collections import Counter
from collections.abc import Iterable

from scout_lifecycle.evidence.claims import STATES, State, Verdict

STYLES: dict[State, str] = {
    "exact": "green",
    "moved": "cyan",
    "gone": "yellow",
    "unfounded": "bold red",
    "unverified": "dim",
}


def place(verdict: Verdict) -> str:
    """Where the quote is today, else where it was said to be."""
    if verdict.holds:
        return f"{verdict.file}:{verdict.line}"
    return f"{verdict.claim.file}:{verdict.claim.line}"


def remark(verdict: Verdict) -> str:
    if verdict.state == "moved":
        return f"was {verdict.claim.file}:{verdict.claim.line}"
    if verdict.state == "unfounded":
        return "the quote was not there when the scout ran"
    if verdict.hint:
        return f"most like {verdict.file}:{verdict.hint.line}: {verdict.hint.text}"
    return verdict.reason or ""


def tally(verdicts: Iterable[Verdict]) -> dict[State, int]:
    counts = Counter(verdict.state for verdict in verdicts)
    return {state: counts[state] for state in STATES}
