"""`scout init`"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from scout_lifecycle.agent_hooks.adapters import ADAPTERS
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.helpers.wording import command, display_path, scout_command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.setup.init import (
    SetupResult,
    init,
    init_for_user,
    uninstall,
    uninstall_for_user,
)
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
        choices=tuple(ADAPTERS),
        action="append",
        default=[],
        help="also set up this coding agent; may be repeated",
    )
    parser.add_flag("--user", "set the agents up for you alone, in every repository")
    parser.add_flag("--uninstall", "remove the hooks and the guide; scouts stay")
    parser.add_dry_run()


def init_command(args: Namespace) -> Result:
    setup = _for_user(args) if args.user else _for_project(args)
    lines = [_describe(step, args.dry_run) for step in setup.steps] or ["Nothing to change."]
    changed = [display_path(step.path) for step in setup.steps if step.path]
    if not args.dry_run and not args.uninstall:
        lines += _closing_words(setup, changed)
    return Result({"runner": setup.runner, "changed": changed}, lines, setup.problems)


def _for_project(args: Namespace) -> SetupResult:
    if args.uninstall:
        return uninstall(args.project, dry_run=args.dry_run)
    return init(
        args.project,
        runner=args.runner,
        repo=args.repo,
        rev=args.rev,
        agents=args.agent,
        dry_run=args.dry_run,
    )


def _for_user(args: Namespace) -> SetupResult:
    if args.runner or args.repo or args.rev or args.project != ".":
        message = "--user sets up no project; drop the folder, --runner, --repo and --rev"
        raise Refusal("input_invalid", message)
    if args.uninstall:
        return uninstall_for_user(args.agent, dry_run=args.dry_run)
    return init_for_user(args.agent, dry_run=args.dry_run)


def _describe(step: Step, dry_run: bool) -> str:
    verb = f"Would {step.action}" if dry_run else _PAST[step.action]
    if step.path is None:
        return f"{verb} {command(Path(step.command[0]).name, *step.command[1:])}"
    moved = f"{display_path(step.source)} to " if step.source else ""
    return f"{verb} {moved}{display_path(step.path)}"


def _closing_words(setup: SetupResult, changed: list[str]) -> Iterator[str]:
    if setup.steps:
        yield ""
        yield f"Agents' surveys stay on this machine until you run {scout_command('share')}."
        yield f"{scout_command('import')} keeps those in past sessions of Claude Code and Codex."
    for name in changed:
        if name.endswith(REGISTRY):
            yield "features.md needs rows only if your team closes features."
        elif name.endswith(".codex/hooks.json"):
            yield "In Codex, each person trusts the project and approves the hooks in /hooks."
    if setup.agents_seen:
        titles = ", ".join(ADAPTERS[name].title for name in setup.agents_seen)
        flags = [word for name in setup.agents_seen for word in ("--agent", name)]
        yield f"This project has files of {titles}. Next, run {scout_command('init', *flags)}."
    if setup.to_commit:
        add = command("git", "add", *map(display_path, setup.to_commit))
        yield f"For your team to get this set-up, run {add}, then commit."
