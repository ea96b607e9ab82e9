"""What a change adds that the commit hook would have kept out, had it run."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from markdown_it.common.utils import unescapeAll

from scout_lifecycle.checks.ci_project import TrackedProject
from scout_lifecycle.checks.surveys import credential_problem, credentials_in
from scout_lifecycle.evidence.records import is_evidence_record
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import SURVEYS
from scout_lifecycle.redaction import credentials
from scout_lifecycle.schemas import Pointer, field_name
from scout_lifecycle.schemas.check import at_field
from scout_lifecycle.store.archive import Archive
from scout_lifecycle.store.runtime import is_runtime_file
from scout_lifecycle.surveys.inert import inert
from scout_lifecycle.vcs.listing import Entry

_Found = tuple[str, Problem]  # a credential, and the problem that reports it without showing it


def leaks(projects: Sequence[TrackedProject], at_base: Sequence[Archive]) -> list[Problem]:
    """The runtime files and credentials that the base did not have, and new hidden text."""
    old_oids = _oids(at_base)
    problems: list[Problem] = []
    found: list[_Found] = []
    for project in projects:
        changed = _files_other_than(old_oids, project.archive)
        problems += _runtime_files(project, at_base[0].snapshot.revision)
        problems += _hidden_text(project, changed)
        found += _in_reports(project, changed)
        found += _in_bullets(project, changed)
        found += _in_other_files(project, changed)

    # An old credential blocks no edit and no move of the file that has it.
    old_text = _text_of_changed(at_base, projects) if found else ""
    for credential, problem in found:
        as_in_json = json.dumps(credential, ensure_ascii=False)[1:-1]
        if credential not in old_text and as_in_json not in old_text:
            problems.append(problem)
    return list(dict.fromkeys(problems))


def in_report(problem: Problem, pointer: Pointer) -> Problem:
    """Point a problem at a field of its report, as the work tree shows that."""
    content = files.read_if_present(problem.path) or b""
    return at_field(problem._replace(field=field_name(pointer)), content, pointer)


def _our_files(archive: Archive) -> dict[str, Entry]:
    return archive.entries | archive.snapshot.entries([SURVEYS])


def _oids(archives: Iterable[Archive]) -> set[str]:
    oids: set[str] = set()
    for archive in archives:
        oids.update(entry.oid for entry in _our_files(archive).values())
    return oids


def _files_other_than(oids: set[str], archive: Archive) -> dict[str, Entry]:
    return {name: entry for name, entry in _our_files(archive).items() if entry.oid not in oids}


def _runtime_files(project: TrackedProject, base: str) -> Iterator[Problem]:
    index, tracked = project.store.index, project.runtime_entries | project.archive.entries
    names = {name for name in tracked if is_runtime_file(project.store.project, name)}
    for name in sorted(names - index.at(base).entries(names).keys()):
        what = "is a runtime file, from which no secret was withheld"
        untrack = command("git", "rm", "--cached", f":/{index.prefix}{name}")
        remedy = f"run {untrack}, and amend the commit that added it"
        yield Problem("runtime_tracked", project.archive.path(name), what, remedy)


def _in_reports(project: TrackedProject, entries: dict[str, Entry]) -> Iterator[_Found]:
    for scout in project.reports:
        if project.archive.name(scout) in entries:
            for pointer, string in _strings(scout.report):
                for start, end in credentials.spans(string):
                    yield string[start:end], in_report(credential_problem(scout.path), pointer)


def _in_bullets(project: TrackedProject, entries: dict[str, Entry]) -> Iterator[_Found]:
    """The rest of a dossier is not ours."""
    for name in sorted(entries.keys() & project.bullets.keys()):
        path = project.archive.path(name)
        for bullet in project.bullets[name]:
            # An id such as `scout-api-key`, with its colon, would read as the name of a secret.
            shown = unescapeAll(" ".join(bullet.lines).partition(":")[2])
            for start, end in credentials.spans(shown):
                yield shown[start:end], credential_problem(path, bullet.start + 1)


def _in_other_files(project: TrackedProject, entries: dict[str, Entry]) -> Iterator[_Found]:
    archive = project.archive
    done = {*map(archive.name, project.reports), *archive.dossiers}
    is_ours = archive.project.is_managed_file
    others = {name: entry for name, entry in entries.items() if name not in done and is_ours(name)}
    for name, content in archive.snapshot.contents(others):
        if not is_evidence_record(content):  # A valid evidence record holds only checksums.
            yield from credentials_in(archive.path(name), content)


def _hidden_text(project: TrackedProject, changed: dict[str, Entry]) -> Iterator[Problem]:
    paths = set(map(project.archive.path, changed))
    for survey in project.surveys:
        if survey.path not in paths or survey.problems:
            continue
        if inert(survey.text).split() != survey.text.split():
            what = "has HTML, an image, a comment or other text that a viewer may hide"
            remedy = "read it as plain text, since agents will, or put that part in backticks"
            yield Problem("hidden_text", survey.path, what, remedy, "warning")


def _text_of_changed(at_base: Sequence[Archive], projects: Sequence[TrackedProject]) -> str:
    """The files that the change edits or removes, as they were and as Markdown showed them."""
    texts, kept = [], _oids(project.archive for project in projects)
    for archive in at_base:
        for _, content in archive.snapshot.contents(_files_other_than(kept, archive)):
            text = content.decode(errors="replace")
            texts += [text, unescapeAll(text)]
    return "\n".join(texts)


def _strings(value: Any, pointer: Pointer = ()) -> Iterator[tuple[Pointer, str]]:
    if isinstance(value, str):
        yield pointer, value
    elif isinstance(value, dict | list):
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in children:
            yield from _strings(item, (*pointer, key))
