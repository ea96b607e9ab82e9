"""Choose the agent: from the command line or the PATH, and never from a file in the project."""

import os
import shlex
import sys

from scout_lifecycle.agents.agent import Agent
from scout_lifecycle.agents.clis import CLIS
from scout_lifecycle.helpers.programs import find_program
from scout_lifecycle.helpers.wording import did_you_mean
from scout_lifecycle.problems import Refusal


def cli_agent(name: str | None = None) -> Agent:
    """The CLI of that name, or else the first that we know and that is on the PATH."""
    if name is not None and name not in CLIS:
        message = f'"{name}" is not an agent{did_you_mean(name, CLIS)}'
        raise Refusal("input_invalid", f"{message}; use one of {', '.join(CLIS)}")
    for candidate in [name] if name else CLIS:
        if program := find_program(candidate):
            return CLIS[candidate](candidate, [program])
    if name:
        remedy = f"install it with `npm install -g {CLIS[name].npm_package}`"
        raise Refusal("agent_missing", f"{name} is not on the PATH; {remedy}")
    message = f"none of {', '.join(CLIS)} is on the PATH"
    raise Refusal("agent_missing", f"{message}; install one, or give --agent-command")


def command_agent(line: str) -> Agent:
    """Any program. The line is split as a shell would split it, and no shell runs."""
    escaped = line.replace("\\", "\\\\") if sys.platform == "win32" else line
    try:
        name, *arguments = shlex.split(escaped)
    except ValueError:
        message = "--agent-command is empty or has an open quote; give a program and its arguments"
        raise Refusal("input_invalid", message) from None
    folder, file = os.path.split(os.path.expanduser(name))
    program = find_program(file, [os.path.abspath(folder)] if folder else None)
    if not program:
        message = f'"{name}" was not found or is not executable; correct --agent-command'
        raise Refusal("agent_missing", message)
    return Agent(file, [program, *arguments])
