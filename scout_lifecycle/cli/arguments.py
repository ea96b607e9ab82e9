"""The parser, and the arguments that several commands share."""

import argparse
from functools import partial
from typing import Any, NoReturn

from scout_lifecycle.helpers.wording import did_you_mean
from scout_lifecycle.problems import Refusal

_FORMATS = ("text", "json", "github", "sarif", "gitlab", "junit")


class Parser(argparse.ArgumentParser):
    """A parser whose errors are refusals, so that `--json` holds for them too."""

    def __init__(self, command: str, description: str) -> None:
        # A fixed width spares argparse from importing shutil to ask the terminal.
        formatter = partial(argparse.HelpFormatter, width=80)
        name = f"scout {command}"
        super().__init__(
            name, description=description, formatter_class=formatter, allow_abbrev=False
        )
        self.add_flag("--json", "print one JSON object")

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
        details = [{"field": "arguments", "reason": message}]
        raise Refusal("input_invalid", f"{message}; see `{self.prog} --help`", details=details)

    def add_flag(self, name: str, meaning: str) -> None:
        self.add_argument(name, action="store_true", help=meaning)

    def add_option(self, name: str, metavar: str, meaning: str, **more: Any) -> None:
        self.add_argument(name, metavar=metavar, help=meaning, **more)

    def add_project(self) -> None:
        meaning = "the project's folder (default: this one)"
        self.add_argument("project", nargs="?", default=".", help=meaning)

    def add_dry_run(self, *aliases: str) -> None:
        meaning = "say what would change, and change nothing"
        self.add_argument("--dry-run", *aliases, action="store_true", help=meaning)

    def add_format(self, *more: str) -> None:
        meaning = "default: github on GitHub Actions, else text"
        self.add_argument("--format", choices=(*_FORMATS, *more), help=meaning)
