"""The one gate into history: it checks all that anyone has staged under our names.

AIOSON and people copy reports whole, write bullets of their own, correct surveys, and leave notes
beside them. Text that HEAD or a merged commit already has is in history anyway, so it passes.
"""

import re
from binascii import crc32
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial
from posixpath import basename
from typing import Any

from scout_lifecycle.evidence.records import is_record, records_to_archive, unfounded_warnings
from scout_lifecycle.features import dossier
from scout_lifecycle.features.archiving import evidence_edit
from scout_lifecycle.features.closing import private_notice
from scout_lifecycle.features.removal import removal_edits
from scout_lifecycle.helpers import files, text
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import REGISTRY, retraction
from scout_lifecycle.redaction.withhold import Passage, Redactor, shareable_surveys
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import is_copy_of
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.scouts import RECORD_SUFFIX, Archive, Store, StoredReport, record_name
from scout_lifecycle.surveys import file as survey_file
from scout_lifecycle.surveys.file import Survey, is_survey_name, shared_name
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.snapshot import LINK_MODE, Snapshot
from scout_lifecycle.vcs.staging import Correction, Edit, stage, unstage

_HAD_A_SECRET = "was staged with a secret, which is now withheld"
# The keys that give away a survey's record, or a whole report under another name.
_LOCAL_KEYS = rb'"(?:shared_as|parent_session_excerpt)"\s*:'


def pass_through_gate(store: Store, staged: Collection[str]) -> list[Problem]:
    """Rewrite what may not enter history, keep its whole text on this machine, and say so.

    `staged` has the names that the commit changes, from the top. The caller holds the staging lock.
    """
    commit = _Commit(store, staged)
    stage(store.git, [*_report_edits(commit), *_survey_edits(commit)])
    # A report that is left out takes its bullet and its evidence record with it, so these follow.
    stage(store.git, [*_bullet_edits(commit), *_other_file_edits(commit)])
    return commit.problems


class _Commit:
    """What a commit changes under our names, and what its parents have there.

    Names are relative to the project's root.
    """

    def __init__(self, store: Store, staged: Collection[str]) -> None:
        self.store = store
        self.problems: list[Problem] = []
        self.archive = archive = Archive(store.project, store.index)
        names = store.index.names_below_root(staged)
        self.entries = store.index.entries(filter(store.project.is_managed_file, names))
        self.reports = [scout for scout in archive.scouts if archive.name(scout) in self.entries]
        self.redactor = Redactor(store.git, store.root, self._whole_reports)
        self._staged = staged

    @cached_property
    def parents(self) -> list[Snapshot]:
        git = self.store.git
        return [Snapshot(git, git.top, commit) for commit in history.parent_commits(git)]

    @cached_property
    def earlier_contents(self) -> set[bytes]:
        """What our changed files held before. A renamed file is among them, by its old name."""
        prefix, is_ours = self.store.index.prefix, self.store.project.is_managed_file
        names = [n for n in self._staged if ".aioson/" in n or is_ours(n.removeprefix(prefix))]
        return {content for parent in self.parents for content in parent.read(names).values()}

    @cached_property
    def earlier_text(self) -> str:
        return b"\n".join(self.earlier_contents).decode(errors="surrogateescape")

    def git_name(self, name: str) -> str:
        return self.store.index.prefix + name

    def rewrite(self, name: str, old: bytes, new: bytes | None, what: str) -> Correction:
        """Put `new` in place of a staged file, or remove it, and keep `old` on this machine."""
        self.warn(name, what, f"the whole text is in {display_path(self.set_aside(name, old))}")
        return Correction(self.git_name(name), partial(_replaced_text, old, new))

    def set_aside(self, name: str, content: bytes) -> str:
        folder = self.store.project.make_runtime_dir() / "withheld"
        path = folder / f"{basename(name)}-{crc32(content):08x}.txt"
        files.write(path, content)
        return str(path)

    def warn(self, name: str, what: str, remedy: str) -> None:
        path = self.archive.path(name)
        self.problems.append(Problem("text_withheld", path, what, remedy, "warning"))

    def retraction_warning(self, scout_id: str, path: str) -> Problem | None:
        if scout_id not in self.archive.retracted:
            return None
        what = f"is left out of the commit, since {retraction(scout_id)} retracts it"
        return Problem("scout_retracted", path, what, "to allow it, delete that mark", "warning")

    def _whole_reports(self) -> list[Report]:
        staged = [scout.report for scout in self.reports if not scout.problems]
        return [*self.store.runtime_reports(), *staged]


