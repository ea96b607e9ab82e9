"""A project's scouts, and the rules for which of them exist. Every command asks here.

- A scout may lie in this work tree's archive, in the runtime folder of any work tree, or in the
  safe copy of a runtime folder that is gone.
- A draft is not a scout yet, and a retracted scout is not one any more.
- Of several copies the archived one wins, unless a runtime copy is the same report with nothing
  withheld. Among runtime copies, this work tree's comes first.
- From the top of a monorepo, the projects below count too.

`Store` has the scouts as the work tree shows them, and `Archive` as the index or a commit does.
Both give a report as a `StoredReport`. The rules for surveys are in `surveys.py`.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from posixpath import basename, dirname
from typing import TYPE_CHECKING

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import did_you_mean, display_path, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import (
    FEATURE_LAYOUTS,
    FEATURES,
    REGISTRY,
    RETIRED,
    RETRACTED,
    SETTINGS_AND_REGISTRY,
    SURVEYS,
    Project,
    find_root,
    inspect_project,
    project_root,
    require_good_settings,
    retraction,
)
from scout_lifecycle.reports.check import (
    CheckedReport,
    Report,
    ScoutFolder,
    check_content,
    check_file,
    completed_seconds,
    is_report_name,
    report_names,
    scout_folder,
)
from scout_lifecycle.reports.fields import is_copy_of, plain_path
from scout_lifecycle.store.drafts import (
    draft_ids,
    prep_records_dir,
    remove_record,
    set_record_feature,
)
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.store.runtime import Journal, Notes, RuntimeFolder, SafeCopies
from scout_lifecycle.store.surveys import State, Surveys
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import LINK_MODE, Entry, Snapshot

if TYPE_CHECKING:  # An ordinary commit reads no survey, so their format loads on demand.
    from scout_lifecycle.surveys.file import Survey

# AIOSON reads every `scouts/*.json` as a report, so an evidence record needs another suffix.
RECORD_SUFFIX = ".evidence"


class StoredReport(Scout):
    """One copy of a report."""

    kind = "report"
    archived_copy: "StoredReport | None" = None  # set on the copy that wins
    _source: "Store | Archive"

    def __init__(
        self,
        source: "Store | Archive",
        path: str,
        slug: str | None,
        folder: RuntimeFolder | None = None,
    ) -> None:
        self.id = path[path.rfind(os.sep) + 1 : -len(".json")]
        self.path = path
        self.archive_slug = slug  # the feature in whose archive this copy lies, if it does
        self.folder = folder  # the runtime folder or safe copy that holds it otherwise
        self._source = source

    @cached_property
    def checked(self) -> CheckedReport:
        if self.folder:
            return self.folder.check(self.id)
        return check_file(self.path, ScoutFolder(self.project, self.archive_slug))

    def unload(self) -> None:
        """Free the report's memory, for a caller that goes through all scouts once."""
        del self.checked

    @property
    def problems(self) -> list[Problem]:
        return self.checked.problems

    @property
    def report(self) -> Report:
        """The report. Where there are problems, this is whatever could be parsed."""
        report: Report = self.checked.value
        return report

    @property
    def feature_slug(self) -> str | None:
        return None if self.problems else self.report.get("feature_slug")

    @property
    def title(self) -> str:
        return " ".join(self.report["question"].split())

    @property
    def text(self) -> str:
        lines = [self.report["recommendation"], ""]
        for finding in self.report["findings"]:
            explanation = " ".join(finding["explanation"].split())
            lines.append(f"- `{plain_path(finding['file'])}:{int(finding['line'])}`: {explanation}")
        return "\n".join(lines).strip()

    @property
    def task(self) -> str:
        return str(self.report["question"])

    @property
    def seconds(self) -> float:
        return completed_seconds(self.report)

    @property
    def shared(self) -> bool:
        return self.archived

    @property
    def private(self) -> bool:
        return self.notes.private and not self.archived

    @property
    def needs_id(self) -> bool:
        return self.notes.needs_id

    @property
    def replaces(self) -> str | None:
        return self.notes.replaces

    def with_feature(self, slug: str) -> Report:
        from scout_lifecycle.reports.repair import in_schema_order

        return in_schema_order({**self.report, "feature_slug": slug})

    @property
    def ran_here(self) -> bool:
        """Whether this copy lies in this work tree's own runtime folder."""
        return self.folder is not None and self.folder.kind == "this work tree"

    @property
    def archived(self) -> bool:
        """Whether the archive has the scout, in this copy or another."""
        return self.id in self._source.archived_ids

    @cached_property
    def notes(self) -> Notes:
        return self.folder.notes(self.id) if self.folder else Notes()

    @cached_property
    def evidence_record(self) -> bytes | None:
        """The record that lies with this copy."""
        path = self.folder.record_path(self.id) if self.folder else record_name(self.path)
        return files.read_if_present(path)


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
        self.project, self.settings_problems = (
            (project, []) if isinstance(project, Project) else inspect_project(project, self._read)
        )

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

    def get(self, scout_id: str) -> Scout:
        """The copy that wins, of a scout in `ids`. It has problems only if all copies do."""
        return self.get_report(scout_id) if scout_id in self.copies else self.surveys.get(scout_id)

    def get_report(self, scout_id: str) -> StoredReport:
        return _winner(self.copies[scout_id])

    def paths_of(self, scout_id: str) -> list[str]:
        """The file of each copy of a scout, and a local survey's record."""
        copies = [*self.copies.get(scout_id, ()), *self.surveys.copies.get(scout_id, ())]
        paths = [copy.path for copy in copies]
        if scout_id in self.surveys.local:
            paths.append(self.surveys.record_path(scout_id))
        return paths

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
        scouts = []
        for folder in self.folders:
            # The folder is listed first: a prep record is written before its draft, so no draft
            # can pass for a report.
            ids = folder.ids()
            drafts = draft_ids(folder.project) if ids and folder.kind != "safe copy" else ()
            paths = (folder.report_path(i) for i in ids if i not in drafts)
            scouts += [StoredReport(self, path, None, folder) for path in paths]
        return scouts

    @cached_property
    def valid_runtime(self) -> dict[str, StoredReport]:
        """By id, the first valid copy in `runtime`. Nothing is withheld from these."""
        return {scout.id: scout for scout in reversed(self.runtime) if not scout.problems}

    @cached_property
    def archived_copies(self) -> list[StoredReport]:
        """Every copy in the work tree's archive, valid or not."""
        return [
            StoredReport(self, folder + os.sep + name, slug)
            for slug, folder in archive_folders(self.project)
            for name in report_names(folder)
        ]

    @cached_property
    def archived_ids(self) -> set[str]:
        return {scout.id for scout in self.archived_copies}

    @cached_property
    def retracted(self) -> set[str]:
        return _marked_ids(self.project.root / RETRACTED)

    @cached_property
    def retired(self) -> set[str]:
        return _marked_ids(self.project.root / RETIRED)

    def watched_paths(self) -> list[str]:
        """The paths whose `stat` changes when a scout is added, removed or marked."""
        root = self.project.root
        paths: list[str | Path] = [root / RETRACTED, root / RETIRED]
        paths += filter(None, [self.surveys.shared_folder, self.surveys.local_folder])
        paths += [root / before for before, _ in self.project.archive_layouts()]
        paths += [folder for _, folder in archive_folders(self.project)]
        for folder in self.folders:
            paths += map(os.path.dirname, folder.paths("any"))
            paths += [prep_records_dir(folder.project)]
        if self._safe_copies:
            paths += [self._safe_copies.path, self.git.common_dir / "worktrees"]
            paths += [
                other.root / other.settings.scout_dir for other, _ in self.in_other_work_trees
            ]
        return list(dict.fromkeys(map(str, paths)))

    def drafts(self) -> list[str]:
        """The paths of the drafts in this work tree."""
        ids = sorted(draft_ids(self.project))
        return [path for path in map(self.local_folder.report_path, ids) if os.path.exists(path)]

    def runtime_reports(self) -> list[Report]:
        """Every valid runtime report on this machine, retracted ones too."""
        return [scout.report for scout in self.runtime if not scout.problems]

    @cached_property
    def local_folder(self) -> RuntimeFolder:
        folder = RuntimeFolder(self.project, "this work tree")
        if self._safe_copies:
            self._safe_copies.link(folder, self.git.work_tree_name)
        return folder

    @cached_property
    def folders(self) -> list[RuntimeFolder]:
        """This work tree's runtime folder, the other work trees', and the copies of lost ones."""
        folders = [self.local_folder]
        if not self._safe_copies:
            return folders
        for other, name in self.in_other_work_trees:
            with suppress(Refusal):  # That work tree's own commits report a link that leads out.
                folder = RuntimeFolder(other, "other work tree")
                if os.access(folder.scout_dir, os.R_OK | os.X_OK):
                    self._safe_copies.link(folder, name)
                    folders.append(folder)
        return [*folders, *self._safe_copies.of_lost_folders()]

    # Changing runtime scouts

    def read_again(self) -> None:
        """Forget the scouts that were read, so that later changes show."""
        for name in ("runtime", "valid_runtime", "archived_copies", "archived_ids", "copies"):
            vars(self).pop(name, None)
        self.surveys.read_again()

    def keep(
        self,
        report: Report,
        record: bytes | None = None,
        notes: Notes | None = None,
        folder: RuntimeFolder | None = None,
    ) -> Path:
        """Store a valid report, and its safe copy. A record or notes left out stay unchanged."""
        folder = folder or self.local_folder
        if folder.kind == "this work tree":
            self.project.make_runtime_dir()
        scout_id, content = report["id"], files.json_bytes(report)
        if record:
            files.write(folder.record_path(scout_id), record)
        if notes:
            folder.write_notes(scout_id, notes)
        files.write(folder.report_path(scout_id), content)  # This makes the scout exist.
        self._save_copies(folder, [(scout_id, content)])
        return Path(folder.report_path(scout_id))

    def set_state(self, scout: Scout, state: State) -> None:
        """Note how far a local scout has come on its way to git."""
        if not isinstance(scout, StoredReport):
            self.surveys.set_record(scout.id, self.surveys.records[scout.id]._replace(state=state))
            return
        assert scout.folder
        scout.notes = scout.notes._replace(state=state)
        scout.folder.write_notes(scout.id, scout.notes)
        if safe_copy := scout.folder.safe_copy:
            with suppress(OSError):  # A sandboxed agent may not write in the git directory.
                safe_copy.write_notes(scout.id, scout.notes)

    def set_feature(self, scout: StoredReport, slug: str) -> None:
        """Rewrite every copy of a valid runtime report. The caller holds the state lock."""
        for copy in self.runtime:
            if copy.folder and copy.id == scout.id and copy.report == scout.report:
                if copy.folder.kind != "safe copy":
                    set_record_feature(copy.folder.project, copy.id, slug)
                self.keep(scout.with_feature(slug), folder=copy.folder)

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
        if not self._safe_copies:
            return
        self._safe_copies.follow_move(self.local_folder)
        for folder in self.work_tree_folders:
            self._safe_copies.follow_deletions(folder)
        for folder in self.work_tree_folders:
            valid = [s.id for s in self.runtime if s.folder is folder and not s.problems]
            self._save_copies(folder, folder.uncopied(valid))

    def delete(self, ids: Collection[str]) -> None:
        """Delete runtime reports or drafts, with their prep records and every safe copy.

        A different report that has the same id, in another work tree, is somebody's work and stays.
        """
        first: dict[str, StoredReport] = {}
        ids_in = defaultdict(list)
        for copy in self.runtime:
            if copy.id not in ids or copy.folder is None:
                continue
            if copy.report == first.setdefault(copy.id, copy).report:
                ids_in[copy.folder].append(copy.id)
        ids_in[self.local_folder] += [i for i in ids if i not in first]  # These are drafts.
        for folder, its_ids in ids_in.items():
            if self._safe_copies:
                self._safe_copies.follow_move(folder)
                self._safe_copies.erase(folder, its_ids)
            for scout_id in its_ids:
                folder.delete(scout_id)
                remove_record(folder.project, scout_id)
        self.read_again()

    @property
    def work_tree_folders(self) -> list[RuntimeFolder]:
        """The runtime folder of each work tree, this one's first."""
        return [folder for folder in self.folders if folder.kind != "safe copy"]

    @cached_property
    def _safe_copies(self) -> SafeCopies | None:
        return SafeCopies(self.project, self.git) if self.has_git else None

    @cached_property
    def in_other_work_trees(self) -> list[tuple[Project, str]]:
        """The project as each other work tree has it, with that work tree's name."""
        prefix = self.git.prefix_of(self.project.root)
        others = (Git(top, {}) for top in checkouts.other_work_trees(self.git))
        return [(self.project._replace(root=o.top / prefix), o.work_tree_name) for o in others]

    def _save_copies(self, folder: RuntimeFolder, reports: Sequence[tuple[str, bytes]]) -> None:
        if reports and self._safe_copies and folder.kind != "safe copy":
            # A sandboxed agent may not write in the git directory. The next hook catches up.
            with suppress(OSError):
                self._safe_copies.follow_move(folder)
                self._safe_copies.save(folder, reports)


