"""Set up a project's coding agents: their hooks, the `scout` sub-agent and the guide."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from scout_lifecycle.agents.clis import CLIS, Cli
from scout_lifecycle.helpers import programs, text
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project
from scout_lifecycle.scouting import prep
from scout_lifecycle.setup.plan import Plan
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.hooks import PROGRAM_NOTE, START_FAILURE

if TYPE_CHECKING:
    from scout_lifecycle.setup.config_files import ConfigFile

GUIDE = ".aioson/docs/scouts.md"
CONTRACT = ".aioson/docs/scout-contract.md"

# This must never change, since Codex asks each user to approve a hook by its hash. It exits 0 and
# prints nothing when scout is missing or too old, as another status can block the agent's call.
# It starts git only below the top of a work tree or in a linked one. `sh -c` is there for agents
# that use another shell, and `cat` drains the event from stdin if scout did not read it.
HOOK_COMMAND = (
    "sh -c 'exec 2>/dev/null; d=${CLAUDE_PROJECT_DIR:-.}; g=$d/.git; "
    '[ -d "$g" ] || g=$(git -C "$d" rev-parse --path-format=absolute --git-common-dir); '
    f'read -r s <"$g/{PROGRAM_NOTE}"; [ -x "$s" ] || s=scout; '
    'a=$("$s" hook agent) && printf %s "$a" && exit; e=$?; cat >/dev/null; '
    f'[ -d "$g" ] && echo "$s exited with $e" >"$g/{START_FAILURE}"\'; exit 0'
)
# These events may wait for the lock on the caps. The agent's other hooks get ten seconds.
_TIMEOUTS = {"PreToolUse": 60, "SubagentStop": 60}

_POINTER = f"""\
<!-- scout-lifecycle -->
Before you survey more than five files or trace a runtime flow, read `{GUIDE}`.
<!-- /scout-lifecycle -->
"""
_OUR_BLOCK = r"(?s)(\r?\n)?<!-- scout-lifecycle -->.*?<!-- /scout-lifecycle -->(\r?\n)?"
_INSTRUCTION_FILES = sorted({name for cli in CLIS.values() for name in cli.instruction_files})

_DESCRIPTION = (
    "Surveys code read-only, for a question that spans more than five files or a runtime flow. "
    "Give it one plain question. Hooks prepare the scout, check its findings and store them."
)
_INSTRUCTIONS = f"""\
{prep.OPENING}
Answer the question in your prompt in the form that the prompt describes. If it describes none,
answer briefly and cite each place as `path:line`. Quote code exactly, and say so where you found
nothing.
"""
_USE_SHELL = "You have no Read or Grep tool: use read-only commands such as rg, nl and sed -n.\n"
# Without `tools` or `sandbox_mode`, a sub-agent could write.
_SUB_AGENT_BY_SUFFIX = {
    ".md": f"---\nname: scout\ndescription: {_DESCRIPTION}\n"
    f"tools: Read, Grep\n---\n\n{_INSTRUCTIONS}",
    ".toml": f'name = "scout"\ndescription = {json.dumps(_DESCRIPTION)}\n'
    f'sandbox_mode = "read-only"\ndeveloper_instructions = """\n{_INSTRUCTIONS}{_USE_SHELL}"""\n',
}


def install(plan: Plan, project: Project, cli: Cli) -> None:
    for name, content in _our_files(project, cli).items():
        path = project.path(name)
        plan.create(path, content)
        if not _is_unedited(plan, path, content):
            what = "was left as it is, and differs from what this version writes"
            remedy = "to get that, delete the file and run this again"
            plan.problems.append(Problem("guide_differs", str(path), what, remedy, "notice"))
    _point_to_guide(plan, project, cli)
    if cli.hooks_file:
        _add_hooks(plan, project.path(cli.hooks_file), cli)
        if (program := programs.this_program()) and not _noted_program_exists(plan.git):
            plan.write(plan.git.common_dir / PROGRAM_NOTE, f"{program}\n")


def uninstall(plan: Plan, project: Project) -> None:
    """Take our parts out for every agent. A file of ours that someone has edited stays."""
    for cli in CLIS.values():
        for name, content in _our_files(project, cli).items():
            if _is_unedited(plan, project.root / name, content):
                plan.remove(project.root / name)
        if cli.hooks_file and _has_our_hooks(path := project.root / cli.hooks_file):
            settings = plan.read_config(path)
            for event in list(settings.get("hooks") or ()):
                _remove_hooks(settings, event)
            plan.write_or_remove(path, str(settings) if settings.value else "")
    for path in (project.root / name for name in _INSTRUCTION_FILES):
        if re.search(_OUR_BLOCK, text.read(path)):
            plan.write_or_remove(path, re.sub(_OUR_BLOCK, "", plan.read(path)))


def hooks_without_program(git: Git, root: Path) -> Iterator[Problem]:
    """The agents' hooks are silent when they find no `scout`, so the doctor has to say it."""
    if _noted_program_exists(git) or programs.find_program("scout"):
        return
    for cli in CLIS.values():
        if cli.hooks_file and _has_our_hooks(path := root / cli.hooks_file):
            what = "has hooks that cannot find scout, so nothing is captured or recalled"
            remedy = f"make a commit, or run {scout_command('init', '--agent', cli.name)}"
            yield Problem("agent_hooks_idle", str(path), what, remedy, "warning")