def _replaced_text(old: bytes, new: bytes | None, content: bytes) -> bytes | None:
    """`new` in place of `old`. A copy with an unstaged edit stays, and is checked when staged."""
    return new if content.splitlines() == old.splitlines() else content


# Reports


def _report_edits(commit: _Commit) -> list[Edit | Correction]:
    edits: list[Edit | Correction] = []
    new, left_out = [], []
    earlier = _earlier_reports(commit)
    for scout in commit.archive.load(commit.reports, with_records=True):
        versions = [_with_slug_of(scout, version) for version in earlier[scout.id]]
        is_inherited = scout.report in versions
        if reason := _why_report_is_left_out(commit, scout, is_new=not versions):
            commit.problems.append(reason)
            left_out.append(commit.archive.name(scout))
            if not is_inherited:
                _keep_whole(commit, scout)
        elif is_inherited:
            continue
        elif scout.problems:
            commit.problems += scout.problems
        elif archived := [version for version in versions if is_copy_of(version, scout.report)]:
            edits.append(_rewritten(commit, scout, archived[0], "again, as in the archive"))
        else:
            new.append(scout)
    return [*edits, *_new_report_edits(commit, new), *removal_edits(commit.archive, left_out)]


def _earlier_reports(commit: _Commit) -> dict[str, list[Any]]:
    """What the parent commits hold under each staged report's id, in any folder."""
    versions: dict[str, list[Any]] = defaultdict(list)
    wanted = {f"{scout.id}.json" for scout in commit.reports}
    if not wanted:
        return versions
    for parent in commit.parents:
        entries = {n: entry for n, entry in parent.entries(["."]).items() if basename(n) in wanted}
        for name, content in parent.contents(entries):
            versions[basename(name).removesuffix(".json")].append(parse_json(content, name)[0])
    return versions


def _with_slug_of(scout: StoredReport, version: Any) -> Any:
    """An earlier version as it would be after its feature's folder was renamed."""
    is_report = isinstance(version, dict) and scout.feature_slug
    return {**version, "feature_slug": scout.feature_slug} if is_report else version


def _why_report_is_left_out(
    commit: _Commit, scout: StoredReport, *, is_new: bool
) -> Problem | None:
    local = commit.store.valid_runtime.get(scout.id)
    if is_new and local and not local.notes.may_be_committed:
        return private_notice(local)
    return commit.retraction_warning(scout.id, scout.path)


def _new_report_edits(commit: _Commit, new: Sequence[StoredReport]) -> Iterator[Edit | Correction]:
    store = commit.store
    copies = commit.redactor.reports([scout.report for scout in new])
    names, unrecorded = [], []
    for scout, copy in zip(new, copies, strict=True):
        name = commit.archive.name(scout)
        local = store.valid_runtime.get(scout.id)
        if copy.withheld:
            yield _rewritten(commit, scout, copy.report, f"from {', '.join(copy.withheld)}")
        if local and not is_copy_of(copy.report, local.report):
            local = None
        # An evidence record may have checksums of lines that are now withheld, or amended away.
        is_outdated = copy.withheld or (local and store.git.is_amending)
        if scout.evidence_record and not is_outdated:
            commit.problems += unfounded_warnings(scout.path, scout.evidence_record)
        elif local:
            names.append(name)
            unrecorded.append((local, copy.report))
        elif scout.evidence_record:
            yield Correction(commit.git_name(record_name(name)), lambda _: None)

    records = records_to_archive(store.project, store.git, unrecorded)
    for name, record in zip(names, records, strict=True):
        if record:
            commit.problems += unfounded_warnings(commit.archive.path(name), record)
            yield evidence_edit(commit.git_name(name), record)


def _rewritten(commit: _Commit, scout: StoredReport, report: Report, how: str) -> Correction:
    name, whole = commit.archive.name(scout), display_path(_keep_whole(commit, scout))
    commit.warn(name, f"now has text withheld {how}", f"the whole report is in {whole}")

    def change(content: bytes) -> bytes:
        is_as_staged = parse_json(content, name)[0] == scout.report
        return files.json_bytes(report) if is_as_staged else content

    return Correction(commit.git_name(name), change)