class Archive:
    """The archive in the index or a commit. Names are relative to the project root.

    Pass scouts to `load` before using their reports, or those come from the work tree.
    """

    def __init__(self, project: Project, snapshot: Snapshot) -> None:
        self.project = project
        self.snapshot = snapshot
        self._root = os.path.join(project.root, "")
        roots = {before.rstrip("/") for before, _ in project.archive_layouts()}
        self.entries = snapshot.entries([*roots, RETRACTED, RETIRED])
        self._folders: dict[str, list[str]] = defaultdict(list)
        for name in self.entries:
            folder, _, file_name = name.rpartition("/")
            self._folders[folder].append(file_name)
        self.retracted = {name.removesuffix(".md") for name in self._folders.get(RETRACTED, ())}
        self.retired = {name.removesuffix(".md") for name in self._folders.get(RETIRED, ())}
        self.scouts = [
            StoredReport(self, self.path(f"{folder}/{name}"), slug)
            for folder, names in self._folders.items()
            if (slug := project.archive_slug(folder))
            for name in names
            if is_report_name(name)
        ]
        self._feature_folders: dict[str, str] = {}

    def at(self, revision: str) -> "Archive":
        return Archive(self.project, self.snapshot.at(revision))

    def load(
        self, scouts: Sequence[StoredReport], *, with_records: bool = False
    ) -> Sequence[StoredReport]:
        """Read these scouts from git, all in one go, in place of their files in the work tree."""
        entries = {self.name(scout): self.entry(scout) for scout in scouts}
        reports = check_entries(self.project, self.snapshot, entries)
        for scout, checked in zip(scouts, reports, strict=True):
            scout.checked = checked
        if with_records:
            names = self.entries.keys() & map(record_name, entries)
            records = dict(self.snapshot.contents({name: self.entries[name] for name in names}))
            for scout, name in zip(scouts, entries, strict=True):
                scout.evidence_record = records.get(record_name(name))
        return scouts

    @cached_property
    def archived_ids(self) -> set[str]:
        return {scout.id for scout in self.scouts}

    @cached_property
    def dossiers(self) -> dict[str, Entry]:
        return {name: e for name, e in self.entries.items() if self.project.dossier_slug(name)}

    @cached_property
    def survey_names(self) -> dict[str, str]:
        """The file of each shared survey, by id. None is parsed for this."""
        from scout_lifecycle.surveys.file import id_in

        names = {id_in(content): name for name, content in self._surveys.items()}
        return {scout_id: name for scout_id, name in names.items() if scout_id}

    def survey_at(self, name: str) -> "Survey | None":
        """The survey in a file, if that is there and valid."""
        from scout_lifecycle.surveys.file import check

        survey, _ = check(self._surveys.get(name, b""), self.path(name))
        return survey

    def surveys_of(self, slugs: Collection[str]) -> "list[Survey]":
        """The valid surveys of these features. Most have no feature, and are not parsed."""
        if not slugs:
            return []
        names = [name for name, content in self._surveys.items() if b"\nfeature:" in content]
        return [s for s in map(self.survey_at, names) if s and s.feature in slugs]

    @cached_property
    def _surveys(self) -> dict[str, bytes]:
        from scout_lifecycle.surveys.file import is_survey_name

        listed = self.snapshot.entries([SURVEYS])
        entries = {name: e for name, e in listed.items() if is_survey_name(name)}
        return dict(self.snapshot.contents(entries))

    def name(self, scout: StoredReport) -> str:
        return scout.path.removeprefix(self._root).replace(os.sep, "/")

    def path(self, name: str) -> str:
        return self._root + name.replace("/", os.sep)

    def entry(self, scout: StoredReport) -> Entry:
        return self.entries[self.name(scout)]

    def dossiers_of(self, report_name: str) -> list[str]:
        """The feature's dossier, then the one beside the report: a merge can leave two folders."""
        slug = self.project.archive_slug(dirname(report_name)) or ""
        folders = (self.feature_folder(slug), report_name.rsplit("/", 2)[0])
        return [f"{folder}/dossier.md" for folder in dict.fromkeys(folders)]

    def feature_folder(self, slug: str) -> str:
        """The folder that has, or will have, a feature's dossier."""
        if slug not in self._feature_folders:
            *moved, usual = (before + slug + after for before, after in FEATURE_LAYOUTS)
            existing = (f for f in moved if self._tracks(f) or os.path.isdir(self.path(f)))
            self._feature_folders[slug] = next(existing, usual)
        return self._feature_folders[slug]

    def dossier_name(self, slug: str) -> str:
        return f"{self.feature_folder(slug)}/dossier.md"

    def scouts_folder(self, slug: str) -> str:
        return self.project.archive_folder(slug, self.feature_folder(slug))

    def unstaged_move(self, slug: str) -> str | None:
        """The feature's old folder, if it has moved in the work tree and git does not know."""
        usual = f"{FEATURES}/{slug}"
        is_moved = self._tracks(usual) and not self._tracks(self.feature_folder(slug))
        return usual if is_moved else None

    def _tracks(self, folder: str) -> bool:
        return folder in self._folders or f"{folder}/scouts" in self._folders


