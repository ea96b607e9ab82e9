"""A project's scouts, and the rules for which of them exist. Every command asks here.

- A scout may lie in this work tree's archive, in the runtime folder of any work tree, or in the
  git folder; see `folders.py`.
- A draft is not a scout yet, and a retracted scout is not one any more.
- Of several copies the archived one wins, unless a runtime copy is the same report with nothing
  withheld. Among runtime copies, this work tree's comes first.
- From the top of a monorepo, the projects below count too.

`Store` has the scouts as the work tree shows them, and `archive.py` as the index or a commit does.
Both give a report as a `StoredReport`. The rules for surveys are in `surveys.py`.
"""

import os
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import (
    REGISTRY,
    RETIRED,
    RETRACTED,
    SETTINGS_AND_REGISTRY,
    Project,
    inspect_project,
    project_root,
    require_good_settings,
)
from scout_lifecycle.reports.check import Report, report_ids, report_names
from scout_lifecycle.store.drafts import draft_ids, set_prep_feature
from scout_lifecycle.store.folders import Folders
from scout_lifecycle.store.journal import Journal
from scout_lifecycle.store.model import Scout, SharingState, marked_ids
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.store.reports import StoredReport, winning_copy
from scout_lifecycle.store.runtime import Notes
from scout_lifecycle.store.surveys import Surveys
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import Snapshot


