"""Choose the hook runner, and install or remove our hooks with it."""

from scout_lifecycle.problems import Refusal
from scout_lifecycle.setup import husky, lefthook, plain, pre_commit, scripts
from scout_lifecycle.setup.hook_repo import HookRepo
from scout_lifecycle.setup.status import RUNS_LEFTHOOK, RUNS_PRE_COMMIT, RUNS_PREK
from scout_lifecycle.setup.steps import Steps, find_program

RUNNERS = ("pre-commit", "prek", "lefthook", "husky", "git")


def detect(steps: Steps) -> str:
    """The runner that git starts now, else the one that is configured, else one at hand."""
    hooks, husky_folder = steps.hooks, husky.folder_of(steps)
    config = pre_commit.config_of(steps.git)
    has_pre_commit = find_program("pre-commit") is not None
    prefers_prek = config.suffix == ".toml" or (find_program("prek") and not has_pre_commit)
    signs = (
        ("husky", husky_folder in (hooks.folder, hooks.folder.parent)),
        ("git", hooks.runs("pre-commit", "scout-pre-commit")),
        ("lefthook", hooks.runs("pre-commit", RUNS_LEFTHOOK)),
        ("prek", hooks.runs("pre-commit", RUNS_PREK)),
        ("pre-commit", hooks.runs("pre-commit", RUNS_PRE_COMMIT)),
        ("prek" if prefers_prek else "pre-commit", config.exists()),
        ("lefthook", lefthook.config_of(steps.git).exists()),
        ("husky", husky_folder.is_dir()),
        ("git", (hooks.folder / "pre-commit").exists() or not hooks.is_usual_folder),
        ("pre-commit", has_pre_commit),
    )
    return next((runner for runner, holds in signs if holds), "git")


def install(steps: Steps, runner: str, given: HookRepo) -> None:
    if runner in ("pre-commit", "prek"):
        pre_commit.install(steps, runner, given)
    elif any(given):
        message = f"--repo and --rev are for pre-commit and prek, and the runner is {runner}"
        raise Refusal("input_invalid", f"{message}; drop them, or choose with --runner")
    else:
        {"lefthook": lefthook.install, "husky": husky.install, "git": plain.install}[runner](steps)


def uninstall(steps: Steps) -> None:
    """From every runner, since each knows its own lines. Scouts and settings stay."""
    for remove in (pre_commit.uninstall, lefthook.uninstall, husky.uninstall, plain.uninstall):
        remove(steps)
    scripts.forget_program(steps)