# Finding a store or a scout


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


def choose_store(project: Project, has: Callable[[Store], bool]) -> Store:
    """The store that has what a command names, here or in a project below; else this project's."""
    stores = open_stores(project.root)
    having = [store for store in stores if has(store)] if len(stores) > 1 else []
    if len(having) > 1 and having[0] is not stores[0]:
        folders = ", ".join(display_path(store.root) for store in having)
        raise Refusal("input_invalid", f"that name is in {folders}; run this in the one you mean")
    chosen = (having or stores)[0]
    require_good_settings(chosen.settings_problems)
    return chosen


def find_scout(stores: Sequence[Store], part: str) -> Scout:
    """The valid scout with this id, or with the one id that starts or ends so.

    Only a command that changes nothing may be so lenient. A retracted scout is found too, while
    a copy of it is left; see `StoredReport.retracted`.
    """
    store_of = {i: store for store in reversed(stores) for i in (*store.retracted, *store.ids)}
    matches = [i for i in sorted(store_of) if i.startswith(part) or i.endswith(part)]
    if part not in store_of and len(matches) > 1:
        message = f'"{part}" fits {len(matches)} ids, such as {", ".join(matches[:3])}'
        raise Refusal("id_ambiguous", f"{message}; type more of it", details=matches)
    scout_id = matches[0] if len(matches) == 1 else part
    require_id(scout_id, store_of)
    store = store_of[scout_id]
    scout = (
        _left_of_retracted(store, scout_id) if scout_id in store.retracted else store.get(scout_id)
    )
    if scout.problems:
        message = f"{scout_id} is not a valid {scout.kind}; correct it, then try again"
        raise Refusal("schema_invalid", message, problems=scout.problems)
    return scout


