"""The rules for which scouts exist. Every command asks here, so all cover the same ones.

- A scout may lie in this work tree's archive, in the runtime folder of any work tree, or in the
  safe copy of a runtime folder that is gone.
- A draft is not a scout yet, and a retracted scout is not one any more.
- Of several copies the archived one wins, unless a runtime copy is the same report with nothing
  withheld. Among runtime copies, this work tree's comes first.
- From the top of a monorepo, the projects below count too.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import did_you_mean, display_path, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import (
    RETIRED,
    RETRACTED,
    Project,
    find_root,
    inspect_project,
    open_project,
    retraction,
)
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.markers import is_copy_of
from scout_lifecycle.store.runtime import (
    Notes,
    RuntimeFolder,
    draft_ids,
    prep_records_dir,
    report_names,
)
from scout_lifecycle.store.safe_copies import SafeCopies
from scout_lifecycle.store.scout import Scout
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git


class Store:
    """One project's scouts. It lists each folder once, so open a new one to see later changes."""

    def __init__(self, project: Project, git: Git | None = None) -> None:
        self.project = project
        self.git = git or Git.find(project.root)
        self.safe_copies = SafeCopies(project, self.git) if self.git else None

    def scouts(self) -> Iterator[Scout]:
        """Each valid scout once, in the copy that wins."""
        return (scout for scout in map(self.get, self.copies) if not scout.problems)

    def invalid(self) -> list[Scout]:
        """The scouts that `scouts` leaves out, because no copy of them is valid."""
        return [scout for scout in map(self.get, self.copies) if scout.problems]

    def get(self, scout_id: str) -> Scout:
        """The copy that wins, of a scout in `copies`. It has problems only if all copies do."""
        return _winner(self.copies[scout_id])

    @cached_property
    def copies(self) -> dict[str, list[Scout]]:
        """The copies of each scout that exists, by id. No report is read for this."""
        by_id: dict[str, list[Scout]] = {}
        for scout in (*self.runtime, *self.archived):
            if scout.id not in self.retracted:
                by_id.setdefault(scout.id, []).append(scout)
        return by_id

    @cached_property
    def runtime(self) -> list[Scout]:
        """Every stored copy outside the archive, valid or not, this work tree's first."""
        found = []
        for folder in self.folders:
            # The folder is listed first: a prep record is written before its draft, so no draft
            # can pass for a report.
            ids = folder.ids()
            drafts = draft_ids(folder.project) if ids and folder.kind != "safe copy" else ()
            found += [
                Scout(self, folder.report_path(i), None, folder) for i in ids if i not in drafts
            ]
        return found

    @cached_property
    def archived(self) -> list[Scout]:
        """Every copy in the work tree's archive, valid or not."""
        return [
            Scout(self, folder + os.sep + name, slug)
            for slug, folder in archive_folders(self.project)
            for name in report_names(folder)
        ]

    @cached_property
    def archived_ids(self) -> set[str]:
        return {scout.id for scout in self.archived}

    @cached_property
    def retracted(self) -> set[str]:
        return _recorded_ids(self.project.root / RETRACTED)

    @cached_property
    def retired(self) -> set[str]:
        return _recorded_ids(self.project.root / RETIRED)

    def watched(self) -> list[str]:
        """The paths whose `stat` changes when a scout is added, removed or marked."""
        root = self.project.root
        paths: list[str | Path] = [root / RETRACTED, root / RETIRED]
        paths += [root / before for before, _ in self.project.archive_layouts()]
        paths += [folder for _, folder in archive_folders(self.project)]
        for folder in self.folders:
            paths += map(os.path.dirname, folder.paths("any"))
            paths += [prep_records_dir(folder.project)]
        if self.git and self.safe_copies:
            paths += [self.safe_copies.path, self.git.common_dir / "worktrees"]
            paths += [twin.root / twin.settings.scout_dir for twin, _ in self._in_other_work_trees]
        return list(dict.fromkeys(map(str, paths)))

    def drafts(self) -> list[str]:
        """The paths of the drafts in this work tree."""
        ids = sorted(draft_ids(self.project))
        return [path for path in map(self.own_folder.report_path, ids) if os.path.exists(path)]

    def runtime_reports(self) -> list[Report]:
        """Every valid runtime report on this machine, retracted ones too."""
        return [scout.report for scout in self.runtime if not scout.problems]

    @cached_property
    def own_folder(self) -> RuntimeFolder:
        folder = RuntimeFolder.of(self.project, "own")
        if self.git and self.safe_copies:
            self.safe_copies.link(folder, self.git.work_tree_name)
            self.safe_copies.follow_move(folder)
        return folder

    @cached_property
    def folders(self) -> list[RuntimeFolder]:
        """This work tree's runtime folder, the other work trees', and the copies of lost ones."""
        folders = [self.own_folder]
        if not (self.git and self.safe_copies):
            return folders
        for twin, name in self._in_other_work_trees:
            with suppress(Refusal):  # That work tree's own commits report a link that leads out.
                folder = RuntimeFolder.of(twin, "other work tree")
                if os.access(folder.scout_dir, os.R_OK | os.X_OK):
                    self.safe_copies.link(folder, name)
                    folders.append(folder)
        for folder in folders:
            self.safe_copies.follow_deletions(folder)
        return [*folders, *self.safe_copies.of_lost_folders()]

    def keep(
        self,
        report: Report,
        record: bytes | None = None,
        notes: Notes | None = None,
        folder: RuntimeFolder | None = None,
    ) -> Path:
        """Store a valid report, and its safe copy. A record or notes left out stay unchanged."""
        folder = folder or self.own_folder
        if folder.kind == "own":
            self.project.make_runtime_dir()
        scout_id, content = report["id"], files.json_bytes(report)
        parts = (record, notes and files.json_bytes(notes._asdict()), content)
        for path, part in zip(folder.paths(scout_id), parts, strict=True):
            if part:
                files.write(path, part)
        self._copy(folder, [(scout_id, content)])
        return Path(folder.report_path(scout_id))

    def set_notes(self, scout: Scout, notes: Notes) -> None:
        """Change the notes on a valid runtime scout, and leave its report's file as it is."""
        assert scout.folder
        scout.notes = notes
        files.write(scout.folder.notes_path(scout.id), files.json_bytes(notes._asdict()))
        self._copy(scout.folder, [(scout.id, files.read(scout.path))])

    def back_up(self) -> None:
        """Make the safe copies that are missing or old, as of scouts that AIOSON wrote."""
        for folder in self.folders:
            if folder.kind != "safe copy":
                valid = [s.id for s in self.runtime if s.folder is folder and not s.problems]
                self._copy(folder, folder.uncopied(valid))

    def delete(self, scout_id: str) -> None:
        """Delete a runtime scout or a draft, with every safe copy.

        A different report that has the same id, in another work tree, is somebody's work and stays.
        """
        copies = [scout for scout in self.runtime if scout.id == scout_id]
        same = [scout.folder for scout in copies if scout.report == copies[0].report]
        for folder in set(filter(None, same)) or [self.own_folder]:  # a draft has no copies
            if self.safe_copies:
                self.safe_copies.erase(folder, [scout_id])
            else:
                folder.delete(scout_id)

    @cached_property
    def _in_other_work_trees(self) -> list[tuple[Project, str]]:
        """The project as each other work tree has it, with that work tree's name."""
        assert self.git
        prefix = self.git.prefix_of(self.project.root)
        others = (Git(top, {}) for top in checkouts.other_work_trees(self.git))
        return [(self.project._replace(root=o.top / prefix), o.work_tree_name) for o in others]

    def _copy(self, folder: RuntimeFolder, reports: Sequence[tuple[str, bytes]]) -> None:
        if reports and self.safe_copies and folder.kind != "safe copy":
            # A sandboxed agent may not write in the git directory. The next hook catches up.
            with suppress(OSError):
                self.safe_copies.save(folder, reports)


