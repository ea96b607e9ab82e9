"""The first verb: check a request, reserve a slot and an id, and make the prompt."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from scout_lifecycle import schemas, telemetry
from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports import store
from scout_lifecycle.reports.drafts import draft_ids
from scout_lifecycle.scouting import prompt, records, scope
from scout_lifecycle.scouting.records import Record
from scout_lifecycle.scouting.state import locked_caps

WITHOUT_SUB_AGENTS = ("opencode",)
_CAPS = ("cap_exceeded", "depth_exceeded", "scope_too_large")
_TEXTS = ("parent_agent", "parent_session_id", "parent_session_excerpt", "feature_slug", "question")


class Request(NamedTuple):
    question: str | None
    parent_agent: str | None
    parent_session_id: str | None
    parent_session_excerpt: str | None
    feature_slug: str | None = None
    scope_paths: Sequence[str] = ()
    scope_globs: Sequence[str] = ()
    scope_exclude: Sequence[str] = ()
    max_files_in_scope: int | None = None
    parent_scout: str | None = None


class Prepared(NamedTuple):
    id: str
    prompt: str
    output_path: Path
    cap_remaining: int
    files_resolved: list[str]
    notices: list[Problem]


def prepare(project: Project, request: Request) -> Prepared:
    facts = {
        "feature_slug": request.feature_slug,
        "parent_session_id": request.parent_session_id,
        "question": request.question,
    }
    try:
        identity = _identity(project, request)
        scout_id, session_id = identity["id"], identity["parent_session_id"]
        with locked_caps(project) as caps:
            caps.admit(session_id, scout_id, request.parent_scout)
            records.sweep(project, caps.is_committed)
            records.create(project, Record(identity, time.time()))
    except Refusal as refusal:
        if refusal.code in _CAPS:
            telemetry.record(project, "cap_exceeded", cap=refusal.code, **facts)
        raise
    facts["feature_slug"] = identity.get("feature_slug")
    telemetry.record(project, "prepared", id=scout_id, **facts)
    return Prepared(
        scout_id,
        prompt.build(identity),
        project.runtime_scout(scout_id),
        caps.remaining(session_id),
        identity["scope"]["files_resolved"],
        caps.notices,
    )


def fall_back_inline(project: Project, request: Request, harness: str) -> NoReturn:
    """Answer a harness that has no sub-agents. It takes no slot."""
    identity = _identity(project, request)
    output_path = f"{project.settings.scout_dir}/{identity['id']}.json"
    raise Refusal(
        "harness_unsupported",
        f"{harness} has no sub-agents; follow the prompt yourself, inline",
        prompt=prompt.inline(identity, output_path),
    )


def _identity(project: Project, request: Request) -> dict[str, Any]:
    _check(request)
    if request.parent_scout:
        inherited = _feature_of_parent(project, request.parent_scout)
        request = request._replace(feature_slug=request.feature_slug or inherited)
    paths, globs, exclude = request.scope_paths, request.scope_globs, request.scope_exclude
    resolved = scope.resolve(project.root, paths, globs, exclude)
    limit = request.max_files_in_scope or project.settings.max_files_in_scope
    if len(resolved) > limit:
        message = f"the scope holds {len(resolved)} files, and max_files_in_scope is {limit}"
        raise Refusal("scope_too_large", f"{message}; narrow it, or use --scope-exclude")
    _check_paths("scope_paths", resolved)
    lists = {"paths": paths, "globs": globs, "exclude": exclude, "files_resolved": resolved}
    return {
        "id": _new_id(request.feature_slug),
        **{key: getattr(request, key) for key in _TEXTS if getattr(request, key)},
        "scope": {key: list(names) for key, names in lists.items()},
    }


def _new_id(slug: str | None) -> str:
    # A slug may be as long as a whole id.
    parts = ("scout", slug and slug[:170], clock.iso(time.time())[:10], os.urandom(3).hex())
    return "-".join(filter(None, parts))


def _feature_of_parent(project: Project, parent: str) -> str | None:
    if record := records.find(project, parent):
        return record.identity.get("feature_slug")
    store.require_id(parent, {*store.files_by_id(project), *draft_ids(project)})
    return next((s.report.get("feature_slug") for s in store.scouts(project, [parent])), None)


def _check(request: Request) -> None:
    faults = {}
    for field in _TEXTS:
        value = getattr(request, field)
        allowed = schemas.in_words(schemas.load(schemas.REPORT)["properties"][field])
        if not (value or "").strip():
            if field != "feature_slug" or value:
                faults[field] = f"is missing or empty; give {allowed}"
        elif not _is_text(value):
            faults[field] = "holds bytes that are not UTF-8; pass it as UTF-8"
        elif not schemas.allows(field, value):
            found = f'"{value[:60]}"' if field == "feature_slug" else count(len(value), "character")
            faults[field] = f"found {found}; give {allowed}"
    if request.max_files_in_scope is not None and not 1 <= request.max_files_in_scope <= 200:
        faults["max_files_in_scope"] = "is out of range; give a whole number from 1 to 200"
    if not request.scope_paths and not request.scope_globs:
        faults["scope_paths"] = "is missing; name files or folders, or use --scope-globs"
    _refuse(faults)
    for field in ("scope_paths", "scope_globs", "scope_exclude"):
        _check_paths(field, getattr(request, field))


def _check_paths(field: str, names: Sequence[str]) -> None:
    node = schemas.load(schemas.REPORT)["definitions"]["scope"]["properties"]["paths"]["items"]
    for name in names:
        if len(name) > node["maxLength"] or not _is_text(name):
            _refuse({field: f'holds "{name[:60]}"; a path must be UTF-8 {schemas.in_words(node)}'})


def _is_text(value: str) -> bool:
    return value.encode(errors="ignore").decode() == value


def _refuse(faults: dict[str, str]) -> None:
    if faults:
        message = ". ".join(f"--{key.replace('_', '-')} {why}" for key, why in faults.items())
        details = [{"field": field, "reason": reason} for field, reason in faults.items()]
        raise Refusal("input_invalid", message, details=details)
