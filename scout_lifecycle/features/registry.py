"""The registry of features, read by position and without its markup."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.helpers import text
from scout_lifecycle.helpers.wording import did_you_mean
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import REGISTRY

Verdict = Literal["PASS", "FAIL"]

STATUS_AFTER = {"PASS": "done", "FAIL": "qa_failed"}
STATUSES = ("planning", "in_progress", "paused", "qa_failed", "qa_blocked", "done", "abandoned")
EMPTY = "# Features\n\n| slug | status | started | completed |\n|---|---|---|---|\n"

# Most rows are as a program wrote them, and every commit reads them all.
_PLAIN_ROW = re.compile(rf"\| *([a-z0-9][a-z0-9-]{{0,99}}) *\| *({'|'.join(STATUSES)}) *\|")


class Row(NamedTuple):
    slug: str
    status: str
    line: int  # from 0


class Registry:
    def __init__(self, content: bytes | None) -> None:
        whole = text.decode(content or b"", REGISTRY)
        self._lines = text.split_lines(whole)
        self._visible = list(_visible_lines(self._lines))
        self.rows = list(_rows(self._visible))
        self.slugs = {row.slug for row in self.rows}
        # AIOSON leaves duplicate rows behind, so one `done` among them is enough.
        self.closed = {row.slug for row in self.rows if row.status == "done"}

    def require(self, slug: str) -> None:
        if slug not in self.slugs:
            message = f'{REGISTRY} has no feature "{slug}"{did_you_mean(slug, self.slugs)}'
            raise Refusal("feature_not_found", f"{message}; correct the slug, or add its row")

    def records(self, slug: str, verdict: Verdict) -> bool:
        if slug in self.closed:
            return verdict == "PASS"
        return any((row.slug, row.status) == (slug, STATUS_AFTER[verdict]) for row in self.rows)

    def with_verdict(self, slug: str, verdict: Verdict, today: str) -> bytes:
        """The file with the verdict in the feature's rows, and no other byte changed."""
        rows = [row for row in self.rows if row.slug == slug]
        if slug in self.closed:
            rows = [row for row in rows if row.status == "done" and verdict == "FAIL"]
        lines = list(self._lines)
        for row in rows:
            line, visible = lines[row.line], self._visible[row.line]
            cells = _cells(visible)
            if len(cells) < 4:
                missing = "".join(f"| {cell} " for cell in ["—", today][len(cells) - 2 :])
                end = cells[-1][1]
                line = line[:end] + missing + line[end:]
            else:
                line = _with_cell(line, visible, cells[3], today)
            lines[row.line] = _with_cell(line, visible, cells[1], STATUS_AFTER[verdict])
        return text.encode("".join(lines))

    def with_rows_from(self, other: "Registry", slug: str) -> bytes:
        """The file with a feature that so far only another copy of it has."""
        end = text.line_end("".join(self._lines))
        rows = [other._visible[row.line].strip() + end for row in other.rows if row.slug == slug]
        at = self.rows[-1].line + 1 if self.rows else len(self._lines)
        before = "".join(self._lines[:at])
        before += end if before and before[-1] not in "\r\n" else ""
        return text.encode("".join([before, *rows, *self._lines[at:]]))


def _visible_lines(lines: list[str]) -> Iterator[str]:
    """Each line with comments and fenced examples blanked, so that offsets still hold."""
    in_comment, fence = False, ""
    last_close = max((index for index, line in enumerate(lines) if "-->" in line), default=-1)
    for index, whole in enumerate(lines):
        line = whole.rstrip("\r\n").replace("\ufeff", " ")
        may_be_fence = not in_comment and ("```" in line or "~~~" in line)
        marker = re.match(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})", line) if may_be_fence else None
        if fence or marker:
            if marker and marker[1].startswith(fence):
                fence = "" if fence else marker[1]
            yield ""
        elif in_comment or "<!--" in line:
            line, in_comment = _without_comments(line, in_comment, closed_later=index < last_close)
            yield line
        else:
            yield line


def _without_comments(line: str, in_comment: bool, *, closed_later: bool) -> tuple[str, bool]:
    pieces = re.split(r"(`<!--[^`]{0,40}`|<!--|-->)", line)
    last_close = max((at for at, piece in enumerate(pieces) if piece == "-->"), default=-1)
    for at, piece in enumerate(pieces):
        # As in CommonMark, a comment that never closes counts only at the start of a line.
        if piece == "<!--" and (
            closed_later or at < last_close or (at == 1 and not pieces[0].strip())
        ):
            in_comment = True
        if in_comment:
            pieces[at] = " " * len(piece)
            in_comment = piece != "-->"
    return "".join(pieces), in_comment


def _rows(lines: list[str]) -> Iterator[Row]:
    for index, line in enumerate(lines):
        if plain := _PLAIN_ROW.match(line):
            yield Row(plain[1], plain[2], index)
        elif len(cells := _cells(line)) >= 2:
            slug, status = (line[start:end][:2000] for start, end in cells[:2])
            status = re.sub("~~[^~]*~~", "", status)  # what is struck out no longer holds
            slug, status = _without_markup(slug), _without_markup(status)
            status = re.sub(r"[^\w?]+", "_", status).strip("_")
            following = lines[index + 1] if index + 1 < len(lines) else ""
            is_header = "-" in following and not following.strip("|-: \t")
            is_row = status in STATUSES or (line.lstrip().startswith("|") and not is_header)
            if is_row and schemas.allows("feature_slug", slug):
                yield Row(slug, status, index)


def _cells(line: str) -> list[tuple[int, int]]:
    """Where each of the first cells starts and ends."""
    if "|" not in line:
        return []
    pipes = islice(re.finditer(r"(?<!\\)\|", line), 6)
    bounds = [-1, *(pipe.start() for pipe in pipes), len(line)]
    cells = [(start + 1, end) for start, end in pairwise(bounds)]
    if line.lstrip().startswith("|"):
        del cells[0]
    if line.rstrip().endswith("|"):
        del cells[-1:]
    return cells


def _without_markup(cell: str) -> str:
    cell = cell.strip()
    if not re.fullmatch(r"[\w :-]*", cell):
        cell = re.sub(r"\[([^\[\]]*)\](\([^()]*\)|\[[^\[\]]*\])?", r"\1", cell)
        cell = re.sub(r"</?[A-Za-z][^<>]*>|&nbsp;|[*`~\\\u200b]", "", cell).strip()
    return (cell.strip("_") if cell.startswith("_") else cell).lower()


def _with_cell(line: str, visible: str, span: tuple[int, int], value: str) -> str:
    """Replace a cell's text, and keep its padding and comments."""
    start, end = span
    cell = visible[start:end]
    if not cell.strip():
        return f"{line[:start]} {value}{line[start:end] or ' '}{line[end:]}"
    start, end = start + len(cell) - len(cell.lstrip()), start + len(cell.rstrip())
    return line[:start] + value + line[end:]
