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
    parser.add_option("--question", "TEXT", "what the agent was asked", required=True)
    parser.add_option("--feature-slug", "SLUG", "default: the branch's feature")


def capture_command(args: Namespace) -> Result:
    project = open_project()
    answer = read_source(draft_source(project, args.file)).decode(errors="replace")
    captured = capture(project, answer, args.question, args.feature_slug)
    path = captured.path.relative_to(project.root).as_posix()
    findings, slug = captured.report["findings"], captured.report.get("feature_slug")
    lines = [f"Captured {path}, with {count(len(findings), 'finding')}"]
    if captured.left_out:
        places = ", ".join(captured.left_out)
        lines.append(f"Left out, as the project's shared files do not bear them out: {places}")
    if captured.private:
        attach = "" if slug else f"{scout_command('attach', captured.id, 'SLUG')} and "
        share = attach + scout_command("archive", captured.id)
        why = f"it draws on ignored or outside files ({', '.join(captured.private)})"
        lines.append(f"It stays on this machine, since {why}; read it, then share it with {share}")
    data = {"id": captured.id, "path": path, "findings_count": len(findings), "feature_slug": slug}
    return Result({**data, "left_out": captured.left_out, "private": bool(captured.private)}, lines)
