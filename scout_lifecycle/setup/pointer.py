"""The line in a project's instructions that points agents to our guide.

Several agents read only the first instruction file that they find. So the pointer goes into a file
that the team has, and a new file never hides one of theirs.
"""

import re
from pathlib import Path

from scout_lifecycle.agent_hooks.adapters.base import Adapter
from scout_lifecycle.setup.plan import Plan

GUIDE = ".aioson/docs/scouts.md"

_POINTER = f"Before you survey more than five files or trace a runtime flow, read `{GUIDE}`."
_START, _END = "<!-- scout-lifecycle -->", "<!-- /scout-lifecycle -->"
_OUR_BLOCK = re.compile(rf"(\r?\n)?{_START}.*?{_END}(\r?\n)?", re.DOTALL)

# Each instruction file, with those that Claude Code or OpenCode 1 skips once it exists.
_HIDDEN_BY = {
    "CLAUDE.md": {".claude/CLAUDE.md", "AGENTS.md"},
    ".claude/CLAUDE.md": {"AGENTS.md"},
    "AGENTS.md": {"CLAUDE.md"},
}
_OPENCODE_SETTINGS = ".opencode/opencode.json"
_OPENCODE_SCHEMA = {"$schema": "https://opencode.ai/config.json"}  # It would add this by itself.
_SEE_CLAUDE_MD = "This project's instructions are in `CLAUDE.md`."


def install(plan: Plan, root: Path, adapter: Adapter) -> None:
    teams = _teams_files(plan, root)
    hiding = _that_would_hide(teams)
    for name in hiding:
        if _SEE_CLAUDE_MD not in plan.read(root / name):
            _remove_block(plan, root / name)
    usable = [name for name in adapter.instruction_files if name not in hiding]
    if "CLAUDE.md" in usable and not teams:
        _add_block(plan, root / "CLAUDE.md", "@AGENTS.md")  # It must not hide a later AGENTS.md.
    elif usable:
        _add_block(plan, root / usable[0])
    elif adapter.name == "opencode":
        _add_for_opencode(plan, root)


def uninstall(plan: Plan, root: Path) -> None:
    block = _OUR_BLOCK.search(plan.search(root / "AGENTS.md"))
    if block and _SEE_CLAUDE_MD in block[0]:
        settings = plan.read_config(root / _OPENCODE_SETTINGS)
        settings.remove_item(["instructions"], "CLAUDE.md")
        is_empty = settings.value in ({}, _OPENCODE_SCHEMA)
        plan.write_or_remove(root / _OPENCODE_SETTINGS, "" if is_empty else str(settings))
    for name in _HIDDEN_BY:
        _remove_block(plan, root / name)


def _teams_files(plan: Plan, root: Path) -> set[str]:
    """The instruction files that have more than our block, in the project or above it."""
    names = set()
    for folder in (root, *root.parents):
        for name in _HIDDEN_BY:
            if _OUR_BLOCK.sub("", plan.read(folder / name)).strip():
                names.add(name)
        if folder == plan.git.top:
            break
    return names


def _that_would_hide(teams: set[str]) -> list[str]:
    return [name for name, hidden in _HIDDEN_BY.items() if name not in teams and hidden & teams]


def _add_for_opencode(plan: Plan, root: Path) -> None:
    """Version 2 reads only AGENTS.md. Version 1 then skips CLAUDE.md, unless a setting names it."""
    _add_block(plan, root / "AGENTS.md", _SEE_CLAUDE_MD)
    with plan.editing(root / _OPENCODE_SETTINGS) as settings:
        if not settings.value:
            settings.add((), _OPENCODE_SCHEMA)
        settings.add(["instructions"], ["CLAUDE.md"])


def _add_block(plan: Plan, path: Path, *first_lines: str) -> None:
    if not _OUR_BLOCK.search(plan.read(path)):
        gap = [""] if plan.read(path) else []
        plan.append_lines(path, [*gap, _START, *first_lines, _POINTER, _END])


def _remove_block(plan: Plan, path: Path) -> None:
    if _START in plan.search(path):
        plan.write_or_remove(path, _OUR_BLOCK.sub("", plan.read(path)))
