"""Keep an agent's answer as a scout, with no call to a model.

Nobody has read a captured scout, so it gets more care than one that an agent commits: every quote
is the file's own line, and no line of an ignored or outside file and no home folder gets into it.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas, telemetry
from scout_lifecycle.evidence.quotes import LONGEST_QUOTE
from scout_lifecycle.evidence.records import check_draft
from scout_lifecycle.features.due import branch_feature
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.redaction import credentials
from scout_lifecycle.redaction.paths import relative_paths, without_home_folders
from scout_lifecycle.redaction.text_in_git import TextInGit
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import MARKER, plain_path
from scout_lifecycle.reports.repair import Draft, lengthened
from scout_lifecycle.scouting import prep
from scout_lifecycle.scouting.answers import Answer, read_answer
from scout_lifecycle.scouting.places import CitedLine, ProjectFiles, find_place
from scout_lifecycle.store.runtime import Notes
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git

_MAX_CHARACTERS = 200_000

_LEVELS = ("low", "medium", "high")
_JSON_ANSWER = {"findings": [{"file": str}]}


class Sender(NamedTuple):
    """Who asked the question."""

    agent: str = "user"
    session_id: str = "scout-capture"


class Captured(NamedTuple):
    id: str
    path: Path
    report: Report
    left_out: list[str]  # the cited places that did not become findings, as `file:line`
    private: list[str]  # the ignored and outside files that keep the scout on this machine


class UnstoredScout(NamedTuple):
    """A scout that is made and not yet stored."""

    report: Report
    left_out: list[str]
    private: list[str]


def capture(
    project: Project, answer: str, question: str, feature_slug: str | None = None
) -> Captured:
    """Store an answer, in prose or JSON, as a scout. The feature defaults to the branch's."""
    slug = branch_feature(project) if feature_slug is None else feature_slug
    return store_captured(project, make_scout(project, answer, question, slug, Sender()))


def make_scout(
    project: Project, answer: str, task: str, feature_slug: str | None, sender: Sender
) -> UnstoredScout:
    """The valid report that an answer makes, given the files as they are now."""
    _check_input(answer, task, feature_slug)
    git = Git.around(project.root)
    project_files = ProjectFiles(project.root, git)
    original, answer = answer, relative_paths(without_our_additions(answer), [project.root])
    # The task may name the parent agent's work tree, while the sub-agent works in another.
    other_roots = (top / git.prefix_of(project.root) for top in checkouts.other_work_trees(git))
    task = relative_paths(without_our_additions(task), [project.root, *other_roots])
    as_json = _json_report(answer)
    prose = "\n\n".join(_texts_in(as_json)) if as_json else answer
    parsed = read_answer(prose, project_files.is_file, task)
    cited = [plain_path(finding["file"]) for finding in as_json.get("findings", ())]
    inspected = [plain_path(name) for name in _texts_in(as_json.get("files_inspected"))]
    parsed = parsed._replace(files=[*cited, *inspected, *parsed.files])
    with_lines = [*cited, *(citation.files[0] for citation in parsed.citations if citation.files)]
    project_files.look_up([*parsed.files, *parsed.asked_about], with_lines)

    places = list(
        _json_places(as_json, project_files) if as_json else _prose_places(parsed, project_files)
    )
    advice = as_json.get("recommendation")
    advice = advice if isinstance(advice, str) else parsed.conclusion
    words = " ".join(" ".join(dict.fromkeys([task, advice, *(p.words for p in places)])).split())
    unnamed = _copied_from_ignored(words, original, project_files.small_ignored, git)
    secrets = [*_copied_from_named(words, project_files), *unnamed]
    private = list(dict.fromkeys([*project_files.private, *unnamed.values()]))
    writer = _FieldWriter(task, secrets, private)
    findings, left_out = _findings(places, writer)
    named = (project_files.meant_by(name) for name in parsed.files)
    certain = [*(finding["file"] for finding in findings), *(m[0] for m in named if len(m) == 1)]
    report: Report = {
        "schema_version": 1,
        "id": prep.new_id(feature_slug),
        "parent_agent": sender.agent,
        "parent_session_id": sender.session_id,
        "parent_session_excerpt": writer.excerpt(),
        **({"feature_slug": feature_slug} if feature_slug else {}),
        "question": writer.field(task, 10, 500),
        "scope": {},
        "completed_at": clock.iso(time.time()),
        "status": "success" if findings else "no_findings",
        "confidence": _level(as_json.get("confidence")),
        "recommendation": writer.field(advice, 30, 1000),
        "findings": findings,
        "files_inspected": [name for name in dict.fromkeys(certain) if len(name) <= 500],
    }
    if findings and as_json.get("status") == "partial":
        report["status"] = "partial"
    return UnstoredScout(report, left_out, sorted(map(without_home_folders, private)))


