"""The one gate into history: it checks all that anyone has staged under our names.

AIOSON and people copy reports whole, write bullets of their own, correct surveys, and leave notes
beside them. Text that HEAD or a merged commit already has is in history anyway, so it passes.
"""

import re
from binascii import crc32
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from posixpath import basename
from typing import Any

from scout_lifecycle.evidence.records import is_evidence_record, unfounded_warnings
from scout_lifecycle.features import dossier
from scout_lifecycle.features.archiving import ArchivePlan, ArchiveResult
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
from scout_lifecycle.store.reports import EVIDENCE_SUFFIX, StoredReport, evidence_name
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.surveys import file as survey_file
from scout_lifecycle.surveys.file import Survey, is_survey_name, shared_name
from scout_lifecycle.vcs import history, listing
from scout_lifecycle.vcs.snapshot import Snapshot
from scout_lifecycle.vcs.staging import Edit, deletion, unstage

_HAD_A_SECRET = "was staged with a secret, which is now withheld"
# The keys that give away a survey's record, or a whole report under another name.
_LOCAL_KEYS = rb'"(?:shared_as|parent_session_excerpt)"\s*:'


class Gate(ArchivePlan):
    """A plan that rewrites what may not enter history, and keeps its whole text on this machine.

    `changed` has the names that the commit changes, from the top. All others are from the root.
    """

    def __init__(self, store: Store, changed: Collection[str]) -> None:
        super().__init__(store, ArchiveResult())
        self._changed = changed
        names = self.index.names_below_root(changed)
        self._entries = self.index.entries(filter(store.project.is_managed_file, names))
        self._reports = [s for s in self.archive.scouts if self.archive.name(s) in self._entries]
        self._redactor = Redactor(store.git, store.root, self._whole_reports)
        commits = history.parent_commits(store.git)
        self._parents = [Snapshot(store.git, store.git.top, commit) for commit in commits]

    def run(self) -> list[Problem]:
        if self._reports:
            self._check_reports()
        surveys = self.index.read(filter(is_survey_name, self._entries))
        if surveys:
            self._check_surveys(surveys)
        self.stage()
        # A report that is left out takes its bullet and its evidence record with it.
        self.edits = []
        dossiers = self.index.read(self._entries.keys() & self.archive.dossiers)
        for name, content in dossiers.items():
            self._check_bullets(name, content)
        self._check_other_files()
        self.stage()
        return self.result.problems

    def _whole_reports(self) -> list[Report]:
        staged = [scout.report for scout in self._reports if not scout.problems]
        return [*self.store.runtime_reports(), *staged]

    @cached_property
    def _earlier_contents(self) -> set[bytes]:
        """What our changed files held before. A renamed file is among them, by its old name."""
        prefix, is_ours = self.index.prefix, self.store.project.is_managed_file
        names = [n for n in self._changed if ".aioson/" in n or is_ours(n.removeprefix(prefix))]
        contents: set[bytes] = set()
        for parent in self._parents:
            contents.update(parent.read(names).values())
        return contents

    @cached_property
    def _earlier_text(self) -> str:
        return b"\n".join(self._earlier_contents).decode(errors="surrogateescape")

    def _replace(self, name: str, old: bytes, new: bytes | None) -> None:
        """A copy with an unstaged edit stays as it is, and is checked when it is staged."""
        lines = old.splitlines()
        self.edits.append(Edit(name, lambda copy: new if copy.splitlines() == lines else copy))

    def _rewrite(self, name: str, old: bytes, new: bytes | None, what: str) -> None:
        """Put `new` in place of a staged file, or remove it, and say where `old` is kept."""
        self._replace(name, old, new)
        self._warn(name, what, self._set_aside(name, old))

    def _set_aside(self, name: str, content: bytes) -> str:
        folder = self.store.project.make_runtime_dir() / "withheld"
        path = folder / f"{basename(name)}-{crc32(content):08x}.txt"
        files.write(path, content)
        return str(path)

    def _warn(self, name: str, what: str, kept_at: str) -> None:
        path, remedy = self.archive.path(name), f"the whole text is in {display_path(kept_at)}"
        self.result.problems.append(Problem("text_withheld", path, what, remedy, "warning"))

    def _turns_away(self, scout_id: str, name: str, *, is_new: bool) -> bool:
        """Whether a scout is retracted, or needs its id and nobody has named it. It says which."""
        local = self.store.local_scout(scout_id)
        if is_new and local and local.needs_id and local.state != "staged":
            problem = private_notice(local)
        elif scout_id in self.archive.retracted:
            what = f"is left out of the commit, since {retraction(scout_id)} retracts it"
            remedy = "to allow it, delete that mark"
            problem = Problem("scout_retracted", self.archive.path(name), what, remedy, "warning")
        else:
            return False
        self.result.problems.append(problem)
        return True

    # Reports

    def _check_reports(self) -> None:
        new, left_out = [], []
        earlier = self._earlier_reports()
        for scout in self.archive.load(self._reports, with_records=True):
            name = self.archive.name(scout)
            versions = [_with_slug_of(scout, version) for version in earlier[scout.id]]
            is_inherited = scout.report in versions
            withheld_before = [old for old in versions if is_copy_of(old, scout.report)]
            if self._turns_away(scout.id, name, is_new=not versions):
                left_out.append(name)
                if not is_inherited:
                    self._keep_whole(scout)
            elif is_inherited:
                continue
            elif scout.problems:
                self.result.problems += scout.problems
            elif withheld_before:
                self._rewrite_report(scout, withheld_before[0], "again, as in the archive")
            else:
                new.append(scout)
        self._check_new_reports(new)
        self.edits += removal_edits(self.archive, left_out)

    def _earlier_reports(self) -> dict[str, list[Any]]:
        """What the parent commits hold under each staged report's id, in any folder."""
        versions: dict[str, list[Any]] = defaultdict(list)
        wanted = {f"{scout.id}.json" for scout in self._reports}
        for parent in self._parents:
            listed = listing.entries(parent.git, revision=parent.revision)
            entries = {name: entry for name, entry in listed.items() if basename(name) in wanted}
            for name, content in parent.contents(entries):
                version, _ = parse_json(content, name)
                versions[basename(name).removesuffix(".json")].append(version)
        return versions

    def _check_new_reports(self, new: Sequence[StoredReport]) -> None:
        copies = self._redactor.reports([scout.report for scout in new])
        needing_evidence = []
        for scout, copy in zip(new, copies, strict=True):
            name = self.archive.name(scout)
            if copy.withheld:
                self._rewrite_report(scout, copy.report, f"from {', '.join(copy.withheld)}")
            local = self._original_of(copy.report)
            # An evidence record may have checksums of lines that are now withheld, or amended away.
            is_outdated = copy.withheld or (local and self.store.git.is_amending)
            if scout.evidence_record and not is_outdated:
                self.result.problems += unfounded_warnings(scout.path, scout.evidence_record)
            elif local:
                needing_evidence.append((name, local, copy.report))
            elif scout.evidence_record:
                self.edits.append(deletion(evidence_name(name)))
        self.add_evidence(needing_evidence)

    def _original_of(self, copy: Report) -> StoredReport | None:
        local = self.store.valid_runtime.get(copy["id"])
        return local if local and is_copy_of(copy, local.report) else None

    def _rewrite_report(self, scout: StoredReport, safe: Report, how: str) -> None:
        def change(content: bytes) -> bytes:
            is_as_staged = parse_json(content, name)[0] == scout.report
            return files.json_bytes(safe) if is_as_staged else content

        name = self.archive.name(scout)
        self._warn(name, f"now has text withheld {how}", self._keep_whole(scout))
        self.edits.append(Edit(name, change))

    def _keep_whole(self, scout: StoredReport) -> str:
        """Make sure that this machine has the staged report, and return where."""
        rivals = [other for other in self.store.runtime if other.id == scout.id]
        for rival in rivals:
            if is_copy_of(scout.report, rival.report):
                return rival.path
        if scout.problems or rivals or self.store.project.runtime_scout(scout.id).exists():
            name = self.archive.name(scout)
            return self._set_aside(name, self.index.read([name])[name])
        return str(self.store.keep(scout.report))

    # Surveys

    def _check_surveys(self, contents: dict[str, bytes]) -> None:
        earlier = self._earlier_surveys(contents.values())
        earlier_ids = {survey.id for survey in earlier}
        changed, wholes = {}, []
        for name, content in contents.items():
            survey, problems = survey_file.check(content, self.archive.path(name))
            if survey and self._turns_away(survey.id, name, is_new=survey.id not in earlier_ids):
                self._rewrite(name, content, None, "is left out of the commit")
            elif content in self._earlier_contents:
                continue
            elif survey:
                changed[name] = survey
                wholes.append(survey if survey.id in earlier_ids else self._with_anchors(survey))
            elif self._entries[name].is_regular:
                self.result.problems += problems
        copies = shareable_surveys(self.store, wholes, earlier)
        for (name, survey), (safe, lost_text) in zip(changed.items(), copies, strict=True):
            self._rewrite_survey(name, contents[name], survey, safe, lost_text)

    def _earlier_surveys(self, contents: Collection[bytes]) -> list[Survey]:
        """The versions that the parents have of these surveys, under any name."""
        ids = set(map(survey_file.id_in, contents)) - {None}
        earlier = []
        for content in self._earlier_contents:
            if survey_file.id_in(content) not in ids:
                continue
            survey, _ = survey_file.check(content, "")
            if survey:
                earlier.append(survey)
        return earlier

    def _with_anchors(self, survey: Survey) -> Survey:
        """`scout share` leaves out the checksums of uncommitted code, which this commit may add."""
        local = self.store.surveys.local.get(survey.id)
        if local is None or local.problems:
            return survey
        has_same_files = survey.anchors.blobs.keys() == local.anchors.blobs.keys()
        return survey._replace(anchors=local.anchors) if has_same_files else survey

    def _rewrite_survey(
        self, name: str, content: bytes, survey: Survey, safe: Survey, lost_text: bool
    ) -> None:
        rendered = survey_file.render(safe)
        if b"\r\n" in content:
            rendered = rendered.replace(b"\n", b"\r\n")
        if lost_text or self._has_secret_comment(content):
            what = _HAD_A_SECRET
        elif _shows_otherwise(safe, survey):
            what = "had HTML, an image, a comment or other hidden text, which is now plain text"
        elif safe.anchors == survey.anchors:
            return
        elif _checksums_in(survey) < _checksums_in(safe):  # Nothing is lost, so nothing is said.
            self._replace(name, content, rendered)
            return
        else:
            what = "had checksums of code that git lacks, which are now left out"
        new_name = shared_name(safe)
        if name == shared_name(survey) and name != new_name:  # The title's secret is in the name.
            self._rewrite(name, content, None, f"{what} in {basename(new_name)}")
            self.edits.append(Edit(new_name, new=rendered))
        else:
            self._rewrite(name, content, rendered, what)

    def _has_secret_comment(self, content: bytes) -> bool:
        """Whether a comment in the front matter has a secret. Rendering drops comments."""
        front_matter = content.decode().partition("\n---")[0]
        comments = "\n".join(re.findall(r"(?m)(?:^|\s)#.*", front_matter))
        passage = Passage(comments, in_history=self._earlier_text)
        return bool(comments) and self._redactor.passages([passage]) != [comments]

    # Bullets, marks and stray files

    def _check_bullets(self, name: str, content: bytes) -> None:
        """The rest of a dossier is its authors' own."""
        earlier_lines = set(self._earlier_text.splitlines())
        new_lines = []
        for bullet in dossier.bullets_in(content, name):
            new_lines += [line for line in bullet.lines if line not in earlier_lines]
        pairs = zip(new_lines, self._redactor.lines(new_lines), strict=True)
        replacements = {line: safe for line, safe in pairs if line != safe}
        if replacements:
            whole = text.encode("\n".join([*replacements, ""]))
            self._warn(name, _HAD_A_SECRET, self._set_aside(name, whole))
            change = partial(dossier.with_bullet_lines, name=name, replacements=replacements)
            self.edits.append(Edit(name, change))

    def _check_other_files(self) -> None:
        """Marks, and all else that lies in a folder of scouts and is no scout."""
        checked = {REGISTRY, *self.archive.dossiers, *map(self.archive.name, self._reports)}
        names = [name for name in self._entries if name not in checked and not is_survey_name(name)]
        passages = {}
        for name, content in self.index.read(names).items():
            if source := self._text_to_check(name, content):
                passages[name] = Passage(source, in_history=self._earlier_text)
        copies = self._redactor.passages(list(passages.values()))
        for (name, passage), copy in zip(passages.items(), copies, strict=True):
            if copy != passage.text:
                self._rewrite(name, text.encode(passage.text), text.encode(copy), _HAD_A_SECRET)

    def _text_to_check(self, name: str, content: bytes) -> str | None:
        """A file's text, unless it passes as it is, or is now left out of the commit."""
        is_named_as_record = name.endswith(EVIDENCE_SUFFIX)
        if (
            is_named_as_record and is_evidence_record(content)
        ) or content in self._earlier_contents:
            return None
        try:
            source = text.decode(content, name)
        except Refusal:
            unstage(self.store.git, [self.index.prefix + name])
            what = "is too large or is not text, so it cannot be checked and is not committed"
            path, remedy = self.archive.path(name), "keep it outside the folders of scouts"
            self.result.problems.append(Problem("text_withheld", path, what, remedy, "warning"))
            return None
        if is_named_as_record:
            reason = "is not an evidence record"
        elif self._is_local_file(content):
            reason = "is a copy of a file that must stay on this machine"
        else:
            return source
        self._rewrite(name, content, None, f"{reason}, so it is left out of the commit")
        return None

    def _is_local_file(self, content: bytes) -> bool:
        if content.lstrip().startswith(b"{") and re.search(_LOCAL_KEYS, content):
            return True
        survey = self.store.surveys.local.get(survey_file.id_in(content) or "")
        return survey is not None and survey.needs_id


def _with_slug_of(scout: StoredReport, version: Any) -> Any:
    """An earlier version as it would be after its feature's folder was renamed."""
    is_report = isinstance(version, dict) and scout.feature_slug
    return {**version, "feature_slug": scout.feature_slug} if is_report else version


def _checksums_in(survey: Survey) -> set[str]:
    checksums = {anchor.checksum for anchor in survey.anchors.definitions}
    return {*checksums, *survey.anchors.blobs.values()} - {""}


def _shows_otherwise(safe: Survey, survey: Survey) -> bool:
    """Spaces at the end of a line hide nothing, so a person may keep them."""
    answer = "\n".join(line.rstrip() for line in survey.answer.split("\n")).strip("\n")
    return (safe.title, safe.agent, safe.answer) != (survey.title, survey.agent, answer)
