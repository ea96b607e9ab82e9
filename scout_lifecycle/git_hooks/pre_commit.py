"""Before a commit: validate, guard what enters history, archive at a close, remind and advise.

An ordinary commit has nothing to change, so the code that changes things is imported only when
there is work for it.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from scout_lifecycle.checks.commit import check_commit, pending_archival, quick_advisories
from scout_lifecycle.features.due import reports_of_open_features, waiting_scouts
from scout_lifecycle.features.reminder import sort_cited_scouts
from scout_lifecycle.helpers.wording import command, scout_command
from scout_lifecycle.problems import Problem, Refusal, as_warnings, has_errors
from scout_lifecycle.project import require_good_settings
from scout_lifecycle.setup.status import missing_hooks
from scout_lifecycle.store.clearing import clear_archived_copies
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.runtime import is_runtime_file
from scout_lifecycle.store.scouts import Store, open_stores
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.alias import point_at_this_program
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import staged_changes

if TYPE_CHECKING:
    from scout_lifecycle.features.archiving import Archived


class BeforeCommit(NamedTuple):
    problems: list[Problem]  # an error among these stops the commit
    archived: list["Archived"]
    advisories: list[Problem]
    unshared: list[str]  # the ids of the local scouts to remind the person of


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
        self._usable_stores = [store for store in self._stores if not store.settings_problems]
        self._staged = staged_changes(git)
        self._problems: list[Problem] = []
        self._archived: list[Archived] = []
        self._unshared: list[str] = []

    def run(self) -> BeforeCommit:
        steps = self._steps
        point_at_this_program(self._git)
        for store in self._usable_stores:
            store.back_up()
        may_change = self._in_commit and ("validate" in steps or "archive" in steps)
        if may_change:
            self._unstage_runtime_files()
        if "validate" in steps:
            self._in_each_project(self._validate)
        if may_change and not has_errors(self._problems):
            self._in_each_project(self._change)
        if self._may_archive and not has_errors(self._problems):
            for store in self._usable_stores:
                self._problems.extend(self._attend_to_local_scouts(store))
        problems = list(dict.fromkeys(self._problems))
        reported = set(as_warnings(problems))
        advice = [problem for problem in self._advise() if problem not in reported]
        return BeforeCommit(problems, self._archived, advice, self._unshared)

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
        names = [name for name in self._staged if self._is_staged_runtime_file(name)]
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

    def _is_staged_runtime_file(self, git_name: str) -> bool:
        if self._staged[git_name] == "D":
            return False
        for store in self._stores:
            for name in store.index.names_below_root([git_name]):
                if is_runtime_file(store.project, name):
                    return True
        return False

    def _validate(self, store: Store) -> list[Problem]:
        problems = check_commit(store, self._staged)[1]
        if not self._in_commit and store is self._stores[0]:
            # `pre-commit run --all-files` stages nothing, and asks about every file.
            from scout_lifecycle.checks.validate import check_paths

            problems += check_paths([str(store.root)])[1]
        return problems

    def _change(self, store: Store) -> list[Problem]:
        require_good_settings(store.settings_problems)
        _settle_journal(store)
        amended = self._amended_files(store)
        names = store.index.names_below_root([*self._staged, *amended])
        has_work = any(map(store.project.is_managed_file, names)) or bool(store.journal.entries())
        if not has_work and self._may_archive:
            has_work = bool(waiting_scouts(store, store.staged_registry.closed))
        if not has_work:
            return []

        from scout_lifecycle.git_hooks.changes import change_commit

        may_add = self._may_archive and not self._will_be_refused()
        archived = change_commit(
            store, self._staged, amended, may_take_back=self._may_archive, may_add=may_add
        )
        self._archived.append(archived)
        return list(archived.problems)

    def _amended_files(self, store: Store) -> list[str]:
        """The files of the commit that this one replaces, if it has scouts.

        An amend may take a secret out of the code, and then our quote of it must go too.
        """
        changed = self._changed_by_head
        if not any(map(store.project.is_managed_file, store.index.names_below_root(changed))):
            return []
        self._git.is_amending = checkouts.is_amend()
        return changed if self._git.is_amending else []

    @cached_property
    def _changed_by_head(self) -> list[str]:
        return history.files_changed_by_head(self._git)

    def _will_be_refused(self) -> bool:
        """Files of ours must not turn an empty commit, which git refuses, into one that passes."""
        return not self._staged and checkouts.would_refuse_empty_commit(self._git)

    def _attend_to_local_scouts(self, store: Store) -> list[Problem]:
        """Take what the settings ask for, and mention the rest. No failure stops the commit."""
        changed = set(store.index.names_below_root(self._staged))
        # A merge records other commits, and `git commit PATH` asks for those paths alone.
        may_take = not (checkouts.is_merging(self._git) or checkouts.is_commit_of_paths(self._git))
        try:
            clear_archived_copies(store)
            reports = reports_of_open_features(store) if may_take else []
            if reports and not self._will_be_refused():
                self._take(store, reports)
            surveys, to_mention = sort_cited_scouts(store, changed, may_take=may_take)
            self._unshared += [scout.id for scout in to_mention]
            if surveys:
                self._take(store, surveys)
        except Refusal as refusal:
            return as_warnings([*refusal.problems, refusal.as_problem(str(store.root))])
        except OSError as error:
            what = f"has local scouts that could not be looked after ({error})"
            remedy = "check permissions and free space"
            return [Problem("io_error", str(store.root), what, remedy, "warning")]
        return []

    def _take(self, store: Store, scouts: Sequence[Scout]) -> None:
        from scout_lifecycle.git_hooks.changes import take_by_setting

        archived = take_by_setting(store, scouts)
        self._archived.append(archived)
        self._problems += archived.problems

    def _advise(self) -> list[Problem]:
        """The advisories, all as warnings. Not even a failure to find them stops the commit."""
        steps = self._steps
        stores = self._usable_stores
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


def _settle_journal(store: Store) -> None:
    """What HEAD has can no longer be backed out, and a survey among it is shared for good."""
    committed = store.journal.committed()
    if not committed:
        return
    ids = store.journaled_ids()
    for name in committed:
        if survey := store.surveys.local.get(ids.get(name, "")):
            store.set_state(survey, "staged")
    store.journal.forget(committed)