def store_captured(project: Project, made: UnstoredScout) -> Captured:
    """Store a scout that `make_scout` made, with its evidence record."""
    report = made.report
    if problems := Draft(files.json_bytes(report), str(project.root)).problems():
        message = "this answer makes no valid report; please report that as a bug"
        raise Refusal("schema_invalid", message, problems=problems)
    _, record = check_draft(project, report)
    path = Store(project).keep(report, record, Notes(captured=True, private=bool(made.private)))
    facts = {**telemetry.event_fields(report), "findings_count": len(report["findings"])}
    telemetry.record(project, "captured", **facts)
    return Captured(report["id"], path, report, made.left_out, made.private)


def add_follow_up(project: Project, scout_id: str, made: UnstoredScout) -> None:
    """Add the new findings of a later answer to a captured scout, until it is archived.

    A scout whose cited code has changed since is left alone, because a new evidence record would
    call its findings invented.
    """
    store = Store(project)
    scout = store.get(scout_id) if scout_id in store.copies else None
    if scout is None or scout.problems or scout.archived:
        return
    known = {(finding["file"], finding["line"]) for finding in scout.report["findings"]}
    new = [f for f in made.report["findings"] if (f["file"], f["line"]) not in known]
    inspected = [*scout.report["files_inspected"], *made.report["files_inspected"]]
    report = {
        **scout.report,
        "findings": [*scout.report["findings"], *new],
        "files_inspected": list(dict.fromkeys(inspected)),
    }
    rows, record = check_draft(project, report)
    if new and all(row["state"] in ("exact", "moved") for row in rows):
        notes = scout.notes._replace(private=scout.notes.private or bool(made.private))
        store.keep(report, record, notes, scout.folder)


def fit_to_field(text: str, least: int, most: int, question: str) -> str:
    """A text within a field's limits: cut if it is too long, or filled from the question."""
    return lengthened(cut(text, most), least, cut(question, 120))


def cut(text: str, limit: int, mark: str = "…") -> str:
    """The start of a text, ending between words, and never within a credential.

    Half of a credential is no longer recognised, so it would be archived.
    """
    if len(text) <= limit:
        return text
    room = limit - len(mark)
    start = text[: room + 1]
    end = start.rfind(" ")
    # Code or Chinese may have no spaces. Then cut at any character that no credential contains.
    if end < room // 2:
        end = max(end, len(re.sub(r"(?a)[\w+/=.~-]*$", "", start)) - 1, 0)
    for first, last in sorted(credentials.spans(text[: limit + 5000]), reverse=True):
        if first < end < last:
            end = first
    return text[:end].rstrip() + mark


def without_our_additions(text: str) -> str:
    """A task or an answer without recalled findings, and a scout's prompt as its question alone."""
    text = re.sub(r"(?s)<scout-recall>.*?(?:</scout-recall>|\Z)", "", text)
    asked = re.search(r"(?s)\n## The question\n(.*?)\n## The files\n", text)
    text = asked[1] if asked and prep.OPENING in text else text
    return text.encode(errors="replace").decode().removeprefix("\ufeff").strip()


def _check_input(answer: str, task: str, feature_slug: str | None) -> None:
    if len(answer) > _MAX_CHARACTERS:
        message = f"the answer is past the limit of {_MAX_CHARACTERS:,} characters"
        raise Refusal("too_large", f"{message}; give only the agent's last message")
    if "\0" in answer:
        raise Refusal("input_not_readable", "the answer is UTF-16 or binary; save it as UTF-8")
    if not answer.strip():
        raise Refusal("input_invalid", "the answer is empty; give the text that the agent wrote")
    if not without_our_additions(task):
        raise Refusal("input_invalid", "--question is empty; give what the agent was asked")
    if feature_slug is not None and not schemas.allows("feature_slug", feature_slug):
        allowed = schemas.field_in_words("feature_slug")
        raise Refusal("input_invalid", f'--feature-slug is "{feature_slug[:60]}"; give {allowed}')


# Findings


class _Cited(NamedTuple):
    label: str  # the place as the answer gives it
    place: CitedLine | None
    words: str
    relevance: str = "medium"


def _prose_places(answer: Answer, project_files: ProjectFiles) -> Iterator[_Cited]:
    for citation in answer.citations:
        place = find_place(citation, project_files)
        if place or (citation.files and citation.lines and not citation.is_doubtful):
            yield _Cited(f"{citation.files[0]}:{citation.lines.start}", place, citation.words)


def _json_report(answer: str) -> dict[str, Any]:
    """The answer as a JSON report, however far it misses the schema. Empty if it is prose."""
    if '"findings"' not in answer:
        return {}
    value = Draft(answer.encode(), "-").value
    return value if files.has_shape(value, _JSON_ANSWER) else {}


def _json_places(report: dict[str, Any], project_files: ProjectFiles) -> Iterator[_Cited]:
    for finding in report["findings"]:
        line = finding["line"] if files.has_shape(finding, {"line": int}) else 0
        quoted, words = (" ".join(_texts_in(finding.get(k))) for k in ("evidence", "explanation"))
        name = plain_path(finding["file"])
        places = [project_files.place_of(quoted, f, line) for f in project_files.meant_by(name)]
        matches = list(filter(None, places))
        place = matches[0] if len(matches) == 1 else None
        yield _Cited(f"{name}:{line}", place, words, _level(finding.get("relevance")))