def _keep_whole(commit: _Commit, scout: StoredReport) -> str:
    """Make sure that this machine has the staged report, and return where."""
    store = commit.store
    rivals = [other for other in store.runtime if other.id == scout.id]
    for rival in rivals:
        if is_copy_of(scout.report, rival.report):
            return rival.path
    if scout.problems or rivals or store.project.runtime_scout(scout.id).exists():
        name = commit.archive.name(scout)
        return commit.set_aside(name, store.index.read([name])[name])
    return str(store.keep(scout.report))


# Surveys


def _survey_edits(commit: _Commit) -> Iterator[Edit | Correction]:
    entries = {name: entry for name, entry in commit.entries.items() if is_survey_name(name)}
    if not entries:
        return
    contents = dict(commit.store.index.contents(entries))
    earlier = _earlier_surveys(commit, contents.values())
    earlier_ids = {survey.id for survey in earlier}

    changed = {}
    for name, content in contents.items():
        path = commit.archive.path(name)
        survey, problems = survey_file.check(content, path)
        if survey and (reason := _why_survey_is_left_out(commit, survey.id, path, earlier_ids)):
            commit.problems.append(reason)
            yield commit.rewrite(name, content, None, "is left out of the commit")
        elif content in commit.earlier_contents:
            continue
        elif survey:
            changed[name] = survey
        elif entries[name].mode != LINK_MODE:
            commit.problems += problems

    wholes = [_with_local_anchors(commit, survey, earlier_ids) for survey in changed.values()]
    copies = shareable_surveys(commit.store, wholes, earlier)
    for (name, survey), (safe, lost_text) in zip(changed.items(), copies, strict=True):
        yield from _corrections(commit, name, contents[name], survey, safe, lost_text=lost_text)


def _corrections(
    commit: _Commit, name: str, content: bytes, survey: Survey, safe: Survey, *, lost_text: bool
) -> list[Edit | Correction]:
    """What turns a staged survey into its safe copy."""
    rendered = _rendered_like(content, safe)
    if lost_text or _has_secret_comment(commit, content):
        what = _HAD_A_SECRET
    elif _shows_otherwise(safe, survey):
        what = "had HTML, an image, a comment or other hidden text, which is now plain text"
    elif safe.anchors == survey.anchors:
        return []
    elif _checksums_in(survey) < _checksums_in(safe):  # Nothing is lost, so nothing need be said.
        return [Correction(commit.git_name(name), partial(_replaced_text, content, rendered))]
    else:
        what = "had checksums of code that git lacks, which are now left out"
    new_name = shared_name(safe)
    if name == shared_name(survey) and name != new_name:  # The title's secret is in the name.
        removal = commit.rewrite(name, content, None, f"{what} in {basename(new_name)}")
        return [removal, Edit(commit.git_name(new_name), lambda existing: existing, rendered)]
    return [commit.rewrite(name, content, rendered, what)]


def _with_local_anchors(commit: _Commit, survey: Survey, earlier_ids: Collection[str]) -> Survey:
    """`scout share` leaves out the checksums of uncommitted code, which this commit may add."""
    local = commit.store.surveys.local.get(survey.id)
    if local is None or local.problems or survey.id in earlier_ids:
        return survey
    has_same_files = survey.anchors.blobs.keys() == local.anchors.blobs.keys()
    return survey._replace(anchors=local.anchors) if has_same_files else survey


def _checksums_in(survey: Survey) -> set[str]:
    checksums = {anchor.checksum for anchor in survey.anchors.definitions}
    return {*checksums, *survey.anchors.blobs.values()} - {""}


def _earlier_surveys(commit: _Commit, contents: Collection[bytes]) -> list[Survey]:
    """The versions that the parents have of these surveys, under any name."""
    ids = set(map(survey_file.id_in, contents)) - {None}
    earlier = []
    for content in commit.earlier_contents:
        if survey_file.id_in(content) in ids and (survey := survey_file.check(content, "")[0]):
            earlier.append(survey)
    return earlier


