"""lefthook: a command in each stage of its config."""

from pathlib import Path

from scout_lifecycle.problems import Refusal
from scout_lifecycle.setup import scripts
from scout_lifecycle.setup.status import (
    LEFTHOOK_CONFIGS,
    RUNS_LEFTHOOK,
    STAGES,
    asks_for,
)
from scout_lifecycle.setup.steps import Steps
from scout_lifecycle.setup.yaml_file import YamlFile
from scout_lifecycle.vcs.git import Git

_COMMAND = "scout-lifecycle"


def config_of(git: Git) -> Path:
    paths = [git.top / name for name in LEFTHOOK_CONFIGS]
    return next((path for path in paths if path.exists()), paths[0])


def install(steps: Steps) -> None:
    git, path = steps.git, config_of(steps.git)
    hooks = steps.hooks.folder
    for stage in STAGES:
        if not asks_for(steps.read(path) or "", stage):
            script = scripts.copy_thin_script(steps, stage, git.top / ".lefthook")
            _add_command(steps, stage, _COMMAND, f"sh {git.name_of(script)}")
    scripts.note_program(steps)
    absent = [stage for stage in STAGES if not steps.hooks.runs(stage, RUNS_LEFTHOOK)]
    if absent and scripts.serves_other_repositories(git, hooks):
        message = f"core.hooksPath is {hooks}, so lefthook would take over other repositories too"
        raise Refusal("install_failed", f"{message}; use --runner git")
    if absent and (lefthook := steps.program("lefthook", path, git.top / "node_modules/.bin")):
        for stage in absent:
            # lefthook renames a hook that it finds, and never runs it again.
            if (hooks / stage).exists():
                earlier = f"$(git rev-parse --git-path hooks)/{stage}.old"
                _add_command(steps, stage, "earlier-hook", scripts.run_if_present(earlier))
        # Without --force it refuses to install where core.hooksPath points.
        force = [] if steps.hooks.is_usual_folder else ["--force"]
        steps.run(lefthook, "install", *force, *STAGES)


def uninstall(steps: Steps) -> None:
    path = config_of(steps.git)
    for stage in STAGES:
        steps.delete(scripts.thin_script(stage, steps.git.top / ".lefthook"))
        if asks_for(steps.read(path) or "", stage):
            config = _open(steps)
            if config.get(stage, "commands", _COMMAND):
                config.remove((stage, "commands", _COMMAND))
                steps.write(path, str(config))


def _add_command(steps: Steps, stage: str, name: str, run: str) -> None:
    config = _open(steps)
    if not config.get(stage, "commands", name):
        config.add((stage, "commands"), {name: {"run": run}})
        steps.write(config_of(steps.git), str(config))


def _open(steps: Steps) -> YamlFile:
    path = config_of(steps.git)
    if path.suffix not in (".yml", ".yaml"):
        message = f"{path.name} is not YAML; edit it by hand, as docs/runners.md shows"
        raise Refusal("config_invalid", message)
    return YamlFile(steps.read(path) or "", path.name)
