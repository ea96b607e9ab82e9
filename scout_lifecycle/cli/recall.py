"""`scout recall`"""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.list import one_line
from scout_lifecycle.cli.output import Result, Styled
from scout_lifecycle.project import open_project
from scout_lifecycle.reading.search import RecalledFinding, recall


def configure(parser: Parser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file or a folder")


def run(args: Namespace) -> Result:
    findings, problems = recall(open_project(), args.paths)
    lines = _by_scout(findings) if findings else ["No scout has a finding that holds there."]
    return Result({"findings": findings}, lines, problems)


def _by_scout(findings: Sequence[RecalledFinding]) -> Iterator[str | Styled]:
    by_id = defaultdict(list)
    for finding in findings:
        by_id[finding["id"]].append(finding)
    for number, (scout_id, own) in enumerate(by_id.items()):
        if number:
            yield ""
        yield Styled(f"{scout_id}  {one_line(own[0]['question'])}", "bold")
        yield f"  → {one_line(own[0]['recommendation'])}"
        for finding in own:
            yield f"  {finding['file']}:{finding['line']}  {one_line(finding['explanation'])}"
