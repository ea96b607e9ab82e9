"""The flags that `scout run` and `scout spike` share."""

import math
from argparse import ArgumentTypeError, Namespace
from contextlib import suppress

from scout_lifecycle.agents.agent import Agent
from scout_lifecycle.agents.choice import cli_agent, command_agent
from scout_lifecycle.agents.clis import CLIS
from scout_lifecycle.cli.arguments import Parser


def add_agent_flags(parser: Parser, *, deadline: int) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--agent", choices=CLIS, help="default: the first on the PATH")
    which.add_argument(
        "--agent-command",
        metavar="CMD",
        help="any program, run with no shell: the prompt is its stdin, the answer its stdout",
    )
    meaning = f"for the whole run (default: {deadline})"
    parser.add_option("--deadline", "SECONDS", meaning, type=_positive, default=deadline)
    parser.add_option("--max-cost", "USD", "for the whole run (claude, opencode)", type=_positive)


def chosen_agent(args: Namespace) -> Agent:
    line = args.agent_command
    agent = cli_agent(args.agent) if line is None else command_agent(line)
    agent.require_budget(args.max_cost)
    return agent


def _positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise ArgumentTypeError(f'"{text}" is not a number above 0')
