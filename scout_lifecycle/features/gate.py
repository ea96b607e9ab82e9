"""The one gate into history: it checks the reports, bullets and records that anyone has staged.

AIOSON and people copy reports whole, and write bullets of their own. Text that HEAD or a merged
commit already has is in history anyway, so it passes unchanged.
"""

import re
from binascii import crc32
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial
from posixpath import basename, dirname
from typing import Any

from scout_lifecycle.evidence.records import is_record, records_to_archive, unfounded_warnings
from scout_lifecycle.features import dossier
from scout_lifecycle.features.closing import evidence_edit, private_notice
from scout_lifecycle.features.removal import removal_edits
from scout_lifecycle.helpers import files, text
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import RETIRED, RETRACTED, retraction
from scout_lifecycle.redaction.withhold import Redactor
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import is_copy_of
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.scouts import RECORD_SUFFIX, Archive, Store, StoredReport, record_name
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.snapshot import Snapshot
from scout_lifecycle.vcs.staging import Correction, Edit, stage


def pass_through_gate(store: Store, staged: Collection[str]) -> list[Problem]:
    """Rewrite what may not enter history, keep its whole text on this machine, and say so.

    `staged` has the names that the commit changes, from the top. The caller holds the staging lock.
    """
    return _Gate(store, staged).run()


