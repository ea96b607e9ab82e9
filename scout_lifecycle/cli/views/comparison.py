"""A spike's outcomes, for people."""

from collections.abc import Iterator, Sequence
from textwrap import shorten

from scout_lifecycle.cli.output.result import Styled
from scout_lifecycle.helpers import cost
from scout_lifecycle.helpers.wording import count, display_path, scout_command
from scout_lifecycle.spikes.runner import Outcome
from scout_lifecycle.spikes.saved import SavedApproach
from scout_lifecycle.spikes.spike import Spike

_STYLES = {"finished": "green", "passed": "green", "timeout": "yellow"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}
_NOTE_CHARACTERS = 400


def table(outcomes: Sequence[Outcome]) -> tuple[list[str], list[list[Styled]]]:
    checked = any(outcome.check for outcome in outcomes)
    headers = ["Approach", "Status", "Time", "Tool calls", "Cost", "Changes", "Check"]
    columns = len(headers) if checked else -1
    return headers[:columns], [_row(outcome)[:columns] for outcome in outcomes]


def plain_table(outcomes: Sequence[Outcome]) -> list[str]:
    headers, rows = table(outcomes)
    cells = [headers, *([cell.text for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def below_table(spike: Spike) -> Iterator[str]:
    yield ""
    for outcome in spike.outcomes:
        notes = shorten(outcome.final_text[: 10 * _NOTE_CHARACTERS], _NOTE_CHARACTERS)
        yield from (f"{outcome.name}: {said}" for said in (outcome.error, notes) if said)
    yield ""
    yield f"Total cost: {cost.in_words(spike.costs)}."
    if spike.cleared_up:
        yield "The worktrees are gone, and your files are as you left them."
    if spike.saved_in:
        show, apply = (scout_command("spike", verb, "NAME") for verb in ("show", "apply"))
        yield f"Patches and notes are in {display_path(spike.saved_in)}"
        yield f"Read one with {show}; take it with {apply}."


def in_full(saved: SavedApproach) -> Iterator[Styled]:
    outcome = saved.outcome
    yield Styled(f"{outcome.name}: {outcome.task}", "bold")
    yield Styled(f"{outcome.status}: {outcome.error or size(outcome.patch)}")
    yield Styled(f"Patch: {display_path(saved.patch_file)}")
    yield from map(Styled, ["", *outcome.final_text.splitlines(), ""])
    if outcome.check:
        yield Styled(f"Check: {outcome.check.status}", "bold")
        yield from map(Styled, [*outcome.check.output.splitlines(), ""])
    for line in outcome.patch.splitlines():
        text = line.decode(errors="replace")
        yield Styled(text, _DIFF_STYLES.get(text[:1], ""))


def size(patch: bytes) -> str:
    """Like `2 files, +10 -3`."""
    headers, added, removed, in_hunk = set(), 0, 0, False
    for line in patch.split(b"\n"):
        if line.startswith(b"diff --git "):
            headers.add(line)
            in_hunk = False
        elif in_hunk:
            added += line.startswith(b"+")
            removed += line.startswith(b"-")
        else:
            in_hunk = line.startswith(b"@@")
    return f"{count(len(headers), 'file')}, +{added} -{removed}" if headers else "no changes"


def _row(outcome: Outcome) -> list[Styled]:
    return [
        Styled(outcome.name, "bold"),
        _status(outcome.status),
        Styled(f"{outcome.duration_ms / 1000:.1f} s"),
        Styled("-" if outcome.tool_calls is None else str(outcome.tool_calls)),
        Styled(cost.in_words([outcome.cost_usd]) if outcome.started else "-"),
        Styled(size(outcome.patch)),
        _status(outcome.check.status) if outcome.check else Styled("-"),
    ]


def _status(status: str) -> Styled:
    return Styled(status, _STYLES.get(status, "red"))
