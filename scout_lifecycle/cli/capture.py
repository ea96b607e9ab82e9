"""`scout capture`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.helpers.wording import count, scout_command, some_of
from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.capture import capture
from scout_lifecycle.scouting.source import draft_source, read_source


def capture_arguments(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="the answer, or - for stdin")
    asked = "what the agent was asked; it is searched here, and never shared"
    parser.add_option("--question", "TEXT", asked, default="")
    parser.add_option("--title", "TEXT", "for an answer that has no heading", default="")
    parser.add_option("--feature-slug", "SLUG", "the feature whose close shares the survey")


def capture_command(args: Namespace) -> Result:
    project = open_project()
    answer = read_source(draft_source(project, args.file)).decode(errors="replace")
    captured = capture(project, answer, args.question, args.feature_slug, title=args.title)
    places = len(captured.report["findings"])
    share = scout_command("share", captured.id)
    lines = [f'Kept "{captured.title}" as {captured.id}, with {count(places, "place")}.']
    if captured.left_out:
        lines.append(f"These could not be placed in a file: {some_of(captured.left_out)}.")
    if captured.private:
        why = f"it draws on {some_of(captured.private)}, which git does not share"
        lines.append(f"It is private, since {why}. A person who has read it may run {share}.")
    else:
        lines.append(f"It stays on this machine until a person runs {share}.")
    data = {
        "id": captured.id,
        "title": captured.title,
        "path": relative_name(project.root, str(captured.path)),
        "findings_count": places,
        "feature_slug": args.feature_slug,
        "left_out": captured.left_out,
        "private": bool(captured.private),
    }
    return Result(data, lines)
