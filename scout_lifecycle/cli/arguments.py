"""The parser, and the arguments that several commands share."""

import argparse
from functools import partial
from typing import NoReturn

from scout_lifecycle.helpers.wording import did_you_mean
from scout_lifecycle.problems import Refusal

FORMATS = ("text", "json", "github", "sarif", "gitlab", "junit")


class Parser(argparse.ArgumentParser):
    """A parser whose errors are refusals, so that `--json` holds for them too."""

    def __init__(self, command: str, description: str) -> None:
        # A fixed width spares argparse from importing shutil to ask the terminal.
        formatter = partial(argparse.HelpFormatter, width=80)
        super().__init__(
            f"scout {command}",
            description=description,
            formatter_class=formatter,
            allow_abbrev=False,
        )
        self.add_argument("--json", action="store_true", help="print one JSON object")

    def read(self, arguments: list[str], *, json: bool) -> argparse.Namespace:
        """Parse, with options and positional arguments in any order."""
        parsed, unknown = self.parse_known_args(arguments)
        if unknown:
            parsed, unknown = self.parse_known_intermixed_args(arguments)
        if unknown:
            hint = did_you_mean(unknown[0].partition("=")[0], self._option_string_actions)
            self.error(f"unknown argument {unknown[0]}{hint}")
        parsed.json = json
        return parsed

    def error(self, message: str) -> NoReturn:
        raise Refusal(
            "input_invalid",
            f"{message}; see `{self.prog} --help`",
            details=[{"field": "arguments", "reason": message}],
        )

    def add_project(self) -> None:
        self.add_argument(
            "project", nargs="?", default=".", help="the project's folder (default: this one)"
        )

    def add_dry_run(self, *aliases: str) -> None:
        self.add_argument(
            "--dry-run",
            *aliases,
            action="store_true",
            help="say what would change, and change nothing",
        )

    def add_format(self, *more: str) -> None:
        self.add_argument(
            "--format",
            choices=(*FORMATS, *more),
            help="default: github on GitHub Actions, else text",
        )
