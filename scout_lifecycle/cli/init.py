"""`scout init`"""

from argparse import Namespace
from pathlib import Path

from scout_lifecycle.agents.clis import CLIS
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.helpers.wording import command, display_path
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.setup.init import SetupResult, init, uninstall
from scout_lifecycle.setup.plan import Step
from scout_lifecycle.setup.runners import RUNNERS

_PAST = {"link": "Linked", "move": "Moved", "write": "Wrote", "remove": "Removed", "run": "Ran"}


def init_arguments(parser: Parser) -> None:
    parser.add_project()
    parser.add_argument(
        "--runner", choices=tuple(RUNNERS), help="default: the one that the project has"
    )
    parser.add_option("--repo", "URL", "where pre-commit gets the hooks (default: as installed)")
    parser.add_option("--rev", "REV", "the tag or commit to get")
    parser.add_argument(
        "--agent",
        choices=tuple(CLIS),
        action="append",
        default=[],
        help="also set up this coding agent: its hooks, the scout sub-agent and the guide",
    )
    parser.add_flag("--uninstall", "remove the hooks and the guide; scouts stay")
    parser.add_dry_run()


def init_command(args: Namespace) -> Result:
    if args.uninstall:
        setup = uninstall(args.project, dry_run=args.dry_run)
    else:
        setup = init(
            args.project,
            runner=args.runner,
            repo=args.repo,
            rev=args.rev,
            agents=args.agent,
            dry_run=args.dry_run,
        )
    lines = [_describe(step, args.dry_run) for step in setup.steps] or ["Nothing to change."]
    changed = [display_path(step.path) for step in setup.steps if step.path]
    if not args.dry_run and not args.uninstall:
        lines += _next_steps(setup, changed)
    return Result({"runner": setup.runner, "changed": changed}, lines, setup.problems)


def _describe(step: Step, dry_run: bool) -> str:
    verb = f"Would {step.action}" if dry_run else _PAST[step.action]
    if step.path is None:
        return f"{verb} {command(Path(step.command[0]).name, *step.command[1:])}"
    moved = f"{display_path(step.source)} to " if step.source else ""
    return f"{verb} {moved}{display_path(step.path)}"


def _next_steps(setup: SetupResult, changed: list[str]) -> list[str]:
    lines = []
    if any(name.endswith(REGISTRY) for name in changed):
        lines.append(
            "Work on branches as usual: a branch's scouts join its next commit. "
            "features.md needs rows only if your team closes features."
        )
    if any(name.endswith(CLIS["codex"].hooks_file or "") for name in changed):
        lines.append("In Codex, each person trusts the project and approves the hooks in /hooks.")
    if setup.to_commit:
        add = command("git", "add", *map(display_path, setup.to_commit))
        lines.append(f"Next, share it: {add}, then commit.")
    return lines