def require_id(given: str, ids: Collection[str]) -> None:
    if given not in ids:
        message = f'there is no such scout as "{given}"{did_you_mean(given, ids)}'
        raise Refusal("scout_not_found", f"{message}; check the id")


def _left_of_retracted(store: Store, scout_id: str) -> Scout:
    if copies := [s for s in (*store.runtime, *store.archived_copies) if s.id == scout_id]:
        return _winner(copies)
    if scout_id in store.surveys.local:
        return store.surveys.local[scout_id]
    mark = display_path(store.project.root / retraction(scout_id))
    raise Refusal("scout_retracted", f"{scout_id} was retracted; {mark} says why")


def _winner(copies: list[StoredReport]) -> StoredReport:
    if len(copies) == 1:
        return copies[0]
    valid = [scout for scout in copies if not scout.problems]
    archived = next((scout for scout in valid if scout.folder is None), None)
    if archived is None:
        return (valid or copies)[0]
    winner = next(scout for scout in valid if is_copy_of(archived.report, scout.report))
    winner.archived_copy = archived
    return winner


def _marked_ids(folder: Path) -> set[str]:
    names = os.listdir(folder) if folder.is_dir() else ()
    return {name.removesuffix(".md") for name in names if name.endswith(".md")}


# Names and files in the archive