def open_stores(start: str | Path = ".") -> list[Store]:
    """The store of the project that `start` lies in, and those of the projects below it."""
    store = Store(open_project(start))
    roots = checkouts.nested_roots(store.git, store.project.root) if store.git else ()
    return [store, *(Store(inspect_project(root)[0], store.git) for root in roots)]


def find_scout(stores: Sequence[Store], part: str) -> Scout:
    """The valid scout with this id, or with the one id that starts or ends so.

    Only a command that changes nothing may be so lenient. A retracted scout is found too, while
    a copy of it is left; see `Scout.retracted`.
    """
    store_of = {i: store for store in reversed(stores) for i in (*store.retracted, *store.copies)}
    matches = [i for i in sorted(store_of) if i.startswith(part) or i.endswith(part)]
    if part not in store_of and len(matches) > 1:
        message = f'"{part}" fits {len(matches)} ids, such as {", ".join(matches[:3])}'
        raise Refusal("id_ambiguous", f"{message}; type more of it", details=matches)
    scout_id = matches[0] if len(matches) == 1 else part
    require_id(scout_id, store_of)
    store = store_of[scout_id]
    copies = store.copies.get(scout_id) or [
        scout for scout in (*store.runtime, *store.archived) if scout.id == scout_id
    ]
    if not copies:
        record = display_path(store.project.root / retraction(scout_id))
        raise Refusal("scout_retracted", f"{scout_id} was retracted; {record} says why")
    scout = _winner(copies)
    if scout.problems:
        message = f"{scout_id} is not a valid report; correct it, then try again"
        raise Refusal("schema_invalid", message, problems=scout.problems)
    return scout


def require_id(given: str, ids: Collection[str]) -> None:
    if given not in ids:
        message = f'there is no such scout as "{given}"{did_you_mean(given, ids)}'
        raise Refusal("scout_not_found", f"{message}; check the id")


def archive_folders(project: Project) -> Iterator[tuple[str, str]]:
    """Each feature's slug, with a folder of the work tree that may hold its archived scouts."""
    for before, after in project.archive_layouts():
        parent, below = str(project.root / before), after.replace("/", os.sep)
        for slug in sorted(os.listdir(parent)) if os.path.isdir(parent) else ():
            yield slug, f"{parent}{os.sep}{slug}{below}"


def skipped_warnings(paths: Iterable[str]) -> list[Problem]:
    """A warning for each invalid report that a reading command leaves out."""
    what = "is left out, since it is not a valid report"
    return [
        Problem(
            "scout_skipped",
            path,
            what,
            f"{scout_command('validate', display_path(path))} says why",
            "warning",
        )
        for path in sorted(paths)
    ]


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


def _winner(copies: list[Scout]) -> Scout:
    valid = [scout for scout in copies if not scout.problems] if len(copies) > 1 else []
    archived = next((scout for scout in valid if scout.folder is None), None)
    if archived is None:
        return (valid or copies)[0]
    winner = next(scout for scout in valid if is_copy_of(archived.report, scout.report))
    # A runtime record may be missing or of version 1, and then the archived one knows more.
    if not (own := winner.evidence_record) or own.startswith(b'{"version": 1,'):
        winner.evidence_record = archived.evidence_record or own
    return winner


def _recorded_ids(folder: Path) -> set[str]:
    names = os.listdir(folder) if folder.is_dir() else ()
    return {name.removesuffix(".md") for name in names if name.endswith(".md")}