def _texts_in(value: Any) -> Iterator[str]:
    """The texts of a JSON value, apart from quotes, which are code and not the model's words."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    elif isinstance(value, dict):
        yield from _texts_in([item for key, item in value.items() if key != "evidence"])


def _level(value: Any) -> str:
    """Prose does not say how sure or how relevant it is, so it gets the middle level."""
    return str(value) if value in _LEVELS else "medium"


def _findings(places: Iterable[_Cited], writer: "_FieldWriter") -> tuple[list[Any], list[str]]:
    """One finding for each line that is cited, and the labels of the places that are left out."""
    findings: dict[tuple[str, int], dict[str, Any]] = {}
    left_out = []
    for label, place, words, relevance in places:
        quoted = place and len(place.file) <= 500 and cut(place.text, LONGEST_QUOTE, mark="")
        if not (place and quoted):
            left_out.append(without_home_folders(label))
        elif place[:2] not in findings:
            findings[place[:2]] = {
                "file": place.file,
                "line": place.line,
                "evidence": quoted,
                "relevance": relevance,
                "explanation": writer.field(words, 20, 300),
            }
    return list(findings.values()), list(dict.fromkeys(left_out))


# Keeping private text out


class _FieldWriter:
    """Fits an answer's words to a report's fields, without private text or home folders."""

    def __init__(self, task: str, private_texts: Iterable[str], private_names: list[str]) -> None:
        self._private_texts = sorted(private_texts, key=len, reverse=True)
        self._private_names = private_names
        self._task = self._clean(re.sub(r"(?<=\w)\n\n", ". ", task))

    def field(self, text: str, least: int, most: int) -> str:
        return fit_to_field(self._clean(text), least, most, self._task)

    def excerpt(self) -> str:
        """Why the scout was sent, when its task is all that is known."""
        return cut(f"An agent was sent to survey the code, with this task: {self._task}", 1000)

    def _clean(self, text: str) -> str:
        text = " ".join(text.encode(errors="replace").decode().split())
        for piece in self._private_texts:
            text = text.replace(piece, MARKER)
        # Code that stands beside the name of a private file may be part of one of its lines.
        if any(name in text for name in self._private_names):
            text = re.sub(r"`[^`]+`", self._withheld_unless_a_name, text)
        return without_home_folders(text)

    def _withheld_unless_a_name(self, code: re.Match[str]) -> str:
        is_name = re.fullmatch(r"`[A-Z_]+`|`[\w.]+\(\)`|`[\w./~-]+\.\w+(:[\d-]+)?`", code[0])
        return code[0] if is_name or plain_path(code[0]) in self._private_names else MARKER


def _copied_from_named(words: str, project_files: ProjectFiles) -> set[str]:
    """What the words repeat of the private files that the answer names."""
    paths = {path for paths in project_files.private.values() for path in paths}
    return {p for path in paths for p in _private_pieces(_read_text(path)) if p in words}


def _copied_from_ignored(words: str, answer: str, ignored: list[str], git: Git) -> dict[str, str]:
    """What the words repeat of these ignored files and no tracked file has, each with its file."""
    repeats = {}
    for name in ignored:
        text = _read_text(git.top / name)
        if "\0" in text or text.split() == answer.removeprefix("\ufeff").split():
            continue  # The answer itself may have been saved in an ignored file.
        for piece in (f"`{p}`" if p.isalpha() else p for p in _private_pieces(text)):
            # A few plain words, or part of a longer word, are the same only by chance.
            is_distinct = piece in words and not re.fullmatch(r"[A-Za-z ,.]{,24}:?", piece)
            if is_distinct and re.search(rf"(?a)(?<!\w){re.escape(piece)}(?!\w)", words):
                repeats[piece] = name
    not_in_git = TextInGit(git, git.top).words_not_in_git({piece.strip("`") for piece in repeats})
    return {piece: name for piece, name in repeats.items() if piece.strip("`") in not_in_git}


def _read_text(path: str | Path) -> str:
    is_readable = os.path.isfile(path) and os.access(path, os.R_OK)
    return files.read(path).decode("utf-8-sig", "replace") if is_readable else ""


def _private_pieces(text: str) -> Iterator[str]:
    """The lines of a private file, and the values that it sets, which prose must not repeat."""
    for line in text.splitlines():
        line = " ".join(line.split()).removeprefix("export ")
        if len(line) >= 8 and not line.isalpha():
            yield line
        value = re.fullmatch(r"""["']?[\w.-]+["']? ?[=:] ?["']?([^\s"']{6,}?)["']?,?""", line)
        # A value of letters alone is mostly an ordinary word, so it counts only in backticks,
        # unless it belongs to an upper-case variable, as in `.env`.
        if value:
            yield f"`{value[1]}`" if value[1].isalpha() and not line[:2].isupper() else value[1]
