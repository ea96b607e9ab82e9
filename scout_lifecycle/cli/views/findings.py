"""Judgements in words, for `scout evidence` and `scout show`."""

from collections import Counter
from collections.abc import Iterable

from scout_lifecycle.evidence.findings import STATES, Judgement, State

STYLES: dict[State, str] = {
    "exact": "green",
    "moved": "cyan",
    "gone": "yellow",
    "unfounded": "bold red",
    "unverified": "dim",
}


def place(judgement: Judgement) -> str:
    """Where the quote is today, else where it was said to be."""
    if judgement.holds:
        return f"{judgement.file}:{judgement.line}"
    return f"{judgement.claim.file}:{judgement.claim.line}"


def remark(judgement: Judgement, folder: str = "") -> str:
    """`folder` goes before the names of files, for a project below the current one."""
    if judgement.state == "moved":
        return f"was {folder}{judgement.claim.file}:{judgement.claim.line}"
    if judgement.state == "unfounded":
        return "the quote was not there when the scout ran"
    if judgement.hint:
        return f"most like {folder}{judgement.file}:{judgement.hint.line}: {judgement.hint.text}"
    return judgement.reason or ""


def tally(judgements: Iterable[Judgement]) -> dict[State, int]:
    counts = Counter(judgement.state for judgement in judgements)
    return {state: counts[state] for state in STATES}
