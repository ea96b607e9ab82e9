"""`scout list`, `search` and `recall`"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from scout_lifecycle import schemas
from scout_lifecycle.cli.output import Printable, Result, Styled, Table, one_line
from scout_lifecycle.project import open_project
from scout_lifecycle.reading.search import (
    ListedScout,
    RecalledFinding,
    list_scouts,
    recall,
    search_scouts,
)

if TYPE_CHECKING:  # A search with no flags is spared the argument parser.
    from argparse import Namespace

    from scout_lifecycle.cli.arguments import Parser

_STYLES = {"success": "green", "partial": "yellow", "no_findings": "dim"}


def list_arguments(parser: "Parser") -> None:
    statuses = schemas.load(schemas.REPORT)["properties"]["status"]["enum"]
    parser.add_option("--feature", "SLUG", "only this feature's scouts")
    parser.add_argument("--status", choices=statuses, help="only scouts with this status")
    parser.add_option("--file", "PATH", "only scouts that looked at this file, or into this folder")


def list_command(args: "Namespace") -> Result:
    scouts, problems = list_scouts(
        open_project(), feature=args.feature, status=args.status, file=args.file
    )
    is_filtered = args.feature or args.status or args.file
    nothing = "No scout passes those filters." if is_filtered else "There are no scouts yet."
    return Result({"scouts": scouts}, [_table(scouts) if scouts else nothing], problems)


def search_arguments(parser: "Parser") -> None:
    parser.add_argument(
        "words", nargs="+", metavar="WORD", help="plain words; no sign has a special meaning"
    )
    parser.add_option(
        "--limit", "N", "the most scouts to print (default: 20)", type=int, default=20
    )


def search_command(args: "Namespace") -> Result:
    return search_words(args.words, args.limit)


def search_words(words: list[str], limit: int = 20) -> Result:
    hits = search_scouts(open_project(), " ".join(words), limit)
    lines: list[Printable] = [_table(hits.scouts, with_advice=True)]
    if not hits.scouts:
        lines = ["No scout has any of those words."]
    elif not hits.all_words:
        lines.append("No scout has all of those words; these have some.")
    elif hits.more:
        lines.append("There are more; add a word, or raise --limit.")
    data = {"scouts": hits.scouts, "all_words": hits.all_words, "more": hits.more}
    return Result(data, lines, hits.problems)


def recall_arguments(parser: "Parser") -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file or a folder")


def recall_command(args: "Namespace") -> Result:
    findings, problems = recall(open_project(), args.paths)
    lines = _by_scout(findings) if findings else ["No scout has a finding that holds there."]
    return Result({"findings": findings}, lines, problems)


def _table(entries: Sequence[ListedScout], *, with_advice: bool = False) -> Table:
    headers = ["Scout", "Status", "Findings", "Title"]
    rows, plain = [], []
    for entry in entries:
        status, holding = _status(entry), _holding(entry)
        row: list[str | Styled] = [Styled(entry["id"], "bold"), status, holding, entry["title"]]
        date, feature = entry["completed_at"][:10], entry["feature_slug"] or "-"
        plain.append("  ".join([entry["id"], date, feature, status.text, holding, entry["title"]]))
        advice = _advice(entry) if with_advice else ""
        if advice:
            plain.append(f"  → {advice}")
        rows.append([*row, advice] if with_advice else row)
    return Table([*headers, "Summary"] if with_advice else headers, rows, plain)


def _status(entry: ListedScout) -> Styled:
    """Why a scout is not offered. Otherwise a report's status, or whether a survey is shared."""
    if entry["status"] == "error":
        return Styled("error", "red")
    if entry["set_aside"]:
        return Styled(entry["set_aside"], "dim")
    if entry["stale"]:
        return Styled("stale", "dim")
    if entry["kind"] == "survey":
        return Styled("shared" if entry["shared"] else "local", "green")
    return Styled(entry["status"], _STYLES[entry["status"]])


def _holding(entry: ListedScout) -> str:
    if entry["findings_count"]:
        return f"{entry['findings_holding']} of {entry['findings_count']} hold"
    return "cites no lines" if entry["kind"] == "survey" else "no findings"


def _advice(entry: ListedScout) -> str:
    """A survey that has nothing but a title and places has that title as its recommendation."""
    advice = one_line(entry["recommendation"])
    return "" if advice == entry["title"] else _excerpt(advice)


def _by_scout(findings: Sequence[RecalledFinding]) -> Iterator[str | Styled]:
    by_id = defaultdict(list)
    for finding in findings:
        by_id[finding["id"]].append(finding)
    for number, (scout_id, group) in enumerate(by_id.items()):
        if number:
            yield ""
        yield Styled(f"{scout_id}  {one_line(group[0]['question'])}", "bold")
        yield f"  → {_excerpt(group[0]['recommendation'])}"
        for finding in group:
            yield f"  {finding['file']}:{finding['line']}  {_excerpt(finding['explanation'])}"


def _excerpt(text: str) -> str:
    """A scout's words without their line numbers, which only a brief brings up to date."""
    text = one_line(text)
    if not any(map(str.isdigit, text)):
        return text

    from scout_lifecycle.surveys.mentions import mentions

    for mention in reversed(mentions(text)):
        if not mention.is_doubtful:
            text = f"{text[: mention.start]}…{text[mention.end :]}"
    return text
