"""The two settings files, read as one set of values."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.documents.check import at_field, check, unreadable
from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Problem

ENGINE_FILE = ".aioson/config/scout-engine.json"
SCHEMA_OF = {ENGINE_FILE: "scout-engine", ".aioson/config/scout-lifecycle.json": "scout-lifecycle"}


class Settings(NamedTuple):
    """The schemas hold the defaults, the ranges and the meanings."""

    max_scouts_per_session: int
    max_files_in_scope: int
    max_retries_on_malformed_json: int
    max_depth: int
    prune_unattached_after_days: int
    slow_completion_warn_seconds: int
    scout_dir: str
    archive_root: str
    count_committed_scouts: bool
    archive_open_features: bool
    capture_agent_types: list[str]


def load(
    root: Path, read: Callable[[Path], bytes | None] = files.read_if_present
) -> tuple[Settings, list[Problem]]:
    """The settings and their problems. With any problem, the values are fit only for checking."""
    values: dict[str, Any] = {}
    problems = []
    for name, schema in SCHEMA_OF.items():
        for key, node in schemas.load(schema)["properties"].items():
            values[key] = node.get("default")
        try:
            content = read(root / name)
        except OSError as error:
            problems.append(unreadable(str(root / name), error))
        else:
            given, found = check_file(root, name, content) if content is not None else ({}, [])
            values.update(given)
            problems += found
    return Settings(*(values[key] for key in Settings._fields)), problems


def check_file(root: Path, name: str, content: bytes) -> tuple[dict[str, Any], list[Problem]]:
    """The good values of one settings file, and its problems."""
    if content.strip() == b"{}":  # as `scout init` writes it; no engine need start
        return {}, []
    path = str(root / name)
    value, problems = check(content, path, SCHEMA_OF[name])
    faulty = {problem.field for problem in problems}
    good: dict[str, Any] = {
        key: int(item) if isinstance(item, float) else item  # JSON Schema takes 3.0 for 3
        for key, item in (value.items() if isinstance(value, dict) else ())
        if key not in faulty and key in Settings._fields
    }
    for key in good.keys() & {"scout_dir", "archive_root"}:
        given = good.pop(key)
        if folder := _folder_inside(root, given):
            good[key] = folder
        else:
            what = f'"{given}" is not a folder inside the project'
            remedy = "use a path below the project root, with no link that leads out"
            problems.append(at_field(Problem("", path, what, remedy, field=key), content))
    return good, [problem._replace(code="config_invalid") for problem in problems]


def _folder_inside(root: Path, given: str) -> str | None:
    """The folder as a clean relative path, which is how git names it."""
    folder = root / given.strip().replace("\\", "/")
    if not given.isprintable() or given.startswith("~") or given[1:2] == ":":
        return None
    if not files.is_inside(folder, root):
        return None
    parts = Path(os.path.realpath(folder)).relative_to(os.path.realpath(root)).parts
    return "/".join(parts) if parts and ".git" not in parts else None
