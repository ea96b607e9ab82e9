"""A project with its git repository, its registry and its scouts, each read at most once."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from scout_lifecycle.features.registry import Registry
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import (
    REGISTRY,
    SETTINGS_AND_REGISTRY,
    Project,
    inspect_project,
    project_root,
    require_good_settings,
)
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import Snapshot


class ProjectState:
    """With `as_staged`, the settings and the registry are the index's, as a commit has them."""

    def __init__(self, root: Path, git: Git | None, *, as_staged: bool = False) -> None:
        self.root = root
        self.has_git = git is not None
        self._git = git
        self._as_staged = as_staged
        self.project, self.settings_problems = inspect_project(root, self._read)

    @property
    def git(self) -> Git:
        """Outside a repository, asking for this is refused."""
        return self._git or Git.around(self.root)

    @cached_property
    def index(self) -> Snapshot:
        return Snapshot(self.git, self.root)

    @cached_property
    def store(self) -> Store:
        return Store(self.project, self._git)

    @cached_property
    def registry(self) -> Registry:
        return Registry(self._read(self.root / REGISTRY))

    @cached_property
    def staged_registry(self) -> Registry:
        if self._as_staged and self._staged.get(REGISTRY):
            return self.registry
        return Registry(self._staged.get(REGISTRY))

    @cached_property
    def _staged(self) -> dict[str, bytes]:
        return self.index.read(SETTINGS_AND_REGISTRY) if self.has_git else {}

    def _read(self, path: Path) -> bytes | None:
        name = path.relative_to(self.root).as_posix()
        # `git add --intent-to-add` leaves an empty blob, which is not the file's content yet.
        if self._as_staged and self._staged.get(name):
            return self._staged[name]
        content = files.read_if_present(path)
        # A sparse checkout may have left the file out of the work tree.
        if content is None and self.has_git and checkouts.may_be_sparse(self.git):
            return self._staged.get(name)
        return content


def open_projects(
    start: str | Path = ".", *, as_staged: bool = False, git: Git | None = None
) -> list[ProjectState]:
    """The project that `start` lies in, and every project below it, good settings or bad."""
    root = project_root(start)
    git = git or (Git.around(root) if as_staged else Git.find(root))
    first = ProjectState(root, git, as_staged=as_staged)
    below = checkouts.nested_roots(git, root) if git else ()
    return [first, *(ProjectState(each, git, as_staged=as_staged) for each in below)]


def usable_projects(project: Project) -> list[ProjectState]:
    """As `open_projects`, for changing files. One below with bad settings is left out."""
    first, *below = open_projects(project.root)
    require_good_settings(first.settings_problems)
    return [first, *(state for state in below if not state.settings_problems)]


def project_that_has(project: Project, has: Callable[[ProjectState], bool]) -> ProjectState:
    """This project or the one below that has what a command names, as from a monorepo's top."""
    found = open_projects(project.root)
    having = [state for state in found if has(state)] if len(found) > 1 else []
    if len(having) > 1 and having[0] is not found[0]:
        folders = ", ".join(display_path(state.root) for state in having)
        raise Refusal("input_invalid", f"that name is in {folders}; run this in the one you mean")
    chosen = (having or found)[0]
    require_good_settings(chosen.settings_problems)
    return chosen
