"""`scout show`"""

from argparse import Namespace
from functools import partial
from typing import Any

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.helpers.escape import printable
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.project import Project, open_project
from scout_lifecycle.reading.brief import Brief, show_scout
from scout_lifecycle.store.reports import StoredReport

_WIDEST_PAGE = 110


def show_arguments(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="an id, or the start or the end of one")


def show_command(args: Namespace) -> Result:
    project = open_project()
    brief = show_scout(project, args.id)
    data = _as_json(brief, project) if args.json else {}
    return Result(data, brief.text.split("\n"), draw=partial(_draw, brief.text))


def _as_json(brief: Brief, project: Project) -> dict[str, Any]:
    scout = brief.scout
    return {
        "id": scout.id,
        "kind": scout.kind,
        "title": scout.title,
        "path": relative_name(project.root, scout.path),
        "archived": scout.shared,
        "retracted": scout.retracted,
        "retired": scout.retired,
        "captured": scout.notes.captured if isinstance(scout, StoredReport) else True,
        "stale": brief.is_stale,
        "text": brief.text,
        "changed": [definition._asdict() for definition in brief.changed],
        "unchanged": [definition._asdict() for definition in brief.unchanged],
        "unsure": [definition._asdict() for definition in brief.unsure],
        "new": [definition._asdict() for definition in brief.new],
        "findings_holding": sum(judgement.holds for judgement, _ in brief.findings),
        "report": scout.report,
        "findings": [
            {**judgement.row(), "code": [line._asdict() for line in code]}
            for judgement, code in brief.findings
        ],
    }


def _draw(text: str) -> None:
    from rich.console import Console
    from rich.markdown import Markdown

    from scout_lifecycle.surveys.inert import inert

    # Rich would drop HTML, and turn a numbered character such as `&#27;` into a live one.
    safe = inert("\n".join(map(printable, text.split("\n"))))
    console = Console()
    page = Markdown(safe, code_theme="ansi_dark", hyperlinks=False)
    console.print(page, width=min(console.width, _WIDEST_PAGE))
