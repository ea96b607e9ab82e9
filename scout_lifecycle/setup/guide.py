"""Tell a project's coding agents when and how to send a scout."""

import re
from pathlib import Path

from scout_lifecycle.helpers import text
from scout_lifecycle.project import Project
from scout_lifecycle.scouting import prompt
from scout_lifecycle.setup.steps import Steps

INSTRUCTIONS_OF = {"claude": "CLAUDE.md", "codex": "AGENTS.md", "opencode": "AGENTS.md"}
GUIDE = ".aioson/docs/scouts.md"
SUB_AGENT = ".claude/agents/scout.md"

_POINTER = f"""\
<!-- scout-lifecycle -->
Before you survey more than five files or trace a runtime flow, read `{GUIDE}` and send a scout.
<!-- /scout-lifecycle -->
"""
# Without `tools`, Claude Code gives a sub-agent every tool.
_SUB_AGENT = f"""\
---
name: scout
description: Surveys files read-only and returns one JSON report. Give it the prompt of scout prep.
tools: Read, Grep
---

{prompt.OPENING}
Answer the question in your prompt from the files that it lists, with the JSON object that it
describes and nothing else. Quote code exactly, and say so where you found nothing.
"""


def install(steps: Steps, project: Project, agent: str) -> None:
    steps.create(project.path(GUIDE), _guide(project))
    if agent == "claude":
        steps.create(project.path(SUB_AGENT), _SUB_AGENT)
    path = project.root / INSTRUCTIONS_OF[agent]
    old = steps.read(path) or ""
    if "<!-- scout-lifecycle -->" not in old:
        gap = "" if not old else "\n" if old.endswith("\n") else "\n\n"
        steps.write(path, old + (gap + _POINTER).replace("\n", text.line_end(old)))


def uninstall(steps: Steps, project: Project) -> None:
    """A file that someone has edited stays."""
    for name, content in ((GUIDE, _guide(project)), (SUB_AGENT, _SUB_AGENT)):
        if steps.read(project.root / name) == content:
            steps.delete(project.root / name)
    block = r"(?s)(\r?\n)?<!-- scout-lifecycle -->.*?<!-- /scout-lifecycle -->(\r?\n)?"
    for path in (project.root / name for name in sorted(set(INSTRUCTIONS_OF.values()))):
        old = text.read(path)
        if old == _POINTER and not path.is_symlink():
            steps.delete(path)
        elif (rest := re.sub(block, "", old)) != old and old != _POINTER:
            steps.write(path, rest)


def _guide(project: Project) -> str:
    return text.read(Path(__file__).with_name("guide.md")).format(
        **project.settings._asdict(),
        opening=prompt.OPENING,
        tools=prompt.TOOLS,
        contract=prompt.contract(),
    )
