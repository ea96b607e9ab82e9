"""Before a commit: validate, guard what enters history, archive and advise.

An ordinary commit has nothing to change, so the code that changes things is imported only when
there is work for it.
"""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scout_lifecycle.checks.commit import check_commit, pending_archival, quick_advisories
from scout_lifecycle.features.due import DueFeatures, due_scouts, scouts_to_attach
from scout_lifecycle.helpers.wording import command, scout_command
from scout_lifecycle.problems import Problem, Refusal, as_warnings, has_errors
from scout_lifecycle.project import require_good_settings
from scout_lifecycle.setup.status import missing_hooks
from scout_lifecycle.store.runtime import is_runtime_file
from scout_lifecycle.store.scouts import Store, open_stores
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.hooks import note_program
from scout_lifecycle.vcs.snapshot import staged_changes

if TYPE_CHECKING:
    from scout_lifecycle.features.closing import Archived


class BeforeCommit(NamedTuple):
    problems: list[Problem]  # an error among these stops the commit
    archived: list["Archived"]
    advisories: list[Problem]


def before_commit(git: Git, steps: Collection[str]) -> BeforeCommit:
    """Run these steps in every project. Outside `git commit`, they only check and report."""
    return _Hook(git, steps).run()


class _Hook:
    def __init__(self, git: Git, steps: Collection[str]) -> None:
        self._git = git
        self._steps = steps
        self._in_commit = "GIT_INDEX_FILE" in git.env  # A run by hand or in CI does not set it.
        self._may_archive = "archive" in steps and checkouts.is_committing(git)
        self._stores = open_stores(as_staged=True, git=git)
        self._staged = staged_changes(git)
        self._problems: list[Problem] = []
        self._archived: list[Archived] = []

    def run(self) -> BeforeCommit:
        steps = self._steps
        note_program(self._git)
        for store in self._stores:
            if not store.settings_problems:
                store.back_up()
        may_change = self._in_commit and ("validate" in steps or "archive" in steps)
        if may_change:
            self._unstage_runtime_files()
        if "validate" in steps:
            self._in_each_project(self._validate)
        if may_change and not has_errors(self._problems):
            self._in_each_project(self._change)
        problems = list(dict.fromkeys(self._problems))
        reported = set(as_warnings(problems))
        advice = [problem for problem in self._advise() if problem not in reported]
        return BeforeCommit(problems, self._archived, advice)

    def _in_each_project(self, step: Callable[[Store], list[Problem]]) -> None:
        """Run a step. A nested project that the commit does not touch can only cause warnings."""
        for store in self._stores:
            is_touched = store is self._stores[0] or store.index.names_below_root(self._staged)
            if is_touched or not self._in_commit:
                self._problems += step(store)
                continue
            try:
                self._problems += as_warnings(step(store))
            except Refusal as refusal:
                problems = refusal.problems or [refusal.as_problem(str(store.root))]
                self._problems += as_warnings(problems)

    def _unstage_runtime_files(self) -> None:
        names = [
            name
            for name, status in self._staged.items()
            if status != "D"
            if any(
                is_runtime_file(s.project, n)
                for s in self._stores
                for n in s.index.names_below_root([name])
            )
        ]
        if not names:
            return

        from scout_lifecycle.vcs.staging import unstage

        unstage(self._git, names)
        tracked = [name for name in names if self._staged.pop(name) != "A"]
        others = f", with {len(names) - 1:,} more" if len(names) > 1 else ""
        what = f"is a runtime file, so it was taken out of the commit{others}"
        remedy = f"have git ignore such files with {scout_command('init')}"
        if tracked:
            paths = (f":/{name}" for name in tracked[:20])
            remedy = f"stop tracking it with {command('git', 'rm', '--cached', '--', *paths)}"
        path = str(self._git.top / (tracked or names)[0])
        self._problems.append(Problem("runtime_staged", path, what, remedy, "warning"))

    def _validate(self, store: Store) -> list[Problem]:
        problems = check_commit(store, self._staged)[1]
        if not self._in_commit and store is self._stores[0]:
            # `pre-commit run --all-files` stages nothing, and asks about every file.
            from scout_lifecycle.checks.validate import check_paths

            problems += check_paths([str(store.root)])[1]
        return problems

    def _change(self, store: Store) -> list[Problem]:
        require_good_settings(store.settings_problems)
        if just_archived := store.journal.committed():
            # An amend may take a secret out of the code, and then our quote of it must go too.
            self._git.is_amending = checkouts.is_amend()
            if not self._git.is_amending:
                store.journal.forget({Path(name).stem for name in just_archived})
        names = store.index.names_below_root(self._staged)
        due = DueFeatures(store)
        has_work = (
            any(map(store.project.is_managed_file, names))
            or store.journal.entries()
            or (
                self._may_archive
                and (scouts_to_attach(store, due, names) or due_scouts(store, due))
            )
        )
        if not has_work:
            return []

        from scout_lifecycle.git_hooks.changes import change_commit

        archived = change_commit(store, due, may_archive=self._may_archive)
        self._archived.append(archived)
        return list(archived.problems)

    def _advise(self) -> list[Problem]:
        """The advisories, all as warnings. Not even a failure to find them stops the commit."""
        steps = self._steps
        stores = [store for store in self._stores if not store.settings_problems]
        advice = [problem for store in self._stores for problem in store.settings_problems]
        try:
            if "doctor" in steps and stores:
                advice += quick_advisories(stores, history.recent_commits(self._git))
                advice += missing_hooks(self._git)
            if not self._may_archive and ("doctor" in steps or "archive" in steps):
                advice += [p for store in stores for p in pending_archival(store)]
        except (Refusal, OSError) as fault:
            what = f"could not be checked to the end ({fault})"
            remedy = f"{scout_command('doctor')} tries again"
            advice.append(Problem("doctor_failed", str(self._git.top), what, remedy))
        return as_warnings(advice)
