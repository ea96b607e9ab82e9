"""Choose the hook runner, and install or remove our hooks with it."""

from scout_lifecycle import text
from scout_lifecycle.problems import Refusal
from scout_lifecycle.setup import husky, lefthook, plain, pre_commit, scripts
from scout_lifecycle.setup.hook_repo import HookRepo
from scout_lifecycle.setup.steps import Steps, find_program
from scout_lifecycle.vcs.checkouts import hooks_dir
from scout_lifecycle.vcs.git import Git

RUNNERS = ("pre-commit", "prek", "lefthook", "husky", "git")


def detect(git: Git) -> str:
    """The runner that git starts now, else the one that is configured, else one at hand."""
    hooks = hooks_dir(git)
    hook = text.read(hooks / "pre-commit")
    config = pre_commit.config_of(git)
    prefers_prek = config.suffix == ".toml" or (
        find_program("prek") and not find_program("pre-commit")
    )
    signs = (
        ("husky", husky.folder_of(git) in (hooks, hooks.parent)),
        ("git", "scout-pre-commit" in hook),
        ("lefthook", "lefthook" in hook),
        ("prek", "prek" in hook),
        ("pre-commit", "hook-impl" in hook),
        ("prek" if prefers_prek else "pre-commit", config.exists()),
        ("lefthook", lefthook.config_of(git).exists()),
        ("husky", husky.folder_of(git).is_dir()),
        ("git", bool(hook) or hooks != git.common_dir / "hooks"),
        ("pre-commit", find_program("pre-commit")),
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
