"""What a finding claims (`Claim`), and what we make of it (`Judgement`)."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from scout_lifecycle.reports.fields import has_marker

FindingState = Literal["exact", "moved", "gone", "unfounded", "unverified"]
STATES: tuple[FindingState, ...] = ("exact", "moved", "gone", "unfounded", "unverified")
FindingRow = dict[str, Any]  # a judgement as `--json` gives it

# In place of a trace, a record may have one of these two words for a finding.
ABSENT = "absent"  # The quote was not in the file.
UNTRACED = "seen"  # The quote was there, on a line that is not in git.

WITHHELD = "the quote is withheld"


class Claim(NamedTuple):
    """A finding's claim that a quote stands on a line of a file."""

    id: str  # the scout's
    number: int  # the finding's index in its scout
    file: str
    line: int
    quote: str  # empty for a survey, which quotes nothing

    @property
    def label(self) -> str:
        """The label of a report's finding among the places in its anchors."""
        return str(self.number)

    @property
    def is_withheld(self) -> bool:
        return has_marker(self.quote) or has_marker(self.file)


class Hint(NamedTuple):
    line: int
    text: str


class Judgement(NamedTuple):
    claim: Claim
    state: FindingState
    file: str  # where the code is today
    line: int | None = None  # today's line, if the quoted lines stand
    reason: str | None = None  # why it is unverified
    hint: Hint | None = None  # what the line of a quote that is gone has become
    context_changed: bool | None = None  # whether its definition has; None if we cannot tell

    @property
    def stands(self) -> bool:
        return self.line is not None

    @property
    def holds(self) -> bool:
        return self.stands and not self.context_changed

    def row(self) -> FindingRow:
        return {
            "id": self.claim.id,
            "index": self.claim.number,
            "state": self.state,
            "file": self.file,
            "line": self.line,
            "context_changed": self.context_changed,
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


def found_at(
    claim: Claim, file: str, line: int | None, *, context_changed: bool | None = None
) -> Judgement:
    """The judgement of a claim that stands at this line of the file that it cites."""
    state: FindingState = "exact" if line == claim.line else "moved"
    return Judgement(claim, state, file, line, context_changed=context_changed)


def warning_lines(rows: Sequence[FindingRow]) -> list[str]:
    """What the parent agent should know before it acts on the findings."""
    lines = []
    for row in rows:
        subject = f"{row['cited_file']}:{row['cited_line']}: findings[{row['index']}]"
        if row["state"] == "unfounded":
            advice = "read the code yourself before you act on it"
            lines.append(f"{subject} is unfounded: its quote is not in that file; {advice}")
        elif row["state"] == "moved":
            lines.append(f"{subject} is on the wrong line: its quote is on line {row['line']}")
    return lines
