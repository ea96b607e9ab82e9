"""SARIF 2.1.0, as GitHub's code scanning takes it."""

import os
from typing import Any
from urllib.parse import quote

from scout_lifecycle import __version__
from scout_lifecycle.cli.output.console import print_document
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.cli.output.services import repository_path
from scout_lifecycle.helpers.escape import printable
from scout_lifecycle.problems import Problem

MAX_RESULTS = 25_000


def print_result(result: Result) -> None:
    problems = sorted(result.problems, key=lambda problem: problem.level != "error")[:MAX_RESULTS]
    rules = [_rule(code) for code in sorted({problem.code for problem in problems})]
    driver = {"name": "scout-lifecycle", "version": __version__, "rules": rules}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(problem) for problem in problems],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    print_document({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _rule(code: str) -> dict[str, Any]:
    title = code.replace("_", " ").capitalize()
    return {
        "id": code,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}, found among a project's scout reports."},
        "help": {"text": f"The message gives the remedy. See {code} in docs/troubleshooting.md."},
    }


def _result(problem: Problem) -> dict[str, Any]:
    location = {
        "artifactLocation": {"uri": quote(os.fsencode(repository_path(problem)))},
        "region": {"startLine": problem.line, "startColumn": problem.column},
    }
    # SARIF reads [text](target) in a plain message as a link.
    text = printable(problem.message).replace("](", "\\](")
    return {
        "ruleId": problem.code,
        "level": "note" if problem.level == "notice" else problem.level,
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
    }
