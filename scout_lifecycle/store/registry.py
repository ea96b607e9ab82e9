"""Read the registry of features, and record a verdict in it.

Real registries have translated or wrong headers, so cells are read by position. The file also
holds people's own tables, such as owners or risks. Those make no features, and are never changed.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from operator import attrgetter
from typing import Literal, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.helpers import text
from scout_lifecycle.helpers.wording import did_you_mean
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import REGISTRY

PassOrFail = Literal["PASS", "FAIL"]

STATUS_AFTER = {"PASS": "done", "FAIL": "qa_failed"}
STATUSES = ("planning", "in_progress", "paused", "qa_failed", "qa_blocked", "done", "abandoned")
_HEADER = ("| slug | status | started | completed |", "| ---- | ------ | ------- | --------- |")
EMPTY = "\n".join(["# Features", "", *_HEADER, ""])

# Every commit reads all rows, so those in the form that programs write get a fast path.
_PLAIN_ROW = rf"\| *([a-z0-9][a-z0-9._-]{{0,99}}) *\| *({'|'.join(STATUSES)}) *\|"
_STATUS_PREFIXES = tuple(f"{status}_" for status in STATUSES)

_LINK = r"\[([^\[\]]*)\](\([^()]*\)|\[[^\[\]]*\])?"
_TAG_OR_EMPHASIS = r"</?[A-Za-z][^<>]*>|&nbsp;|[*`~\\\u200b]"
_MONTH = r"(?:jan|fe[bv]|mar|a[pb]r|ma[iy]|ju[nl]|aug|ago|se[pt]|o[cu]t|nov|de[cz])\w*\.?"
_DATE_OR_DASH = (
    r"[-\u2010-\u2015\u2212]*"
    r"|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[t ]\d\d?:\d\d[\d:.+z-]*)?"
    rf"|(?:\d\d? (?:de )?{_MONTH}(?: de)?|{_MONTH} \d\d?),? \d{{4}}"
)


class Row(NamedTuple):
    slug: str
    status: str  # in lower case, with "_" between its words
    line: int  # from 0


class _Table(NamedTuple):
    has_status_header: bool
    rows: list[Row]


class Registry:
    """`rows` are the features' own rows, and `slugs` are the features that have one."""

    def __init__(self, content: bytes | None) -> None:
        self._lines = text.split_lines(text.decode(content or b"", REGISTRY))
        self._visible = _visible_lines(self._lines)
        self._tables = _tables(self._visible)
        self.rows = _feature_rows(self._tables)
        self.slugs = {row.slug for row in self.rows}
        # AIOSON leaves duplicate rows behind, so one `done` among them is enough.
        self.closed = {row.slug for row in self.rows if row.status == "done"}

    @property
    def open(self) -> set[str]:
        """The features that are neither done nor abandoned."""
        return {row.slug for row in self.rows if row.status != "abandoned"} - self.closed

    def require(self, slug: str) -> None:
        """Refuse a feature that has no row in which a verdict could be written."""
        if slug in self.slugs:
            return
        all_rows = chain.from_iterable(table.rows for table in self._tables)
        lines = [row.line + 1 for row in all_rows if row.slug == slug]
        if lines:
            cause = f'{REGISTRY} names "{slug}" on line {lines[0]}, but with no known status'
            remedy = f"add the row `| {slug} | in_progress |` to the table of features"
        else:
            cause = f'{REGISTRY} has no feature "{slug}"{did_you_mean(slug, self.slugs)}'
            remedy = "correct the slug, or add its row"
        raise Refusal("feature_not_found", f"{cause}; {remedy}")

    def shows_verdict(self, slug: str, verdict: PassOrFail) -> bool:
        """Whether the feature's status already shows this verdict."""
        if slug in self.closed:
            return verdict == "PASS"
        return any((row.slug, row.status) == (slug, STATUS_AFTER[verdict]) for row in self.rows)

    def with_verdict(self, slug: str, verdict: PassOrFail, today: str) -> bytes:
        """The file with the verdict in the feature's rows, and no other byte changed."""
        self.require(slug)
        rows = [row for row in self.rows if row.slug == slug]
        if slug in self.closed:
            rows = [row for row in rows if row.status == "done" and verdict == "FAIL"]
        lines = list(self._lines)
        for row in rows:
            visible = self._visible[row.line]
            line = _with_end_date(lines[row.line], visible, today)
            lines[row.line] = _with_cell(line, visible, _cells(visible)[1], STATUS_AFTER[verdict])
        return text.encode("".join(lines))

    def with_rows_from(self, other: "Registry", slug: str) -> bytes:
        """The file with a feature's rows added, taken from another copy of the registry."""
        new = [other._visible[row.line].strip() for row in other.rows if row.slug == slug]
        at = self.rows[-1].line + 1 if self.rows else _first_free_line(self._visible)
        if at is None:
            at, new = len(self._lines), ["", *_HEADER, *new]
        end = text.line_end("".join(self._lines))
        before, after = "".join(self._lines[:at]), "".join(self._lines[at:])
        if before and not before.endswith(("\r", "\n")):
            before += end
        return text.encode(before + "".join(line + end for line in new) + after)


def _feature_rows(tables: list[_Table]) -> list[Row]:
    """Each feature's rows, in the order of the file.

    A risk such as "Paused plans are billed twice" starts like a status, and an owner's cell may
    be empty. So a doubtful row counts only for a feature that has no likelier one.
    """
    certain, under_header, doubtful = [], [], []
    for table in tables:
        likely = [row for row in table.rows if _may_be_status(row.status)]
        if table.has_status_header or any(row.status in STATUSES for row in likely):
            certain += likely
        elif likely == table.rows:
            doubtful += likely
        if table.has_status_header:
            under_header += table.rows
    rows: list[Row] = []
    for group in (certain, under_header, doubtful):
        rows += _of_other_features(group, rows)
    return sorted(rows, key=attrgetter("line"))