def record_name(report_name: str) -> str:
    """Where the evidence record of an archived report lies."""
    return report_name.removesuffix(".json") + RECORD_SUFFIX


def slug_in_id(scout_id: str) -> str | None:
    """The feature in an id that `scout prep` made, for a draft or an invalid report."""
    match = re.fullmatch(r"scout-(.+)-\d{4}-\d\d-\d\d-[0-9a-f]{6}", scout_id)
    return match[1] if match else None


def archive_folders(project: Project) -> Iterator[tuple[str, str]]:
    """Each feature's slug, with a folder of the work tree that may hold its archived scouts."""
    for before, after in project.archive_layouts():
        parent, below = str(project.root / before), after.replace("/", os.sep)
        for slug in sorted(os.listdir(parent)) if os.path.isdir(parent) else ():
            yield slug, f"{parent}{os.sep}{slug}{below}"


def report_names_among(project: Project, names: Iterable[str]) -> list[str]:
    """Those of the names that are reports in a feature's archive."""
    return [n for n in names if is_report_name(basename(n)) and project.archive_slug(dirname(n))]


def check_entries(
    project: Project, snapshot: Snapshot, entries: dict[str, Entry]
) -> Iterator[CheckedReport]:
    """Validate reports as git holds them."""
    for name, content in snapshot.contents(entries):
        path = os.path.normpath(f"{project.root}/{name}")
        if entries[name].mode == LINK_MODE:
            link = Problem("path_outside_root", path, "is a link", "commit the report itself")
            yield CheckedReport(path, None, [link])
        else:
            yield check_content(content, path, scout_folder(project, dirname(name)))


# Messages about what is left out


def skipped_warnings(paths: Iterable[str]) -> list[Problem]:
    """A warning for each invalid report that a reading command leaves out."""
    warnings = []
    for path in sorted(paths):
        what = "is left out, since it is not valid"
        remedy = f"{scout_command('validate', display_path(path))} says why"
        warnings.append(Problem("scout_skipped", path, what, remedy, "warning"))
    return warnings


def still_a_draft(store: Store, scout_id: str) -> Refusal:
    draft = display_path(store.project.runtime_scout(scout_id))
    commit = scout_command("commit", "--input", draft)
    return Refusal("input_invalid", f"{scout_id} is still a draft; run {commit} first")


def draft_notices(paths: Iterable[str]) -> list[Problem]:
    notices = []
    for path in paths:
        root = find_root(os.path.dirname(path))
        project = [] if root == find_root() else [display_path(root)]
        finish = scout_command("commit", *project, "--input", display_path(path))
        drop = scout_command("discard", Path(path).stem)
        what = "is a draft that was never committed, so it is neither checked nor archived"
        remedy = f"finish it with {finish}, or drop it with {drop}"
        notices.append(Problem("draft_uncommitted", path, what, remedy, "notice"))
    return notices
