"""Before a commit: validate, guard what enters history, archive at a close, remind and advise.

An ordinary commit has nothing to change, so the code that changes things is imported only when
there is work for it.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from scout_lifecycle.checks.commit import check_commit, pending_archival, quick_advisories
from scout_lifecycle.features.due import due_features, reports_of_open_features
from scout_lifecycle.features.reminder import sort_cited_scouts
from scout_lifecycle.helpers.wording import command, scout_command
from scout_lifecycle.problems import Problem, Refusal, as_warnings, has_errors
from scout_lifecycle.project import REGISTRY, require_good_settings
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
    from scout_lifecycle.features.archiving import ArchiveResult

HookStep = Callable[[Store], list[Problem]]


class BeforeCommit:
    """Runs some steps in every project. Outside `git commit`, they only check and report."""

    def __init__(self, git: Git, steps: Sequence[str]) -> None:
        self.archived: list[ArchiveResult] = []
        self.unshared: list[str] = []  # the ids of the local scouts to remind the person of
        self._git = git
        self._steps = list(steps)
        self._in_commit = "GIT_INDEX_FILE" in git.env  # A run by hand or in CI does not set it.
        self._may_archive = "archive" in steps and checkouts.is_committing(git)
        self._stores = open_stores(as_staged=True, git=git)
        self._usable_stores = [store for store in self._stores if not store.settings_problems]
        self._staged = staged_changes(git)
        self._problems: list[Problem] = []

    def run(self) -> list[Problem]:
        """An error among the problems stops the commit."""
        point_at_this_program(self._git)
        for store in self._usable_stores:
            store.back_up()
        for step in self._chosen_steps():
            if not has_errors(self._problems):
                self._in_each_project(step)
        reported = set(as_warnings(self._problems))
        advice = [problem for problem in self._advise() if problem not in reported]
        return list(dict.fromkeys([*self._problems, *advice]))

    def _chosen_steps(self) -> Iterator[HookStep]:
        may_change = self._in_commit and self._steps != ["doctor"]
        if may_change:
            yield self._unstage_runtime_files
        if "validate" in self._steps:
            yield self._validate
        if self._may_archive:
            yield self._take_back
        if may_change:
            yield self._gate
        if self._may_archive:
            yield self._archive_closed_features
            yield self._attend_to_local_scouts

    def _in_each_project(self, step: HookStep) -> None:
        """Run a step. A nested project that the commit does not touch can only cause warnings."""
        for store in self._stores:
            is_touched = store is self._stores[0] or store.index.names_below_root(self._staged)
            if is_touched or not self._in_commit:
                self._problems.extend(step(store))
                continue
            try:
                self._problems += as_warnings(step(store))
            except Refusal as refusal:
                problems = refusal.problems or [refusal.as_problem(str(store.root))]
                self._problems += as_warnings(problems)

    def _unstage_runtime_files(self, store: Store) -> list[Problem]:
        names = [name for name in self._staged if self._adds_runtime_file(store, name)]
        if not names:
            return []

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
        return [Problem("runtime_staged", path, what, remedy, "warning")]

    def _adds_runtime_file(self, store: Store, git_name: str) -> bool:
        is_added = self._staged[git_name] != "D" and git_name.startswith(store.index.prefix)
        return is_added and is_runtime_file(store.project, git_name[len(store.index.prefix) :])

    def _validate(self, store: Store) -> list[Problem]:
        problems = check_commit(store, self._staged)[1]
        if not self._in_commit and store is self._stores[0]:
            # `pre-commit run --all-files` stages nothing, and asks about every file.
            from scout_lifecycle.checks.validate import check_paths

            problems += check_paths([str(store.root)])[1]
        return problems

    def _take_back(self, store: Store) -> list[Problem]:
        require_good_settings(store.settings_problems)
        _settle_journal(store)
        if not store.journal.entries():
            return []

        from scout_lifecycle.features.take_back import take_back_in_commit

        problems = take_back_in_commit(store)
        if problems:  # Files were taken out.
            self._staged = staged_changes(self._git)
        return problems

    def _gate(self, store: Store) -> list[Problem]:
        require_good_settings(store.settings_problems)
        changed = set(self._staged)
        # An amend may take a secret out of the code, and then our quote of it must go too.
        if _has_scouts_text(store, self._changed_by_head) and checkouts.is_amend():
            self._git.is_amending = True
            changed.update(self._changed_by_head)
        if not _has_scouts_text(store, changed):
            return []

        from scout_lifecycle.features.gate import Gate

        return Gate(store, changed).run()

    @cached_property
    def _changed_by_head(self) -> list[str]:
        return history.files_changed_by_head(self._git)

    def _archive_closed_features(self, store: Store) -> list[Problem]:
        if store.settings_problems:
            return []
        slugs = due_features(store, store.index.names_below_root(self._staged))
        if not slugs or self._will_be_refused():
            return []

        from scout_lifecycle.features.closing import archive_in_commit

        self.archived.append(archive_in_commit(store, slugs, self._staged))
        return self.archived[-1].problems

    def _will_be_refused(self) -> bool:
        """Files of ours must not turn an empty commit, which git refuses, into one that passes."""
        return not self._staged and checkouts.would_refuse_empty_commit(self._git)

    def _attend_to_local_scouts(self, store: Store) -> list[Problem]:
        """Take what the settings ask for, and mention the rest. No failure stops the commit."""
        if store.settings_problems:
            return []
        changed = set(store.index.names_below_root(self._staged))
        # A merge records other commits, and `git commit PATH` asks for those paths alone.
        may_take = not (checkouts.is_merging(self._git) or checkouts.is_commit_of_paths(self._git))
        try:
            clear_archived_copies(store)
            reports = reports_of_open_features(store) if may_take else []
            if reports and not self._will_be_refused():
                self._take(store, reports)
            surveys, to_mention = sort_cited_scouts(store, changed, may_take=may_take)
            self.unshared += [scout.id for scout in to_mention]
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
        from scout_lifecycle.features.archiving import ArchivePlan, ArchiveResult

        plan = ArchivePlan(store, ArchiveResult())
        plan.add(scouts, by_setting=True)
        plan.stage()
        self.archived.append(plan.result)
        self._problems += plan.result.problems

    def _advise(self) -> list[Problem]:
        """The advisories, all as warnings. Not even a failure to find them stops the commit."""
        stores = self._usable_stores
        advice = [problem for store in self._stores for problem in store.settings_problems]
        try:
            if "doctor" in self._steps and stores:
                advice += quick_advisories(stores, history.recent_commits(self._git))
                advice += missing_hooks(self._git)
            if not self._may_archive and self._steps != ["validate"]:
                for store in stores:
                    advice += pending_archival(store)
        except (Refusal, OSError) as fault:
            what = f"could not be checked to the end ({fault})"
            remedy = f"{scout_command('doctor')} tries again"
            advice.append(Problem("doctor_failed", str(self._git.top), what, remedy))
        return as_warnings(advice)


def _has_scouts_text(store: Store, git_names: Collection[str]) -> bool:
    """The registry holds none, so a plain close has nothing to pass through the gate."""
    names = store.index.names_below_root(git_names)
    return any(name != REGISTRY and store.project.is_managed_file(name) for name in names)


def _settle_journal(store: Store) -> None:
    """What HEAD has can no longer be backed out, and a survey among it is shared for good."""
    committed = store.journal.committed()
    if not committed:
        return
    ids = store.journaled_ids()
    for name in committed:
        if ids.get(name) in store.surveys.local:
            store.set_state(store.surveys.local[ids[name]], "staged")
    store.journal.forget(committed)
