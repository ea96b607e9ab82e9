"""`scout init`"""

from argparse import Namespace
from pathlib import Path

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.helpers.wording import command, display_path
from scout_lifecycle.project import find_root, inspect_project, open_project
from scout_lifecycle.setup import guide, runners, scaffold
from scout_lifecycle.setup.hook_repo import HookRepo
from scout_lifecycle.setup.status import ignored_registry
from scout_lifecycle.setup.steps import Steps
from scout_lifecycle.vcs.git import Git


def configure(parser: Parser) -> None:
    parser.add_project()
    parser.add_argument(
        "--runner", choices=runners.RUNNERS, help="default: the one that the project has"
    )
    parser.add_argument(
        "--repo", metavar="URL", help="where pre-commit gets the hooks (default: as installed)"
    )
    parser.add_argument("--rev", metavar="REV", help="the tag or commit to get")
    parser.add_argument(
        "--agent",
        choices=tuple(guide.INSTRUCTIONS_OF),
        action="append",
        default=[],
        help="also install the guide for this coding agent",
    )
    parser.add_argument(
        "--uninstall", action="store_true", help="remove the hooks and the guide; scouts stay"
    )
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    root = find_root(args.project)
    steps = Steps(Git.around(root))
    runner = args.runner or runners.detect(steps)
    if args.uninstall:
        runners.uninstall(steps)
        guide.uninstall(steps, inspect_project(root)[0])
    else:
        # A folder that is named becomes a project of its own, as in a monorepo.
        project = open_project(root)
        if args.project != "." and Path(args.project).resolve() != root:
            project, _ = inspect_project(Path(args.project).resolve())
        scaffold.add_missing(steps, project)
        runners.install(steps, runner, HookRepo(args.repo, args.rev))
        for agent in args.agent:
            guide.install(steps, project, agent)
    lines = steps.describe(dry_run=args.dry_run) or ["Nothing to change."]
    if not args.dry_run:
        steps.carry_out()
        lines += [] if args.uninstall else _next_step(steps)
    data = {"runner": runner, "changed": [display_path(path) for path in steps.changed()]}
    return Result(data, lines, [*steps.notes, *ignored_registry(steps.git, root)])


def _next_step(steps: Steps) -> list[str]:
    git = steps.git
    names = {git.name_of(path): path for path in steps.changed() if git.top in path.parents}
    shared = [display_path(names[name]) for name in sorted(names.keys() - git.unshared(names))]
    return [f"Next, share it: {command('git', 'add', *shared)}, then commit."] if shared else []
