"""What one run knows of one project. Each fact is read once, and only if it is asked for."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle import settings
from scout_lifecycle.features.registry import Registry
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.parallel import in_background
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal, as_warnings
from scout_lifecycle.project import (
    REGISTRY,
    inspect_project,
    project_root,
    require_good_settings,
)
from scout_lifecycle.reports import store
from scout_lifecycle.reports.check import Checked, Report, check_file
from scout_lifecycle.reports.store import StoredFile
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import Snapshot


class RuntimeScout(NamedTuple):
    """A valid runtime scout."""

    report: Report
    path: str
    own: bool  # of this work tree; only those may stop a commit


class Survey:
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
    def registry(self) -> Registry:
        return Registry(self._read(self.root / REGISTRY))

    @cached_property
    def staged_registry(self) -> Registry:
        if self._as_staged and REGISTRY in self._staged:
            return self.registry
        return Registry(self._staged.get(REGISTRY))

    @cached_property
    def runtime(self) -> list[Checked]:
        """This work tree's stored runtime scouts, valid or not."""
        return [check_file(*file) for file in self._runtime_files[0]]

    @property
    def drafts(self) -> list[StoredFile]:
        return self._runtime_files[1]

    @cached_property
    def sources(self) -> list[RuntimeScout]:
        """This work tree's valid scouts, and those of the repository's other work trees."""
        own = (RuntimeScout(s.value, s.path, True) for s in self.runtime if not s.problems)
        return [
            *own,
            *(RuntimeScout(s.value, s.path, False) for s in self._elsewhere if not s.problems),
        ]

    def newly_closed(self) -> set[str]:
        """The features whose close is staged, and not yet committed."""
        try:
            before = Registry(self.index.at("HEAD").read([REGISTRY]).get(REGISTRY))
        except Refusal:  # the next commit may be the one that makes it readable
            before = Registry(None)
        return self.staged_registry.closed - before.closed

    def problems_of(self, slugs: Collection[str]) -> list[Problem]:
        """What is wrong with the scouts that may be of these features. Only our own are errors."""

        def of(scouts: list[Checked]) -> list[Problem]:
            return [p for s in scouts if s.problems and _may_be_of(s, slugs) for p in s.problems]

        return [*of(self.runtime), *as_warnings(of(self._elsewhere))]

    @cached_property
    def _elsewhere(self) -> list[Checked]:
        found = []
        for top in checkouts.other_work_trees(self.git) if self.has_git else ():
            twin = self.project._replace(root=top / self.index.prefix)
            with suppress(Refusal, OSError):  # its own commits will say what is wrong there
                found += [check_file(*file) for file in store.runtime_files(twin)[0]]
        return found

    @cached_property
    def _runtime_files(self) -> tuple[list[StoredFile], list[StoredFile]]:
        return store.runtime_files(self.project)

    @cached_property
    def _staged(self) -> dict[str, bytes]:
        return self.index.read([REGISTRY, *settings.SCHEMA_OF]) if self.has_git else {}

    def _read(self, path: Path) -> bytes | None:
        name = path.relative_to(self.root).as_posix()
        # An empty blob is a file that is only intended to be added.
        if self._as_staged and self._staged.get(name):
            return self._staged[name]
        content = files.read_if_present(path)
        # A sparse checkout may have left the file out of the work tree.
        if content is None and self.has_git and checkouts.may_be_sparse(self.git):
            return self._staged.get(name)
        return content


def surveys(start: str | Path = ".", *, as_staged: bool = False) -> list[Survey]:
    """The project that `start` lies in, and every project below it."""
    root = project_root(start)
    git = Git.around(root) if as_staged else Git.find(root)
    if git is None:
        return [Survey(root, None)]
    nested = in_background(partial(checkouts.nested_roots, git, root))
    first = Survey(root, git, as_staged=as_staged)
    return [first, *(Survey(each, git, as_staged=as_staged) for each in nested())]


def checked_surveys(start: str | Path = ".") -> list[Survey]:
    """As `surveys`, for a command that acts: bad settings stop it."""
    found = surveys(start)
    require_good_settings(settings_problems(found))
    return found


def settings_problems(found: Sequence[Survey]) -> list[Problem]:
    return [problem for survey in found for problem in survey.settings_problems]


def one_of(found: Sequence[Survey], has: Callable[[Survey], bool]) -> Survey:
    """The project that has what a command names, so that it also runs from a monorepo's top."""
    having = [survey for survey in found if has(survey)] if len(found) > 1 else []
    if len(having) > 1 and having[0] is not found[0]:
        folders = ", ".join(display_path(survey.root) for survey in having)
        raise Refusal("input_invalid", f"that name is in {folders}; run this in the one you mean")
    return having[0] if having else found[0]


def _may_be_of(scout: Checked, slugs: Collection[str]) -> bool:
    if isinstance(scout.value, dict) and isinstance(scout.value.get("feature_slug"), str):
        return scout.value["feature_slug"].strip().lower() in slugs
    return store.slug_in(Path(scout.path).stem) in slugs
