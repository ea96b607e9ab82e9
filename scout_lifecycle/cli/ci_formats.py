"""Print a result in the formats that CI services read. `PRINTERS` has them by name."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from scout_lifecycle import __version__
from scout_lifecycle.cli.output import (
    Result,
    plain_lines,
    print_document,
    print_lines,
    problem_line,
)
from scout_lifecycle.helpers.escape import markdown, printable
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import work_tree_top

_TOOL = "scout-lifecycle"
_MAX_SARIF_RESULTS = 25_000
_MAX_ROWS = 200
_MAX_SUMMARY_BYTES = 1_000_000  # GitHub drops a step summary of over 1 MiB.

_GITLAB_SEVERITY = {"error": "major", "warning": "minor", "notice": "info"}


def print_github(result: Result) -> None:
    """An annotation for each problem, and the Markdown page as the step's summary."""
    sys.stdout.writelines(f"{_annotation(problem)}\n" for problem in result.problems)
    result = result._replace(lines=list(result.lines))  # The lines are read twice.
    # GitHub shows only ten annotations of a level, so the log gives the total.
    print_lines([*result.lines, f"{count(len(result.problems), 'annotation')} in all."])
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        _append_summary(summary, _markdown_page(result))


def _append_summary(path: str, blocks: Iterable[str]) -> None:
    room = _MAX_SUMMARY_BYTES
    with open(path, "ab") as page:
        for block in blocks:
            content = f"{block}\n\n".encode()
            if len(content) > room:
                page.write(b"The rest is too long for this page.\n")
                return
            room -= page.write(content)


def print_markdown(result: Result) -> None:
    # Markdown must be UTF-8 whatever the encoding of stdout is, so the bytes are written.
    sys.stdout.buffer.write(("\n\n".join(_markdown_page(result)) + "\n").encode())


def print_gitlab(result: Result) -> None:
    """A code quality report."""
    _log_to_stderr(result)
    issues = [
        {
            "description": printable(problem.message),
            "check_name": problem.code,
            "fingerprint": fingerprint,
            "severity": _GITLAB_SEVERITY[problem.level],
            "location": {"path": _path_in_repo(problem.path), "lines": {"begin": problem.line}},
        }
        for problem, fingerprint in _with_fingerprints(result.problems)
    ]
    print_document(issues)


