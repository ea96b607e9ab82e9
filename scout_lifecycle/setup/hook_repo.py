"""Where pre-commit is to get our hooks from."""

import json
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from scout_lifecycle.problems import Refusal


class HookRepo(NamedTuple):
    repo: str | None = None
    rev: str | None = None


def complete(given: HookRepo) -> HookRepo:
    """Fill in what the user left out, from where this installation came."""
    if given.repo and given.rev:
        return given
    found = _origin(given.repo)
    if found:
        return HookRepo(given.repo or found[0], given.rev or found[1])
    if given.repo or given.rev:
        raise Refusal("input_invalid", "--repo and --rev go together; give both")
    return HookRepo()


def _origin(clone: str | None) -> tuple[str, str] | None:
    """That of the clone, else of this installation. pip notes none for a wheel."""
    from scout_lifecycle.vcs.repository import published_source, without_login

    if clone:
        return published_source(Path(clone).resolve())
    try:
        origin = json.loads(
            metadata.distribution("scout-lifecycle").read_text("direct_url.json") or "{}"
        )
    except metadata.PackageNotFoundError:
        return None
    if "vcs_info" in origin:
        return without_login(origin["url"]), origin["vcs_info"]["commit_id"]
    if "dir_info" in origin:
        return published_source(Path(url2pathname(urlsplit(origin["url"]).path)))
    return None
