"""What a finding claims (`Claim`), and what we make of it (`Judgement`)."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from scout_lifecycle.reports.markers import has_marker

State = Literal["exact", "moved", "gone", "unfounded", "unverified"]
STATES: tuple[State, ...] = ("exact", "moved", "gone", "unfounded", "unverified")


class Claim(NamedTuple):
    """This quote stands on this line of this file."""

    id: str
    number: int  # the finding's place in its report, from 0
    file: str
    line: int
    quote: str

    @property
    def is_withheld(self) -> bool:
        return has_marker(self.quote) or has_marker(self.file)


class Hint(NamedTuple):
    line: int
    text: str


class Judgement(NamedTuple):
    claim: Claim
    state: State
    file: str  # today's
    line: int | None = None  # today's, if the quote is there
    reason: str | None = None  # why it is unverified
    hint: Hint | None = None  # the line most like a quote that is gone

    @property
    def holds(self) -> bool:
        return self.line is not None

    def row(self) -> dict[str, Any]:
        return {
            "id": self.claim.id,
            "index": self.claim.number,
            "state": self.state,
            "file": self.file,
            "line": self.line,
            "cited_file": self.claim.file,
            "cited_line": self.claim.line,
            "reason": self.reason,
            "hint": self.hint._asdict() if self.hint else None,
        }


def claims_of(report: Mapping[str, Any]) -> list[Claim]:
    return [
        Claim(report["id"], number, finding["file"], int(finding["line"]), finding["evidence"])
        for number, finding in enumerate(report["findings"])
    ]