def _noted_program_exists(git: Git) -> bool:
    return os.access(text.read(git.common_dir / PROGRAM_NOTE).removesuffix("\n"), os.X_OK)


def _our_files(project: Project, cli: Cli) -> dict[str, str]:
    """The files that are wholly ours, with their contents."""
    values = {**project.settings._asdict(), "opening": prep.OPENING, "tools": prep.TOOLS}
    contract = text.read(Path(__file__).with_name("contract.md"))
    contents = {
        GUIDE: text.read(Path(__file__).with_name("guide.md")),
        CONTRACT: contract.format(**values, contract=prep.contract()),
    }
    if cli.sub_agent_file:
        contents[cli.sub_agent_file] = _SUB_AGENT_BY_SUFFIX[Path(cli.sub_agent_file).suffix]
    return contents


def _is_unedited(plan: Plan, path: Path, content: str) -> bool:
    return plan.read(path).splitlines() == content.splitlines()  # Git may have changed line ends.


def _point_to_guide(plan: Plan, project: Project, cli: Cli) -> None:
    """Add our pointer to the team's instructions, and never hide those behind a new file.

    Claude Code reads AGENTS.md only where there is no CLAUDE.md, and OpenCode does the reverse.
    """
    folders = [f for f in (project.root, *project.root.parents) if f.is_relative_to(plan.git.top)]
    team_files = {
        name
        for name in _INSTRUCTION_FILES
        for folder in folders
        if re.sub(_OUR_BLOCK, "", plan.read(folder / name)).strip()
    }
    hiding = {name for name in _INSTRUCTION_FILES if _would_hide(name, team_files)}
    for path in (project.root / name for name in sorted(hiding)):
        if re.fullmatch(_OUR_BLOCK, plan.read(path)):
            plan.write_or_remove(path, "")
    readable = [name for name in cli.instruction_files if name not in hiding]
    if not readable:  # Only Codex gets here, and it has the hooks and the sub-agent.
        return
    path, pointer = project.root / readable[0], _POINTER
    if not team_files and path.name == "CLAUDE.md":  # It must not hide a later AGENTS.md.
        pointer = pointer.replace("\n", "\n@AGENTS.md\n", 1)
    if not re.search(_OUR_BLOCK, old := plan.read(path)):
        plan.append_lines(path, [*([""] if old else []), *pointer.splitlines()])


def _would_hide(name: str, team_files: set[str]) -> bool:
    """Whether some agent would read a file of this name in place of one of the team's."""
    orders = (cli.instruction_files for cli in CLIS.values() if name in cli.instruction_files)
    outranked = {later for order in orders for later in order[order.index(name) + 1 :]}
    return name not in team_files and not outranked.isdisjoint(team_files)


def _add_hooks(plan: Plan, path: Path, cli: Cli) -> None:
    settings = plan.read_config(path)
    for event, matcher in cli.hook_events.items():
        hook = {"type": "command", "command": HOOK_COMMAND, "timeout": _TIMEOUTS.get(event, 10)}
        entry = {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}
        if not _our_hooks(settings, event):  # An entry that someone has adjusted stays.
            settings.add(("hooks", event), [entry])
    plan.write(path, str(settings))


def _remove_hooks(settings: "ConfigFile", event: str) -> None:
    for keys in reversed(_our_hooks(settings, event)):
        is_alone = len(settings.get(*keys[:-1])) == 1
        settings.remove(keys[:-2] if is_alone else keys)


def _our_hooks(settings: "ConfigFile", event: str) -> list[tuple[str | int, ...]]:
    places = (
        ("hooks", event, entry, "hooks", hook)
        for entry in settings.indexes("hooks", event)
        for hook in settings.indexes("hooks", event, entry, "hooks")
    )
    return [keys for keys in places if PROGRAM_NOTE in str(settings.get(*keys, "command"))]


def _has_our_hooks(path: Path) -> bool:
    return PROGRAM_NOTE in text.read(path)
