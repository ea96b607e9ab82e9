"""Remember the scouts that we staged for a close or a branch, until a commit has them.

No hook runs when a commit is aborted or a close is backed out. The journal lets the next one tell
our leftovers from what a person staged on purpose.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

from scout_lifecycle.features.project_state import ProjectState
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.records import read_record


def add(state: ProjectState, slug_of: Mapping[str, str]) -> None:
    """Note reports, by their names from the top of the work tree, each with its feature."""
    if slug_of:
        _write(state, {**_read(state), **slug_of})


def forget(state: ProjectState, ids: Collection[str]) -> None:
    known = _read(state)
    if done := [name for name in state.index.own(known) if Path(name).stem in ids]:
        gone = {state.index.prefix + name for name in done}
        _write(state, {name: slug for name, slug in known.items() if name not in gone})


def entries(state: ProjectState) -> dict[str, str]:
    """The feature of each of a project's noted reports, by the report's name in the project."""
    known = _read(state)
    return {name: known[state.index.prefix + name] for name in state.index.own(known)}


def committed(state: ProjectState) -> list[str]:
    """The noted reports that HEAD has, by their names in the project."""
    return list(state.index.at("HEAD").oids(list(entries(state))))


def _path(state: ProjectState) -> Path:
    return state.git.git_dir / "scout-staged.json"


def _read(state: ProjectState) -> dict[str, str]:
    return read_record(_path(state), {str: str}) or {}


def _write(state: ProjectState, slug_of: Mapping[str, str]) -> None:
    if slug_of:
        files.write(_path(state), files.json_bytes(slug_of))
    else:
        _path(state).unlink(missing_ok=True)