def _of_other_features(rows: list[Row], known: list[Row]) -> list[Row]:
    slugs = {row.slug for row in known}
    return [row for row in rows if row.slug not in slugs]


def _may_be_status(status: str) -> bool:
    return status in STATUSES or not status or status.startswith(_STATUS_PREFIXES)


def _tables(lines: list[str]) -> list[_Table]:
    """Each run of rows whose first cell is a slug. Rows need no header above them."""
    tables, plain_row = [_Table(False, [])], re.compile(_PLAIN_ROW)
    for index, line in enumerate(lines):
        table = tables[-1]
        if plain := plain_row.match(line):
            table.rows.append(Row(plain[1], plain[2], index))
            continue
        cells = _cells(line)
        if len(cells) < 2:
            # A line of spaces may be a blanked comment between two rows, so it ends no table.
            if not line.isspace():
                tables.append(_Table(False, []))
            continue
        slug, status = _slug_and_status(line, cells)
        if status in STATUSES or not _is_header(lines, index):
            _add_row(table, Row(slug, status, index), line)
        else:
            tables.append(_Table(status == "status", []))
    return tables


def _add_row(table: _Table, row: Row, line: str) -> None:
    """Prose may have a `|` in it too."""
    is_row = row.status in STATUSES or table.has_status_header or line.lstrip().startswith("|")
    if is_row and schemas.allows("feature_slug", row.slug):
        table.rows.append(row)


def _slug_and_status(line: str, cells: list[tuple[int, int]]) -> tuple[str, str]:
    slug, status = (line[start:end][:2000] for start, end in cells[:2])
    status = _without_markup(re.sub("~~[^~]*~~", "", status))  # Struck-out text is ignored.
    # A cell with only a sign in it, such as a tick, is not empty.
    return _without_markup(slug), re.sub(r"[^\w?]+", "_", status).strip("_") or status


def _is_header(lines: list[str], index: int) -> bool:
    following = lines[index + 1] if index + 1 < len(lines) else ""
    return "-" in following and not following.strip("|-: \t")


def _first_free_line(lines: list[str]) -> int | None:
    """Where the first row of an empty table of features would go."""
    for index, line in enumerate(lines):
        cells = _cells(line) if _is_header(lines, index) else []
        if len(cells) >= 2 and _slug_and_status(line, cells)[1] == "status":
            return index + 2
    return None


def _visible_lines(lines: list[str]) -> list[str]:
    """Each line with comments and fenced examples blanked, so that offsets still hold."""
    visible = [line.rstrip("\r\n").replace("\ufeff", " ") for line in lines]
    whole = "".join(lines)
    if "<!--" in whole or "```" in whole or "~~~" in whole:  # Most registries hide nothing.
        return list(_without_hidden_text(visible))
    return visible


def _without_hidden_text(lines: list[str]) -> Iterator[str]:
    in_comment, fence = False, ""
    last_close = max((index for index, line in enumerate(lines) if "-->" in line), default=-1)
    for index, line in enumerate(lines):
        marker = "" if in_comment else _fence_marker(line)
        if fence:
            fence = "" if marker.startswith(fence) else fence
            line = ""
        elif marker:
            fence, line = marker, ""
        elif in_comment or "<!--" in line:
            line, in_comment = _without_comments(line, in_comment, closed_later=index < last_close)
        yield line


def _fence_marker(line: str) -> str:
    marker = re.match(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})", line)
    return marker[1] if marker else ""


def _without_comments(line: str, in_comment: bool, *, closed_later: bool) -> tuple[str, bool]:
    pieces = re.split(r"(`<!--[^`]{0,40}`|<!--|-->)", line)
    last_close = max((at for at, piece in enumerate(pieces) if piece == "-->"), default=-1)
    for at, piece in enumerate(pieces):
        # As in CommonMark, a comment that never closes counts only at the start of a line.
        starts_line = at == 1 and not pieces[0].strip()
        if piece == "<!--" and (closed_later or at < last_close or starts_line):
            in_comment = True
        if in_comment:
            pieces[at] = " " * len(piece)
            in_comment = piece != "-->"
    return "".join(pieces), in_comment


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
        cell = re.sub(_LINK, r"\1", cell)
        cell = re.sub(_TAG_OR_EMPHASIS, "", cell).strip()
    if cell.startswith("_"):
        cell = cell.strip("_")
    return cell.lower()


def _with_end_date(line: str, visible: str, today: str) -> str:
    """Write the date in the fourth cell, unless someone keeps other text there."""
    cells = _cells(visible)
    if len(cells) < 4:
        missing = f"| {today} " if len(cells) == 3 else f"| — | {today} "
        end = cells[-1][1]
        return line[:end] + missing + line[end:]
    # Only emphasis is stripped, since replacing a linked date would lose the link.
    cell = visible[slice(*cells[3])].replace("&nbsp;", " ").strip().strip("*_`").lower()
    is_date = re.fullmatch(_DATE_OR_DASH, cell)
    return _with_cell(line, visible, cells[3], today) if is_date else line


def _with_cell(line: str, visible: str, span: tuple[int, int], value: str) -> str:
    """Replace a cell's text, and keep its padding and the comments around it."""
    start, end = span
    cell = visible[start:end]
    if not cell.strip():
        return f"{line[:start]} {value}{line[start:end] or ' '}{line[end:]}"
    end = start + len(cell.rstrip())
    start = end - len(cell.strip())
    return line[:start] + value + line[end:]
