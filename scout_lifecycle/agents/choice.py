"""Choose the agent: from the command line or the PATH, and never from a file in the project."""

import os
import shlex
import shutil
from typing import NamedTuple

from scout_lifecycle.agents.clis import CLIS, Cli
from scout_lifecycle.helpers.wording import did_you_mean
from scout_lifecycle.problems import Refusal


class Agent(NamedTuple):
    name: str
    command: list[str]  # the program's path is absolute, since it starts in another folder
    cli: Cli | None = None  # with none, all of stdout is the final text

    def require_budget(self) -> None:
        if not (self.cli and self.cli.budget_kept_by):
            able = " or ".join(name for name, cli in CLIS.items() if cli.budget_kept_by)
            raise Refusal(
                "max_cost_unsupported",
                f"--max-cost cannot be kept, since {self.name} reports no cost and takes no "
                f"budget; bound the run with --deadline, or use --agent {able}",
            )


def cli_agent(name: str | None = None) -> Agent:
    """The CLI of that name, or else the first of ours on the PATH."""
    if name is not None and name not in CLIS:
        message = f'"{name}" is not an agent{did_you_mean(name, CLIS)}'
        raise Refusal("input_invalid", f"{message}; use one of {', '.join(CLIS)}")
    # A relative entry, such as ".", would let the project supply the program.
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    for candidate in [name] if name else CLIS:
        program = shutil.which(candidate, path=path)
        if program and os.path.isabs(program):
            return Agent(candidate, [program], CLIS[candidate])
    if name:
        remedy = f"install it with `npm install -g {CLIS[name].npm_package}`"
        raise Refusal("agent_missing", f"{name} is not on the PATH; {remedy}")
    message = f"none of {', '.join(CLIS)} is on the PATH"
    raise Refusal("agent_missing", f"{message}; install one, or give --agent-command")


def command_agent(line: str) -> Agent:
    """Any program. The line is split as a shell would split it, and no shell runs."""
    try:
        name, *arguments = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError:
        message = "--agent-command is empty or has an open quote; give a program and its arguments"
        raise Refusal("input_invalid", message) from None
    program = shutil.which(os.path.expanduser(name))
    if not program:
        message = f'"{name}" was not found or is not executable; correct --agent-command'
        raise Refusal("agent_missing", message)
    return Agent(os.path.basename(name), [os.path.abspath(program), *arguments])
