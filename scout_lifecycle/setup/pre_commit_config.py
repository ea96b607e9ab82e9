"""Our entry and our two settings in the config of pre-commit or prek."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.setup.config_files import ConfigFile, Keys
from scout_lifecycle.setup.plan import Plan
from scout_lifecycle.setup.scripts import IDS, MARK, has_our_hook
from scout_lifecycle.vcs.hooks import STAGES

# These are the same as in .pre-commit-hooks.yaml.
ENTRIES = {
    "pre-commit": "scout hook pre-commit",
    "post-commit": "sh -c 'found=$(git rev-list --no-walk --encoding=UTF-8 -i -F "
    '--grep=feature-close --grep=feature:close HEAD --) && [ -z "$found" ] '
    "|| exec scout hook post-commit'",
}
_INSTALLED_STAGES = "default_install_hook_types"
_DEFAULT_STAGES = "default_stages"
_ALL_BUT_POST_COMMIT = [
    *("pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "pre-push"),
    *("pre-rebase", "post-checkout", "post-merge", "post-rewrite", "manual"),
]


def skips(config: ConfigFile) -> Iterator[tuple[str, str]]:
    """Each reason why the runner would pass over a hook of ours, with its remedy."""
    variables = ",".join(os.environ.get(name, "") for name in ("SKIP", "PREK_SKIP"))
    for keys, stage in _our_hooks(config):
        name, stages = config.get(*keys, "id"), config.items(*keys, "stages") or [stage]
        if name in re.split(r"[\s,]+", variables):
            yield f"SKIP names {name}", "take it out of that variable"
        if stage not in stages and stage.removeprefix("pre-") not in stages:
            yield f"the stages of {name} lack {stage}", "add it there"
        if config.get(*keys, "always_run") is False:
            yield f"{name} has `always_run: false`", "remove that line"


def install(plan: Plan, path: Path, repo: str | None, rev: str | None) -> None:
    with plan.editing(path) as config:
        if ours := _our_hooks(config):
            first_hook, _ = ours[0]
            _update_entry(config, first_hook[:2], repo, rev)
        else:
            entry = _new_entry(repo, rev)
            config.add(["repos"], [entry])
            if not repo:
                plan.problems += _local_source(path, entry["repo"])
        _ask_for_our_stages(config)


def remove_ours(config: ConfigFile) -> None:
    if _is_our_setting(config, _DEFAULT_STAGES):
        config.remove_item([_INSTALLED_STAGES], "post-commit")
    for key in (_DEFAULT_STAGES, _INSTALLED_STAGES):
        if _is_our_setting(config, key):
            config.remove([key])
    for keys, _ in reversed(_our_hooks(config)):
        config.remove_hook(keys)
    config.add(["repos"], [])


def _update_entry(config: ConfigFile, entry: Keys, repo: str | None, rev: str | None) -> None:
    is_local = config.get(*entry, "repo") == "local"
    for key, value in (("repo", repo), ("rev", rev)):
        if value and not is_local:
            config.replace((*entry, key), value)
    for stage in STAGES:
        if not has_our_hook(str(config), stage):
            config.add((*entry, "hooks"), [_hook_entry(stage, is_local)])


def _new_entry(repo: str | None, rev: str | None) -> dict[str, Any]:
    if not (repo and rev) and (default := _default_source(repo)):
        repo, rev = repo or default[0], rev or default[1]
    if bool(repo) != bool(rev):
        raise Refusal("input_invalid", "--repo and --rev go together; give both")
    source = {"repo": repo, "rev": rev} if repo else {"repo": "local"}
    return {**source, "hooks": [_hook_entry(stage, is_local=not repo) for stage in STAGES]}


def _default_source(clone: str | None) -> tuple[str, str] | None:
    """The URL and commit of a clone, or else of this installation. pip notes none for a wheel."""
    from importlib import metadata
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    from scout_lifecycle.vcs.repository import published_source, without_login

    if clone:
        return published_source(Path(clone).resolve())
    installed = next(iter(metadata.distributions(name="scout-lifecycle")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    if "vcs_info" in origin:
        return without_login(origin["url"]), origin["vcs_info"]["commit_id"]
    if "dir_info" in origin:
        return published_source(Path(url2pathname(urlsplit(origin["url"]).path)))
    return None


def _local_source(config: Path, repo: str) -> Iterator[Problem]:
    if repo == "local" or Path(repo).is_absolute():
        needs = "scout on the PATH" if repo == "local" else f"a clone at {repo}"
        what = f"works only for those who have {needs}"
        remedy = "to share it, name a repository that all can reach with --repo and --rev"
        yield Problem("source_local", str(config), what, remedy, "notice")


def _hook_entry(stage: str, is_local: bool) -> dict[str, Any]:
    hook = {"id": IDS[stage][0]}
    if not is_local:
        return hook
    run = {"name": hook["id"], "entry": ENTRIES[stage], "language": "system"}
    when = {"stages": [stage], "always_run": True, "pass_filenames": False, "verbose": True}
    return {**hook, **run, **when}


def _ask_for_our_stages(config: ConfigFile) -> None:
    """Have the runner install both stages, without running the team's hooks in a new one.

    A hook that names no stages runs in each installed one, so it would run again after a commit.
    """
    had_stage = "post-commit" in config.items(_INSTALLED_STAGES)
    is_teams_stage = had_stage and not _is_our_setting(config, _INSTALLED_STAGES)
    if _DEFAULT_STAGES not in config.value and not is_teams_stage:
        config.add_setting(_DEFAULT_STAGES, _ALL_BUT_POST_COMMIT, MARK)
    if _INSTALLED_STAGES not in config.value:
        config.add_setting(_INSTALLED_STAGES, list(STAGES), MARK)
    config.add([_INSTALLED_STAGES], list(STAGES))


def _is_our_setting(config: ConfigFile, key: str) -> bool:
    return re.search(rf"(?m)^[ \ufeff]*{key} *[:=].*{MARK}\s*$", str(config)) is not None


def _our_hooks(config: ConfigFile) -> list[tuple[Keys, str]]:
    """The place of each of our hooks in the config, with the stage that it is meant for."""
    found = []
    for entry in config.members("repos"):
        for hook in config.members(*entry, "hooks"):
            found += [(hook, stage) for stage in IDS if config.get(*hook, "id") in IDS[stage]]
    return found
