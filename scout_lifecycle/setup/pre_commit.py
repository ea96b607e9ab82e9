"""pre-commit and prek, which read one config."""

import json
import re
from pathlib import Path
from typing import Any

from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.setup import hook_repo, scripts
from scout_lifecycle.setup.hook_repo import HookRepo
from scout_lifecycle.setup.status import (
    PRE_COMMIT_CONFIGS,
    RUNS_PRE_COMMIT,
    RUNS_PREK,
    STAGES,
    asks_for,
)
from scout_lifecycle.setup.steps import Steps, find_program
from scout_lifecycle.setup.yaml_file import YamlFile
from scout_lifecycle.vcs.git import Git

HOOK_IDS = {"pre-commit": "scout-lifecycle", "post-commit": "scout-close"}
_OUR_ID = r"scout-(lifecycle|validate|archive|doctor|close|prep|commit)"
_TYPES = "default_install_hook_types"


def config_of(git: Git) -> Path:
    paths = [git.top / name for name in PRE_COMMIT_CONFIGS]
    return next((path for path in paths if path.exists()), paths[1])


def install(steps: Steps, runner: str, given: HookRepo) -> None:
    path = config_of(steps.git)
    old = steps.read(path) or ""
    steps.write(path, (_edited_toml if path.suffix == ".toml" else _edited)(steps, old, given))
    hooks = steps.hooks.folder
    absent = [stage for stage in STAGES if not steps.hooks.runs(stage, RUNS_PRE_COMMIT)]
    program = steps.program(runner, path) if absent else None
    if program and steps.hooks.is_usual_folder:
        config = [] if path.suffix != ".yml" else ["--config", path.name]
        steps.run(program, "install", *config, *(f"--hook-type={stage}" for stage in absent))
    elif program:  # pre-commit refuses to install where core.hooksPath is set
        husky = hooks.name == "_" and hooks.parent.name == ".husky"
        for stage in absent:
            line = f"[ ! -f {path.name} ] || {runner} run --config {path.name} --hook-stage {stage}"
            scripts.add_line(
                steps, (hooks.parent if husky else hooks) / stage, line, run_by_sh=husky
            )


def uninstall(steps: Steps) -> None:
    """Take our entry out. The runner stays while other hooks need it."""
    path = config_of(steps.git)
    old = steps.read(path) or ""
    if not re.search(_OUR_ID, old):
        return
    kept = re.sub(rf"(?m)^.*{scripts.MARK}\r?(\n|\Z)", "", old)
    kept = kept if path.suffix == ".toml" else _without_our_hooks(YamlFile(kept, path.name))
    steps.write(path, kept)
    if not re.search(r"\brepo\b", kept):
        # prek fails every commit once its config is empty. Either runner brings back older hooks.
        for stage in STAGES:
            runner = "prek" if steps.hooks.runs(stage, RUNS_PREK) else "pre-commit"
            if steps.hooks.runs(stage, "hook-impl") and (program := find_program(runner)):
                steps.run(program, "uninstall", f"--hook-type={stage}")


def _without_our_hooks(config: YamlFile) -> str:
    for repo, hook in reversed(_our_hooks(config)):
        is_last = len(config.get("repos", repo, "hooks")) == 1
        config.remove(("repos", repo) if is_last else ("repos", repo, "hooks", hook))
    if "repos" not in config.value:
        config.add((), {"repos": []})
    return str(config)


def _edited(steps: Steps, old: str, given: HookRepo) -> str:
    config = YamlFile(old, config_of(steps.git).name)
    ours = _our_hooks(config)
    if not ours:
        config.add(["repos"], [_entry(steps, given)])
    else:
        repo = ours[0][0]
        is_local = config.get("repos", repo, "repo") == "local"
        for key, value in given._asdict().items():
            if value and not is_local:
                config.replace(("repos", repo, key), value)
        if absent := [_hook(stage, is_local) for stage in STAGES if not asks_for(old, stage)]:
            config.add(("repos", repo, "hooks"), absent)
    if _TYPES not in config.value:
        config.add_first_line(f"{_TYPES}: [{', '.join(STAGES)}]  {scripts.MARK}")
    elif types := [stage for stage in STAGES if stage not in (config.get(_TYPES) or ())]:
        config.add([_TYPES], types)
    return str(config)


def _edited_toml(steps: Steps, old: str, given: HookRepo) -> str:
    """A table can follow any other, so ours is added as marked lines at the end."""
    if asks_for(old, "pre-commit"):
        return old
    if re.search(r"(?m)^repos\s*=", old):
        message = "prek.toml lists its repos inline; edit it by hand, as docs/runners.md shows"
        raise Refusal("config_invalid", message)
    entry = _entry(steps, given)
    tables = [("repos", entry), *(("repos.hooks", hook) for hook in entry.pop("hooks"))]
    lines = [
        line
        for name, table in tables
        for line in (f"[[{name}]]", *(f"{key} = {json.dumps(table[key])}" for key in table))
    ]
    types = "" if _TYPES in old else f"{_TYPES} = {json.dumps(STAGES)}  {scripts.MARK}\n"
    gap = "\n" if old and not old.endswith("\n") else ""
    return types + old + gap + "".join(f"{line}  {scripts.MARK}\n" for line in lines)


def _entry(steps: Steps, given: HookRepo) -> dict[str, Any]:
    repo, rev = hook_repo.complete(given)
    hooks = [_hook(stage, is_local=repo is None) for stage in STAGES]
    if not given.repo and (repo is None or Path(repo).is_absolute()):
        needs = f"a clone at {repo}" if repo else "scout on the PATH"
        what = f"works only for those who have {needs}"
        remedy = "to share it, name a repository that all can reach with --repo and --rev"
        steps.notes.append(
            Problem("source_local", str(config_of(steps.git)), what, remedy, "notice")
        )
    return {"repo": repo, "rev": rev, "hooks": hooks} if repo else {"repo": "local", "hooks": hooks}


def _hook(stage: str, is_local: bool) -> dict[str, Any]:
    hook = {"id": HOOK_IDS[stage]}
    if not is_local:
        return hook
    run = {"name": HOOK_IDS[stage], "entry": f"scout hook {stage}", "language": "system"}
    when = {"stages": [stage], "always_run": True, "pass_filenames": False, "verbose": True}
    return {**hook, **run, **when}


def _our_hooks(config: YamlFile) -> list[tuple[int, int]]:
    """Each as the index of its repository and its index there."""

    def indexes(*keys: str | int) -> range:
        return range(len(items) if isinstance(items := config.get(*keys), list) else 0)

    return [
        (repo, hook)
        for repo in indexes("repos")
        for hook in indexes("repos", repo, "hooks")
        if re.fullmatch(_OUR_ID, str(config.get("repos", repo, "hooks", hook, "id")))
    ]