def print_sarif(result: Result) -> None:
    """SARIF 2.1.0, as GitHub's code scanning takes it."""
    _log_to_stderr(result)
    problems = _errors_first(result.problems)[:_MAX_SARIF_RESULTS]
    rules = [_sarif_rule(code) for code in sorted({problem.code for problem in problems})]
    run = {
        "tool": {"driver": {"name": _TOOL, "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(*pair) for pair in _with_fingerprints(problems)],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    print_document({"$schema": schema, "version": "2.1.0", "runs": [run]})


def print_junit(result: Result) -> None:
    """A test case for each problem. Only an error is a failure."""
    _log_to_stderr(result)
    failures = sum(problem.level == "error" for problem in result.problems)
    totals = {"tests": str(len(result.problems) or 1), "failures": str(failures), "errors": "0"}
    suites = Element("testsuites", totals)
    suite = SubElement(suites, "testsuite", totals, name=_TOOL)
    for problem in result.problems:
        path, message = _xml_text(_path_in_repo(problem.path)), _xml_text(problem.message)
        name = f"{path}:{problem.line}:{problem.column} {problem.code}"
        case = SubElement(suite, "testcase", classname=path, name=name, file=path)
        if problem.level == "error":
            SubElement(case, "failure", type=problem.code, message=message).text = message
        else:
            SubElement(case, "system-out").text = f"{problem.level}: {message}"
    if not result.problems:  # Some services take an empty suite for a run that failed.
        SubElement(suite, "testcase", classname=_TOOL, name="scouts are valid")
    ElementTree.indent(suites)
    print(ElementTree.tostring(suites, "us-ascii", xml_declaration=True).decode())


PRINTERS: dict[str, Callable[[Result], None]] = {
    "github": print_github,
    "markdown": print_markdown,
    "gitlab": print_gitlab,
    "sarif": print_sarif,
    "junit": print_junit,
}


def place_link(label: str, path: str, line: int | None = None, commit: str | None = None) -> str:
    """Markdown that shows the label, as a link to the file where a CI service hosts it."""
    variable = os.environ.get
    if variable("GITHUB_REPOSITORY"):
        server = variable("GITHUB_SERVER_URL", "https://github.com")
        site, commit = f"{server}/{variable('GITHUB_REPOSITORY')}", commit or variable("GITHUB_SHA")
    elif variable("CI_PROJECT_URL"):
        site, commit = f"{variable('CI_PROJECT_URL')}/-", commit or variable("CI_COMMIT_SHA")
    else:
        return markdown(label)
    name = _path_in_repo(path)
    if not commit or os.path.isabs(name):
        return markdown(label)
    anchor = f"#L{line}" if line else ""
    return f"[{markdown(label)}]({site}/blob/{commit}/{quote(os.fsencode(name))}{anchor})"


def _path_in_repo(path: str) -> str:
    """A file's name from the top of its repository, even if a link led to it."""
    folder, name = os.path.split(path)
    return (_folder_in_repository(folder) / name).as_posix()


@cache
def _folder_in_repository(folder: str) -> Path:
    for path in (Path(os.path.realpath(folder)), Path(folder)):
        for top in (work_tree_top(Path.cwd()), work_tree_top(path)):
            if top and path.is_relative_to(top):
                return path.relative_to(top)
    return Path(folder)


def _log_to_stderr(result: Result) -> None:
    """A job redirects stdout to the report's file, so its log gets the outcome on stderr."""
    print_lines([*map(problem_line, result.problems), *result.lines], sys.stderr)


def _errors_first(problems: Sequence[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: problem.level != "error")


def _with_fingerprints(problems: Sequence[Problem]) -> Iterator[tuple[Problem, str]]:
    """A fingerprint omits the line, to survive a move. It is unique, as CI merges equal ones."""
    seen: Counter[str] = Counter()
    for problem in problems:
        identity = ascii((problem.code, _path_in_repo(problem.path), problem.field, problem.what))
        seen[identity] += 1
        yield problem, sha256(f"{identity}{seen[identity]}".encode()).hexdigest()


def _markdown_page(result: Result) -> Iterator[str]:
    """The blocks of a Markdown page: the outcome, the problems, then the command's review."""
    yield "## Scouts"
    yield from map(markdown, plain_lines(result.lines))
    # Every notice is about a scout that the change outdates, and the review lists those itself.
    problems = [p for p in result.problems if not (result.review and p.level == "notice")]
    rows = []
    for problem in _errors_first(problems)[:_MAX_ROWS]:
        place = f"{_path_in_repo(problem.path)}:{problem.line}"
        rows.append(f"| {problem.level} | {markdown(place)} | {markdown(problem.message)} |")
    if rows:
        yield "\n".join(["| Level | Where | Problem |", "|---|---|---|", *rows])
    if len(problems) > len(rows):
        yield f"This table leaves out {len(problems) - len(rows):,} more."
    if result.review:
        yield from result.review()


def _annotation(problem: Problem) -> str:
    properties = {
        "file": _path_in_repo(problem.path),
        "line": str(problem.line),
        "col": str(problem.column),
        "title": problem.code,
    }
    listed = []
    for name, value in properties.items():
        escaped = _annotation_text(value).replace(":", "%3A").replace(",", "%2C")
        listed.append(f"{name}={escaped}")
    return f"::{problem.level} {','.join(listed)}::{_annotation_text(problem.message)}"


def _annotation_text(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _sarif_rule(code: str) -> dict[str, Any]:
    title = code.replace("_", " ").capitalize()
    return {
        "id": code,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}, found among a project's scouts."},
        "help": {"text": f"The message gives the remedy. See {code} in docs/troubleshooting.md."},
    }


def _sarif_result(problem: Problem, fingerprint: str) -> dict[str, Any]:
    line, column = problem.line, problem.column
    region = {"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + 1}
    uri = quote(os.fsencode(_path_in_repo(problem.path)))
    # In a plain message, SARIF reads [text](target) as a link and {0} as a placeholder.
    text = printable(problem.message).replace("](", "\\](").replace("{", "{{").replace("}", "}}")
    return {
        "ruleId": problem.code,
        "level": "note" if problem.level == "notice" else problem.level,
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        # GitHub's upload works out `primaryLocationLineHash` itself, and warns of any other value.
        "partialFingerprints": {"scoutProblem/v1": fingerprint},
    }


def _xml_text(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "", printable(text))  # XML forbids these two as well.
