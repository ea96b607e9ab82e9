"""`scout prep`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.project import open_project
from scout_lifecycle.reading.search import ListedScout
from scout_lifecycle.scouting import prep
from scout_lifecycle.scouting.prep import Request


def prep_arguments(parser: Parser) -> None:
    add_request(parser)
    parser.add_option("--harness", "NAME", "the calling agent; opencode gets an inline prompt")


def add_request(parser: Parser) -> None:
    """The flags that say what a scout is sent to do."""
    parser.add_project()
    parser.add_option("--question", "TEXT", "what the scout is to find out")
    parser.add_option("--parent-agent", "NAME", "the agent that sends it")
    parser.add_option("--parent-session-id", "ID", "that agent's session, which the cap counts by")
    parser.add_option("--parent-session-excerpt", "TEXT", "why it is sent")
    parser.add_option("--feature-slug", "SLUG", "the feature whose close archives it")
    parser.add_option("--parent-scout", "ID", "make it a sub-scout of this scout")
    parser.add_option("--refresh", "ID", "ask this scout's question again, and replace it")
    parser.add_flag("--branch", "use the feature of this git branch")
    for flag, meaning in (
        ("--scope-paths", "files and folders, from the project root"),
        ("--scope-globs", "patterns such as src/**/*.py"),
        ("--scope-exclude", "files, folders and patterns to leave out"),
    ):
        parser.add_option(flag, "A,B", meaning, type=_comma_list, action="extend", default=[])
    parser.add_option("--max-files-in-scope", "N", "the limit for this scout, 1 to 200", type=int)


def request_from(args: Namespace) -> Request:
    return Request(**{key: value for key, value in vars(args).items() if key in Request._fields})


def prep_command(args: Namespace) -> Result:
    project = open_project(args.project)
    if (args.harness or "").strip().lower() in prep.WITHOUT_SUB_AGENTS:
        prep.fall_back_inline(project, request_from(args), args.harness)
    prepared = prep.prepare(project, request_from(args))
    output_path = prepared.output_path.relative_to(project.root).as_posix()
    data = {
        "id": prepared.id,
        "prompt": prepared.prompt,
        "output_path": output_path,
        "output_path_abs": str(prepared.output_path),
        "cap_remaining": prepared.cap_remaining,
        "files_resolved": prepared.files_resolved,
        "related": prepared.related,
    }
    lines = [
        *prepared.prompt.splitlines(),
        "",
        *map(_related_line, prepared.related),
        f"Prepared {prepared.id}; the session may send {prepared.cap_remaining} more.",
        f"Save the scout's answer as {output_path}",
    ]
    return Result(data, lines, prepared.notices)


def _related_line(scout: ListedScout) -> str:
    holding = f"{scout['findings_holding']} of {scout['findings_count']} findings still hold"
    return f"Related: {scout['id']} ({holding}): {scout['recommendation']}"


def _comma_list(text: str) -> list[str]:
    items: list[str] = []
    for part in text.split(","):
        is_in_braces = items and items[-1].count("{") > items[-1].count("}")
        if is_in_braces and "}" in text:
            items[-1] += f",{part}"  # The comma in `*.{js,ts}` does not separate items.
        else:
            items.append(part)
    return [item.strip() for item in items if item.strip()]