class Store:
    """One project's scouts and its registry. Each folder is listed once, and each file read once.

    Given a root in place of a project, it reads the settings itself and keeps their problems.
    With `as_staged`, the settings and the registry are the index's, as a commit will have them.
    """

    def __init__(
        self, project: Project | Path, git: Git | None = None, *, as_staged: bool = False
    ) -> None:
        self.root = project.root if isinstance(project, Project) else project
        self._git = git or Git.find(self.root)
        self.has_git = self._git is not None
        self._as_staged = as_staged
        self.settings_problems: list[Problem] = []
        if not isinstance(project, Project):
            project, self.settings_problems = inspect_project(project, self._read)
        self.project = project

    # The repository and the registry

    @property
    def git(self) -> Git:
        """Raises a refusal outside a repository; see `has_git`."""
        return self._git or Git.around(self.root)

    @cached_property
    def index(self) -> Snapshot:
        """The project's files as they are staged."""
        return Snapshot(self.git, self.root)

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.index)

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

    # Which scouts exist

    def scouts(self) -> Iterator[Scout]:
        """Each valid scout once, in the copy that wins."""
        return (scout for scout in map(self.get, self.ids) if not scout.problems)

    def reports(self) -> Iterator[StoredReport]:
        """As `scouts`, without the surveys."""
        return (scout for scout in map(self.get_report, self.copies) if not scout.problems)

    def invalid(self) -> list[Scout]:
        """The scouts that `scouts` leaves out, because no copy of them is valid."""
        return [scout for scout in map(self.get, self.ids) if scout.problems]

    @property
    def ids(self) -> list[str]:
        """The id of each scout that exists, valid or not. No scout is parsed for this."""
        return list(self.copies | self.surveys.copies)

    def local_scout(self, scout_id: str) -> Scout | None:
        """This machine's own copy of a scout: a valid report, or any survey."""
        return self.valid_runtime.get(scout_id) or self.surveys.local.get(scout_id)

    def get(self, scout_id: str) -> Scout:
        """The copy that wins, of a scout in `ids`. It has problems only if all copies do."""
        return self.get_report(scout_id) if scout_id in self.copies else self.surveys.get(scout_id)

    def get_report(self, scout_id: str) -> StoredReport:
        return winning_copy(self.copies[scout_id])

    def paths_of(self, scout_id: str) -> list[str]:
        """The file of each copy of a scout, and a local survey's record."""
        copies = [*self.copies.get(scout_id, ()), *self.surveys.copies.get(scout_id, ())]
        paths = [copy.path for copy in copies]
        if scout_id in self.surveys.local:
            paths.append(self.surveys.record_path(scout_id))
        return paths

    @cached_property
    def folders(self) -> Folders:
        return Folders(self.project, self._git)

    @cached_property
    def surveys(self) -> Surveys:
        return Surveys(self, self._git)

    @cached_property
    def copies(self) -> dict[str, list[StoredReport]]:
        """The copies of each report that exists, by id. No report is read for this."""
        by_id: dict[str, list[StoredReport]] = {}
        for scout in (*self.runtime, *self.archived_copies):
            if scout.id not in self.retracted:
                by_id.setdefault(scout.id, []).append(scout)
        return by_id

    @cached_property
    def runtime(self) -> list[StoredReport]:
        """Every stored copy outside the archive, valid or not, this work tree's first."""
        reports = []
        for folder, ids in self.folders.stored_ids():
            for scout_id in ids:
                reports.append(StoredReport(self, folder.report_path(scout_id), None, folder))
        return reports

    @cached_property
    def valid_runtime(self) -> dict[str, StoredReport]:
        """By id, the first valid copy in `runtime`. Nothing is withheld from these."""
        return {scout.id: scout for scout in reversed(self.runtime) if not scout.problems}

    @cached_property
    def archived_copies(self) -> list[StoredReport]:
        """Every copy in the work tree's archive, valid or not."""
        copies = []
        for slug, folder in archive_folders(self.project):
            for name in report_names(folder):
                copies.append(StoredReport(self, folder + os.sep + name, slug))
        return copies

    @cached_property
    def archived_ids(self) -> set[str]:
        ids: set[str] = set()
        for _, folder in archive_folders(self.project):
            ids.update(report_ids(folder))
        return ids

    @cached_property
    def retracted(self) -> set[str]:
        return marked_ids(_names_in(self.root / RETRACTED))

    @cached_property
    def retired(self) -> set[str]:
        return marked_ids(_names_in(self.root / RETIRED))

    def watched_paths(self) -> list[str]:
        """The paths whose `stat` changes when a scout is added, removed or marked."""
        root = self.project.root
        paths: list[str | Path] = [root / RETRACTED, root / RETIRED]
        paths += filter(None, [self.surveys.shared_folder, self.surveys.local_folder])
        paths += [root / before for before, _ in self.project.archive_layouts()]
        paths += [folder for _, folder in archive_folders(self.project)]
        paths += self.folders.watched_paths()
        return list(dict.fromkeys(map(str, paths)))

    def drafts(self) -> list[str]:
        """The paths of the drafts in this work tree."""
        paths = map(self.folders.own.report_path, sorted(draft_ids(self.project)))
        return list(filter(os.path.exists, paths))

    def runtime_reports(self) -> list[Report]:
        """Every valid runtime report on this machine, retracted ones too."""
        return [scout.report for scout in self.runtime if not scout.problems]

    # Changing runtime scouts

    def read_again(self) -> None:
        """Forget the scouts that were read, so that later changes show."""
        for name in ("runtime", "valid_runtime", "archived_copies", "archived_ids", "copies"):
            vars(self).pop(name, None)
        self.surveys.read_again()

    def keep(self, report: Report, record: bytes | None = None, notes: Notes | None = None) -> Path:
        """Store a valid report, and its safe copy. A record or notes left out stay unchanged."""
        self.folders.follow_move()
        self.folders.own.write(report["id"], files.json_bytes(report), record, notes)
        return Path(self.folders.own.report_path(report["id"]))

    def set_state(self, scout: Scout, state: SharingState) -> None:
        """Note how far a local scout has come on its way to git."""
        if isinstance(scout, StoredReport):
            assert scout.folder
            scout.notes = scout.notes._replace(state=state)
            scout.folder.write_notes(scout.id, scout.notes)
        else:
            record = self.surveys.local[scout.id].record
            assert record
            self.surveys.set_record(scout.id, record._replace(state=state))

    def set_feature(self, scout: StoredReport, slug: str) -> None:
        """Rewrite every copy of a valid runtime report. The caller holds the state lock."""
        self.folders.follow_move()
        content = files.json_bytes(scout.with_feature(slug))
        for copy in self.runtime:
            if copy.folder and copy.id == scout.id and copy.report == scout.report:
                set_prep_feature(copy.folder.project, copy.id, slug)
                copy.folder.write(copy.id, content, None, None)

    def journaled_ids(self) -> dict[str, str]:
        """The id of the local scout behind each file in the journal, by the file's name."""
        names = self.journal.entries().keys()
        ids = {name: Path(name).stem for name in names if name.endswith(".json")}
        for scout_id, record in self.surveys.records.items():
            if record.shared_as and record.shared_as in names:
                ids[record.shared_as] = scout_id
        return ids

    def back_up(self) -> None:
        """Bring the safe copies up to date, as when AIOSON has written or pruned a scout."""
        self.folders.follow_move()
        self.folders.follow_deletions()
        if self.valid_runtime:  # Checking them has shown which ones differ from their copies.
            for folder in self.folders.of_work_trees:
                folder.back_up()

    def delete(self, ids: Collection[str]) -> None:
        """Delete runtime reports or drafts, with their prep records and every copy.

        A different report that has the same id, in another work tree, is somebody's work and stays.
        """
        self.folders.follow_move()
        copies = [copy for copy in self.runtime if copy.id in ids]
        meant = {copy.id: copy.report for copy in reversed(copies)}
        own, *others = self.folders.of_work_trees
        self.folders.delete(own, set(ids))
        for folder in others:
            there = [copy for copy in copies if copy.folder is folder]
            self.folders.delete(folder, {c.id for c in there if c.report == meant[c.id]})
        if self.folders.shelf:
            self.folders.shelf.delete(ids)
        self.read_again()


def open_stores(
    start: str | Path = ".", *, as_staged: bool = False, git: Git | None = None
) -> list[Store]:
    """The store of the project that `start` lies in, then those below it, good settings or bad."""
    root = project_root(start)
    git = git or (Git.around(root) if as_staged else Git.find(root))
    below = checkouts.nested_roots(git, root) if git else ()
    return [Store(folder, git, as_staged=as_staged) for folder in (root, *below)]


def usable_stores(project: Project) -> list[Store]:
    """As `open_stores`, for changing files. A project below with bad settings is left out."""
    first, *below = open_stores(project.root)
    require_good_settings(first.settings_problems)
    return [first, *(store for store in below if not store.settings_problems)]


def _names_in(folder: Path) -> list[str]:
    return sorted(os.listdir(folder)) if folder.is_dir() else []


def archive_folders(project: Project) -> Iterator[tuple[str, str]]:
    """Each feature's slug, with a folder of the work tree that may hold its archived scouts."""
    for before, after in project.archive_layouts():
        parent, below = project.root / before, after.replace("/", os.sep)
        for slug in _names_in(parent):
            yield slug, f"{parent}{os.sep}{slug}{below}"