def _why_survey_is_left_out(
    commit: _Commit, survey_id: str, path: str, earlier_ids: Collection[str]
) -> Problem | None:
    local = commit.store.surveys.local.get(survey_id)
    if local and local.record and survey_id not in earlier_ids:
        was_shared_by_hand = local.record.state == "staged"
        if local.needs_id and not was_shared_by_hand:
            return private_notice(local)
    return commit.retraction_warning(survey_id, path)


def _has_secret_comment(commit: _Commit, content: bytes) -> bool:
    """Whether a comment in the front matter has a secret. Rendering the survey drops comments."""
    front_matter = content.decode().partition("\n---")[0]
    comments = "\n".join(re.findall(r"(?m)(?:^|\s)#.*", front_matter))
    if not comments:
        return False
    passage = Passage(comments, in_history=commit.earlier_text)
    return commit.redactor.passages([passage]) != [comments]


def _shows_otherwise(safe: Survey, survey: Survey) -> bool:
    """Spaces at the end of a line hide nothing, so a person may keep them."""
    answer = "\n".join(line.rstrip() for line in survey.answer.split("\n")).strip("\n")
    return (safe.title, safe.agent, safe.answer) != (survey.title, survey.agent, answer)


def _rendered_like(content: bytes, survey: Survey) -> bytes:
    rendered = survey_file.render(survey)
    return rendered.replace(b"\n", b"\r\n") if b"\r\n" in content else rendered


# Bullets, marks and stray files


def _bullet_edits(commit: _Commit) -> Iterator[Correction]:
    """The rest of a dossier is its authors' own."""
    dossiers = commit.store.index.read(commit.entries.keys() & commit.archive.dossiers.keys())
    earlier_lines = set(commit.earlier_text.splitlines()) if dossiers else set()
    for name, content in dossiers.items():
        lines = [line for bullet in dossier.bullets_in(content, name) for line in bullet.lines]
        new_lines = [line for line in lines if line not in earlier_lines]
        pairs = zip(new_lines, commit.redactor.lines(new_lines), strict=True)
        replacements = {line: safe for line, safe in pairs if line != safe}
        if replacements:
            kept = commit.set_aside(name, text.encode("\n".join([*replacements, ""])))
            commit.warn(name, _HAD_A_SECRET, f"the whole text is in {display_path(kept)}")
            change = partial(dossier.with_bullet_lines, name=name, replacements=replacements)
            yield Correction(commit.git_name(name), change)


def _other_file_edits(commit: _Commit) -> Iterator[Correction]:
    """Marks, and all else that lies in a folder of scouts and is no scout."""
    checked = {REGISTRY, *commit.archive.dossiers, *map(commit.archive.name, commit.reports)}
    names = [name for name in commit.entries if name not in checked and not is_survey_name(name)]
    passages = {}
    for name, content in commit.store.index.read(names).items():
        is_evidence_record = name.endswith(RECORD_SUFFIX) and is_record(content)
        if is_evidence_record or content in commit.earlier_contents:
            continue
        try:
            source = text.decode(content, name)
        except Refusal:
            unstage(commit.store.git, [commit.git_name(name)])
            what = "is too large or is not text, so it cannot be checked and is not committed"
            commit.warn(name, what, "keep it outside the folders of scouts")
            continue
        if reason := _why_file_is_left_out(commit, name, content):
            yield commit.rewrite(name, content, None, f"{reason}, so it is left out of the commit")
        else:
            passages[name] = Passage(source, in_history=commit.earlier_text)

    copies = commit.redactor.passages(list(passages.values()))
    for (name, passage), copy in zip(passages.items(), copies, strict=True):
        if copy != passage.text:
            yield commit.rewrite(name, text.encode(passage.text), text.encode(copy), _HAD_A_SECRET)


def _why_file_is_left_out(commit: _Commit, name: str, content: bytes) -> str | None:
    if name.endswith(RECORD_SUFFIX):
        return "is not an evidence record"
    if re.search(_LOCAL_KEYS, content) and content.lstrip().startswith(b"{"):
        return "is a copy of a file that must stay on this machine"
    local = commit.store.surveys.local.get(survey_file.id_in(content) or "")
    if local and local.needs_id:
        return "is a copy of a survey that only its id may share"
    return None
