"""The flags that `scout run` and `scout spike` share."""

import argparse
import math

from scout_lifecycle.agents.choice import Agent, cli_agent, command_agent
from scout_lifecycle.agents.clis import CLIS


def add_agent_flags(parser: argparse.ArgumentParser, *, deadline: int) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--agent", choices=CLIS, help="default: the first on the PATH")
    which.add_argument(
        "--agent-command",
        metavar="CMD",
        help="any program, run with no shell: the prompt is its stdin, the answer its stdout",
    )
    parser.add_argument(
        "--deadline",
        type=_positive,
        default=deadline,
        metavar="SECONDS",
        help=f"for the whole run (default: {deadline})",
    )
    parser.add_argument(
        "--max-cost", type=_positive, metavar="USD", help="for the whole run (claude, opencode)"
    )


def chosen_agent(args: argparse.Namespace) -> Agent:
    line = args.agent_command
    agent = cli_agent(args.agent) if line is None else command_agent(line)
    if args.max_cost is not None:
        agent.require_budget()
    return agent


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f'"{text}" is not a number above 0')