class _Gate:
    def __init__(self, store: Store, staged: Collection[str]) -> None:
        self._store = store
        self._staged = staged
        self._archive = archive = Archive(store.project, store.index)
        self._changed = archive.entries.keys() & store.index.names_below_root(staged)
        self._scouts = [scout for scout in archive.scouts if archive.name(scout) in self._changed]
        self._runtime = store.valid_runtime
        self._redactor = Redactor(store.git, store.root, self._runtime_reports)
        self._problems: list[Problem] = []

    def run(self) -> list[Problem]:
        git = self._store.git
        # Both steps change dossiers, so the second must see what the first has made of them.
        stage(git, self._report_edits())
        stage(git, [*self._bullet_edits(), *self._reason_edits(), *self._false_record_edits()])
        return self._problems

    def _report_edits(self) -> list[Edit | Correction]:
        edits: list[Edit | Correction] = []
        new, left_out = [], []
        earlier = self._earlier_reports()
        for scout in self._archive.load(self._scouts, with_records=True):
            versions = [_with_slug_of(scout, version) for version in earlier[scout.id]]
            is_inherited = scout.report in versions
            if reason := self._why_left_out(scout, is_new=not versions):
                self._problems.append(reason)
                left_out.append(self._archive.name(scout))
                if not is_inherited:
                    self._keep_whole(scout)
            elif is_inherited:
                continue
            elif scout.problems:
                self._problems += scout.problems
            elif kept := next((v for v in versions if is_copy_of(v, scout.report)), None):
                edits.append(self._rewritten(scout, kept, "again, as in the archive"))
            else:
                new.append(scout)
        return [*edits, *self._new_report_edits(new), *removal_edits(self._archive, left_out)]

    def _why_left_out(self, scout: StoredReport, *, is_new: bool) -> Problem | None:
        if scout.id in self._archive.retracted:
            what = f"is left out of the commit, since {retraction(scout.id)} retracts it"
            remedy = "to allow it, delete that record"
            return Problem("scout_retracted", scout.path, what, remedy, "warning")
        local = self._runtime.get(scout.id)
        return private_notice(local) if is_new and local and local.notes.private else None

    def _new_report_edits(self, new: Sequence[StoredReport]) -> Iterator[Edit | Correction]:
        copies = self._redactor.reports([scout.report for scout in new])
        local = self._runtime
        unrecorded = []
        for scout, copy in zip(new, copies, strict=True):
            is_safe = copy.report == scout.report
            if not is_safe:
                yield self._rewritten(scout, copy.report, f"from {', '.join(copy.withheld)}")
            # A record may have checksums of the very lines that are now withheld.
            if scout.evidence_record and is_safe:
                self._problems += unfounded_warnings(scout.path, scout.evidence_record)
            elif scout.id in local and is_copy_of(copy.report, local[scout.id].report):
                unrecorded.append((scout, copy.report))
            elif scout.evidence_record:
                yield Correction(record_name(self._git_name(scout)), lambda _: None)
        pairs = [(local[scout.id], report) for scout, report in unrecorded]
        records = records_to_archive(self._store.project, self._store.git, pairs)
        for (scout, _), record in zip(unrecorded, records, strict=True):
            if record:
                self._problems += unfounded_warnings(scout.path, record)
                yield evidence_edit(self._git_name(scout), record)

    def _git_name(self, scout: StoredReport) -> str:
        return self._store.index.prefix + self._archive.name(scout)

    def _rewritten(self, scout: StoredReport, report: Report, how: str) -> Correction:
        whole = display_path(self._keep_whole(scout))
        what = f"now has text withheld {how}"
        self._warn_withheld(scout.path, what, f"the whole report is in {whole}")
        change = partial(_replaced, scout.report, files.json_bytes(report))
        return Correction(self._git_name(scout), change)

    def _bullet_edits(self) -> Iterator[Correction]:
        snapshot = self._store.index
        for name, content in snapshot.read(self._changed & self._archive.dossiers.keys()).items():
            lines = [line for item in dossier.bullets_in(content, name) for line in item.lines]
            if safe := self._safe_lines(name, lines):
                change = partial(dossier.with_bullet_lines, name=name, replacements=safe)
                yield Correction(snapshot.prefix + name, change)

    def _reason_edits(self) -> Iterator[Correction]:
        snapshot = self._store.index
        names = [name for name in self._changed if dirname(name) in (RETRACTED, RETIRED)]
        for name, content in snapshot.read(names).items():
            lines = [line.rstrip("\r\n") for line in text.split_lines(text.decode(content, name))]
            if safe := self._safe_lines(name, lines):
                yield Correction(snapshot.prefix + name, partial(_with_lines, name, safe))

    def _false_record_edits(self) -> Iterator[Correction]:
        """Leave out files that are only named like evidence records, since they may hold text."""
        snapshot, project = self._store.index, self._store.project
        names = [
            name
            for name in self._changed
            if name.endswith(RECORD_SUFFIX) and project.archive_slug(dirname(name))
        ]
        for name, content in snapshot.read(names).items():
            if not is_record(content) and not self._is_inherited(name):
                what = "is not an evidence record, so it is left out of the commit"
                remedy = f"its text is in {display_path(self._set_aside(name, content))}"
                self._warn_withheld(self._archive.path(name), what, remedy)
                yield Correction(snapshot.prefix + name, partial(_removed_if_equal, content))

    def _safe_lines(self, name: str, lines: list[str]) -> dict[str, str]:
        """Each of the new lines that has a secret, with what takes its place."""
        lines = [line for line in lines if line not in self._earlier_lines]
        pairs = zip(lines, self._redactor.lines(lines) if lines else (), strict=True)
        safe = {line: redacted for line, redacted in pairs if line != redacted}
        if safe:
            kept = self._set_aside(name, text.encode("".join(f"{line}\n" for line in safe)))
            what = "was staged with a secret, which is now withheld"
            remedy = f"the whole text is in {display_path(kept)}"
            self._warn_withheld(self._archive.path(name), what, remedy)
        return safe

    def _keep_whole(self, scout: StoredReport) -> str:
        """Make sure that this machine has the staged report, and return where."""
        store = self._store
        rivals = [other for other in store.runtime if other.id == scout.id]
        if whole := next((r for r in rivals if is_copy_of(scout.report, r.report)), None):
            return whole.path
        if scout.problems or rivals or store.project.runtime_scout(scout.id).exists():
            name = self._archive.name(scout)
            return self._set_aside(name, self._store.index.read([name])[name])
        return str(store.keep(scout.report))

    def _set_aside(self, name: str, content: bytes) -> str:
        folder = self._store.project.make_runtime_dir() / "withheld"
        path = folder / f"{basename(name)}-{crc32(content):08x}.txt"
        files.write(path, content)
        return str(path)

    def _warn_withheld(self, path: str, what: str, remedy: str) -> None:
        self._problems.append(Problem("text_withheld", path, what, remedy, "warning"))

    def _runtime_reports(self) -> list[Report]:
        staged = [scout.report for scout in self._scouts if not scout.problems]
        return [*self._store.runtime_reports(), *staged]

    @cached_property
    def _parents(self) -> list[Snapshot]:
        git = self._store.git
        return [Snapshot(git, git.top, commit) for commit in history.parent_commits(git)]

    def _earlier_reports(self) -> dict[str, list[Any]]:
        """What the parent commits hold under each staged report's id, in any folder."""
        versions: dict[str, list[Any]] = defaultdict(list)
        wanted = {f"{scout.id}.json" for scout in self._scouts}
        for parent in self._parents if wanted else ():
            entries = {n: e for n, e in parent.entries(["."]).items() if basename(n) in wanted}
            for name, content in parent.contents(entries):
                versions[basename(name).removesuffix(".json")].append(parse_json(content, name)[0])
        return versions

    @cached_property
    def _earlier_lines(self) -> set[str]:
        """The lines that the commit's dossiers and records had before, also under another name."""
        names = [n for n in self._staged if n.endswith(".md") and ".aioson/context/" in n]
        contents = (content for parent in self._parents for content in parent.read(names).values())
        return {line for c in contents for line in c.decode(errors="surrogateescape").splitlines()}

    def _is_inherited(self, name: str) -> bool:
        """Whether a parent has this very file, as when a newer release wrote it."""
        git_name, oid = self._store.index.prefix + name, self._archive.entries[name].oid
        return any(parent.oids([git_name]).get(git_name) == oid for parent in self._parents)


def _with_slug_of(scout: StoredReport, version: Any) -> Any:
    """An earlier version as it would be after its feature's folder was renamed."""
    is_report = isinstance(version, dict) and scout.feature_slug
    return {**version, "feature_slug": scout.feature_slug} if is_report else version


def _replaced(old: Report, new: bytes, content: bytes) -> bytes:
    """`new` in place of `old`. A copy with an unstaged edit stays, and is checked when staged."""
    return new if parse_json(content, "")[0] == old else content


def _removed_if_equal(unwanted: bytes, content: bytes) -> bytes | None:
    return None if content == unwanted else content


def _with_lines(name: str, replacements: dict[str, str], content: bytes) -> bytes:
    source = text.decode(content, name)
    return text.encode(re.sub(r"[^\r\n]+", lambda line: replacements.get(line[0], line[0]), source))
