"""Choose the agent: from the command line or the PATH, and never from a file in the project."""

import os
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.agents.clis import CLIS, Cli
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.processes import run_process
from scout_lifecycle.helpers.programs import find_program
from scout_lifecycle.helpers.wording import command, did_you_mean
from scout_lifecycle.problems import Refusal

_HELP_SECONDS = 60


class Agent(NamedTuple):
    name: str
    command: list[str]  # The program's path is absolute, since it starts in another folder.
    cli: Cli | None = None  # Without one, all of the program's stdout is its answer.
    help_text: str = ""  # what the CLI printed for its `help_arguments`

    def require_budget(self) -> None:
        if not (self.cli and self.cli.budget_kept_by):
            capable = " or ".join(name for name, cli in CLIS.items() if cli.budget_kept_by)
            raise Refusal(
                "max_cost_unsupported",
                f"--max-cost cannot be kept, since {self.name} reports no cost and takes no "
                f"budget; bound the run with --deadline, or use --agent {capable}",
            )


def cli_agent(name: str | None = None) -> Agent:
    """The CLI of that name, or else the first that we know and that is on the PATH."""
    if name is not None and name not in CLIS:
        message = f'"{name}" is not an agent{did_you_mean(name, CLIS)}'
        raise Refusal("input_invalid", f"{message}; use one of {', '.join(CLIS)}")
    for cli in [CLIS[name]] if name else CLIS.values():
        if program := find_program(cli.name):
            return Agent(cli.name, [program], cli, _help_text(cli, program))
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


def _help_text(cli: Cli, program: str) -> str:
    if not cli.help_arguments:
        return ""
    output, deadline = bytearray(), Deadline(_HELP_SECONDS)
    status = run_process(
        [program, *cli.help_arguments],
        Path(program).parent,  # Started in the project, it might load the project's settings.
        os.environ,
        stdout=output.extend,
        stderr=output.extend,
        must_stop=lambda: deadline.passed,
    )
    if status != 0:
        help_command = command(cli.name, *cli.help_arguments)
        what = f"{help_command} failed, so we cannot tell which version {cli.name} is"
        raise Refusal("agent_failed", f"{what}; run that command to see why")
    return output.decode(errors="replace")
