"""What the CI formats share."""

from functools import cache
from pathlib import Path

from scout_lifecycle.problems import Problem
from scout_lifecycle.project import work_tree_top


def repository_path(problem: Problem) -> str:
    """CI services name files from the top of the repository, wherever the command ran."""
    path = Path(problem.path)
    return (path.relative_to(_top()) if path.is_relative_to(_top()) else path).as_posix()


@cache
def _top() -> Path:
    return work_tree_top(Path.cwd()) or Path.cwd()
