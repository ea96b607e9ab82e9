"""Is a repository set up? Which runner has our hooks, and whether git will start it."""

import re
from collections.abc import Iterator
from pathlib import Path

from scout_lifecycle.helpers import text
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import REGISTRY, RUNTIME
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.hooks import Hooks

STAGES = ("pre-commit", "post-commit")
PRE_COMMIT_CONFIGS = ("prek.toml", ".pre-commit-config.yaml", ".pre-commit-config.yml")
LEFTHOOK_CONFIGS = tuple(
    f"{stem}.{suffix}"
    for suffix in ("yml", "yaml", "toml", "json")
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
)

# What a hook file holds when it starts such a config's runner.
RUNS_PRE_COMMIT = r"hook-impl|(pre-commit|prek)\S* run"
RUNS_PREK = r"\bPREK=|\bprek run"
RUNS_LEFTHOOK = "lefthook"
RUNS_HUSKY = r"husky|/h\""

_IDS = {"pre-commit": "lifecycle|validate|archive|doctor", "post-commit": "close"}


def missing_hooks(git: Git) -> Iterator[Problem]:
    """A config is shared through git, while the hooks must be installed in every clone."""
    configs = [
        *((name, RUNS_PRE_COMMIT) for name in PRE_COMMIT_CONFIGS),
        *((name, RUNS_LEFTHOOK) for name in LEFTHOOK_CONFIGS),
        *((f".husky/{stage}", RUNS_HUSKY) for stage in STAGES),
    ]
    wanted = [
        (name, stage, runs)
        for name, runs in configs
        if (config := text.read(git.top / name))
        for stage in STAGES
        if asks_for(config, stage)
    ]
    hooks = Hooks(git)
    for name, stage, runs in wanted:
        if not hooks.runs(stage, runs):
            what = f"asks for our {stage} hook, which is not installed in this clone"
            remedy = f"run {scout_command('init')}"
            yield Problem("hooks_not_installed", str(git.top / name), what, remedy, "warning")


def ignored_registry(git: Git, root: Path) -> Iterator[Problem]:
    if git.ignored([git.prefix_of(root) + REGISTRY]):
        what = "is ignored by git, so no close can be committed and no scout archived"
        remedy = f"narrow the rule to {RUNTIME}/"
        yield Problem("archive_ignored", str(root / REGISTRY), what, remedy, "warning")


def asks_for(config: str, stage: str) -> bool:
    """Found by pattern, since a YAML parser would be too slow for every commit."""
    ours = rf"\bid\W+scout-({_IDS[stage]})\b|scout-{stage}\b|scout hook {stage}"
    return re.search(rf"(?m)^[^#\n]*({ours})", config) is not None
