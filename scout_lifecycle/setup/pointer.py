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
    hiding = {name for name, hidden in _HIDDEN_BY.items() if name not in teams and hidden & teams}
    for name in sorted(hiding):
        content = plan.read(root / name)
        if _OUR_BLOCK.fullmatch(content) and _SEE_CLAUDE_MD not in content:
            plan.write_or_remove(root / name, "")

    usable = [name for name in adapter.instruction_files if name not in hiding]
    if usable and usable[0] == "CLAUDE.md" and not teams:
        _add_block(plan, root / "CLAUDE.md", "@AGENTS.md")  # It must not hide a later AGENTS.md.
    elif usable:
        _add_block(plan, root / usable[0])
    elif adapter.name == "opencode":
        # Version 2 reads only AGENTS.md. Version 1 then skips CLAUDE.md, unless a setting names it.
        _add_block(plan, root / "AGENTS.md", _SEE_CLAUDE_MD)
        settings = plan.read_config(root / _OPENCODE_SETTINGS)
        if not settings.value:
            settings.add((), _OPENCODE_SCHEMA)
        if "CLAUDE.md" not in settings.items("instructions"):
            settings.add(["instructions"], ["CLAUDE.md"])
            plan.write(root / _OPENCODE_SETTINGS, str(settings))


def uninstall(plan: Plan, root: Path) -> None:
    if _SEE_CLAUDE_MD in _our_block(plan, root / "AGENTS.md"):
        settings = plan.read_config(root / _OPENCODE_SETTINGS)
        settings.remove_item(["instructions"], "CLAUDE.md")
        is_empty = settings.value in ({}, _OPENCODE_SCHEMA)
        plan.write_or_remove(root / _OPENCODE_SETTINGS, "" if is_empty else str(settings))
    for name in _HIDDEN_BY:
        if _our_block(plan, root / name):
            plan.write_or_remove(root / name, _OUR_BLOCK.sub("", plan.read(root / name)))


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


def _our_block(plan: Plan, path: Path) -> str:
    found = _OUR_BLOCK.search(plan.search(path))
    return found[0] if found else ""


def _add_block(plan: Plan, path: Path, *first_lines: str) -> None:
    if not _our_block(plan, path):
        gap = [""] if plan.read(path) else []
        plan.append_lines(path, [*gap, _START, *first_lines, _POINTER, _END])
