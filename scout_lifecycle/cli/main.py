"""The entry points: pick a command, run it, print its result, and catch what is expected."""

import io
import os
import sys
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING, NoReturn

from scout_lifecycle import __version__
from scout_lifecycle.cli import output
from scout_lifecycle.cli.output import Result
from scout_lifecycle.helpers.wording import did_you_mean, display_path
from scout_lifecycle.problems import Refusal

if TYPE_CHECKING:
    from scout_lifecycle.cli.arguments import Parser

GROUPS = {
    "Surveys: keep what agents find, and pass it on": {
        "init": "Set up the git hooks and your agents' hooks",
        "list": "List the scouts that are kept",
        "show": "Print a scout's brief: its answer, and what has changed since",
        "share": "Stage local scouts for the team, or list those that are unshared",
        "search": "Find scouts by their words",
        "import": "Keep the surveys in past Claude Code and Codex transcripts",
        "capture": "Keep an answer by hand, in prose or JSON",
    },
    "Reports: validate on commit, archive on close": {
        "prep": "Reserve a scout and make its prompt",
        "validate": "Check stored scouts and settings, or with --input a draft",
        "commit": "Store a draft as a report and free its slot",
        "close": "Record a feature's close, archive its scouts and stage the result",
        "archive": "Archive and stage the scouts of one feature, or of every closed one",
        "attach": "Give a local scout a feature",
        "doctor": "Print advisories; with --fix, prune what is old",
    },
    "Checking and clearing": {
        "ci": "Check the shared scouts and what a change does to them; writes nothing",
        "evidence": "Check each cited place against today's code",
        "recall": "Say what is known of these files, at today's lines",
        "summary": "Count the scouts that were kept, offered and opened",
        "discard": "Delete local scouts or drafts",
        "retire": "Mark scouts as acted on, or as replaced",
        "retract": "Take shared scouts and their bullets out, for good",
    },
    "Running agents and hooks": {
        "run": "Have an agent write a whole report",
        "spike": "Try approaches side by side in throwaway worktrees",
        "hook": "What the git hooks and the agent hooks run",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}

# A command lives in the module of its own name, unless it is listed here.
_SHARED_MODULES = {
    "archive": "close",
    "import": "import_",
    **dict.fromkeys(("list", "recall"), "search"),
    **dict.fromkeys(("attach", "discard"), "attach_discard"),
    **dict.fromkeys(("retire", "retract"), "retire_retract"),
}
AIOSON_SPELLINGS = {
    "scout:prep": "prep",
    "scout:validate": "validate",
    "scout:commit": "commit",
    "feature:close": "close",
    "memory:summary": "summary",
}
FINE, PROBLEMS, REFUSED, INTERRUPTED, PIPE_CLOSED = 0, 1, 2, 130, 141


def main(arguments: list[str]) -> int:
    # This is read before parsing, so that a usage error is JSON too.
    has_json_format = "--format=json" in arguments or ("--format", "json") in pairwise(arguments)
    as_json = "--json" in arguments or has_json_format
    status = REFUSED
    try:
        return _dispatch([word for word in arguments if word != "--json"], as_json)
    except BrokenPipeError:
        return PIPE_CLOSED
    except KeyboardInterrupt:
        status = INTERRUPTED
        refusal = Refusal("interrupted", "interrupted; run the command again to finish")
    except (OSError, UnicodeEncodeError) as error:
        refusal = Refusal("io_error", _in_words(error))
    except Refusal as expected:
        refusal = expected
    output.print_refusal(refusal, as_json=as_json)
    return status


def run_and_exit(arguments: list[str]) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = "utf-8" if sys.platform == "win32" else None  # Windows pipes use cp1252.
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    status = main(arguments)
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)  # A short process gains nothing from tearing its modules down.


def parser_for(name: str) -> "Parser":
    from scout_lifecycle.cli.arguments import Parser

    parser = Parser(name, COMMANDS[name])
    module = import_module(f"scout_lifecycle.cli.{_SHARED_MODULES.get(name, name)}")
    getattr(module, f"{name}_arguments")(parser)
    parser.set_defaults(run=getattr(module, f"{name}_command"))
    return parser


def _dispatch(words: list[str], as_json: bool) -> int:
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    name, *rest = words or ["--help"]
    output_format = "text"
    result = _run_without_parser(name, rest)
    if result is None:
        args = parser_for(_command(name)).read(rest, json=as_json)
        args.command = name  # `summary` prints one more line under AIOSON's spelling.
        result = args.run(args)
        output_format = getattr(args, "format", "text") or _default_format()
    _print(result, "json" if as_json else output_format)
    return FINE if result.ok else PROBLEMS


def _run_without_parser(name: str, rest: list[str]) -> Result | None:
    """The commonest command lines have no flag to read, and are spared argparse."""
    if name in ("-h", "--help", "--version"):
        lines = [__version__] if name == "--version" else _overview()
        return Result({"version": __version__}, lines)
    if name == "hook" and rest == ["pre-commit"]:
        from scout_lifecycle.cli.hook import run_stage

        return run_stage("pre-commit")
    has_flags = any(word.startswith("-") for word in rest)
    if name == "search" and rest and not has_flags:
        from scout_lifecycle.cli.search import search_words

        return search_words(rest)
    return None


def _default_format() -> str:
    return "github" if os.environ.get("GITHUB_ACTIONS") == "true" else "text"


def _in_words(error: OSError | UnicodeEncodeError) -> str:
    if isinstance(error, UnicodeEncodeError):
        what = f"this locale's encoding, {error.encoding}, cannot spell {error.object[-200:]!a}"
        return f"{what}; use a UTF-8 locale, or set PYTHONUTF8=1"
    subject = f"{display_path(os.fsdecode(error.filename))}: " if error.filename else ""
    return f"{subject}{error.strerror or error}; check permissions and free space, then try again"


def _command(word: str) -> str:
    name = AIOSON_SPELLINGS.get(word, word)
    if name not in COMMANDS:
        hint = did_you_mean(name, [*COMMANDS, *AIOSON_SPELLINGS])
        raise Refusal("input_invalid", f'"{name}" is not a command{hint}; see `scout --help`')
    return name


def _print(result: Result, output_format: str) -> None:
    if output_format == "text":
        output.print_text(result)
    elif output_format == "json":
        output.print_json(result)
    else:
        from scout_lifecycle.cli.ci_formats import PRINTERS

        PRINTERS[output_format](result)
    sys.stdout.flush()


def _overview() -> list[str]:
    lines = ["usage: scout COMMAND [options]", ""]
    for heading, commands in GROUPS.items():
        lines.append(heading)
        lines += [f"  {name:<10}{summary}" for name, summary in commands.items()]
        lines.append("")
    return [*lines, "`scout COMMAND --help` says more."]
