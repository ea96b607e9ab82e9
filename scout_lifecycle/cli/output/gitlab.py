"""GitLab's code quality report."""

from collections import Counter
from hashlib import sha256

from scout_lifecycle.cli.output.console import print_document
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.cli.output.services import repository_path
from scout_lifecycle.helpers.escape import printable

_SEVERITY = {"error": "major", "warning": "minor", "notice": "info"}


def print_result(result: Result) -> None:
    issues = []
    seen: Counter[str] = Counter()
    for problem in result.problems:
        path = repository_path(problem)
        # No line number, so that an issue stays the same one when text above it moves.
        # Equal fingerprints collapse, so a repeat is numbered.
        identity = ascii((problem.code, path, problem.field, problem.what))
        seen[identity] += 1
        issues.append(
            {
                "description": printable(problem.message),
                "check_name": problem.code,
                "fingerprint": sha256(f"{identity}{seen[identity]}".encode()).hexdigest(),
                "severity": _SEVERITY[problem.level],
                "location": {"path": path, "lines": {"begin": problem.line}},
            }
        )
    print_document(issues)
