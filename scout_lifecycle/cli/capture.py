"""`scout capture`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.commit import draft_source
from scout_lifecycle.cli.output import Result
from scout_lifecycle.helpers.wording import count, scout_command
from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.capture import capture
from scout_lifecycle.scouting.submit import read_source


def capture_arguments(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="the answer, or - for stdin")
    parser.add_argument(
        "--question", metavar="TEXT", required=True, help="what the agent was asked"
    )
    parser.add_argument("--feature-slug", metavar="SLUG", help="default: the branch's feature")


def capture_command(args: Namespace) -> Result:
    project = open_project()
    answer = read_source(draft_source(project, args.file)).decode(errors="replace")
    done = capture(project, answer, args.question, args.feature_slug)
    path = done.path.relative_to(project.root).as_posix()
    findings, slug = done.report["findings"], done.report.get("feature_slug")
    lines = [f"Captured {path}, with {count(len(findings), 'finding')}"]
    if done.left_out:
        places = ", ".join(done.left_out)
        lines.append(f"Left out, as the project's shared files do not bear them out: {places}")
    if done.private:
        attach = "" if slug else f"{scout_command('attach', done.id, 'SLUG')} and "
        share = attach + scout_command("archive", done.id)
        why = f"it draws on ignored or outside files ({', '.join(done.private)})"
        lines.append(f"It stays on this machine, since {why}; read it, then share it with {share}")
    data = {"id": done.id, "path": path, "findings_count": len(findings), "feature_slug": slug}
    return Result({**data, "left_out": done.left_out, "private": bool(done.private)}, lines)
