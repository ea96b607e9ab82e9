"""The hook runners, behind one interface: how to find, install, check and remove our hooks."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from scout_lifecycle.helpers import text
from scout_lifecycle.helpers.files import has_shape, parse_record
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.setup import scripts
from scout_lifecycle.setup.plan import Plan, find_runner, output_of
from scout_lifecycle.vcs.hooks import STAGES, mentions, renamed_hooks

if TYPE_CHECKING:
    from scout_lifecycle.setup.config_files import ConfigFile, Keys


class HookSource(NamedTuple):
    """Where pre-commit and prek get our hooks from."""

    repo: str | None = None
    rev: str | None = None
    default: tuple[str, str] | None = None  # the repo and rev to take where none is given


class Runner(ABC):
    """A hook runner in one repository. It changes files only through the plan."""

    name: str

    def __init__(self, plan: Plan) -> None:
        self.plan, self.git, self.hooks = plan, plan.git, plan.hooks

    @abstractmethod
    def is_configured(self) -> bool:
        """Whether the project has a config for this runner, with or without our hooks."""

    @abstractmethod
    def is_started(self, stage: str) -> bool:
        """Whether git starts this runner for the stage, in this clone."""

    @abstractmethod
    def file_with_our_hook(self, stage: str) -> Path | None:
        """The file which shows that the project wants this runner to run our hook."""

    def runs_our_hook(self, stage: str) -> bool:
        return self.is_started(stage) and self.file_with_our_hook(stage) is not None

    def skipped_hooks(self) -> Iterator[Problem]:
        """The settings by which the runner passes over a hook of ours. This may be slow."""
        yield from ()

    @abstractmethod
    def install(self, source: HookSource) -> None:
        """Plan to add our hooks, so that all else runs as it did."""

    @abstractmethod
    def uninstall(self) -> None:
        """Plan to take out whatever of ours is there."""


class RunnerWithConfig(Runner):
    """A runner whose hooks are listed in a file at the top of the work tree."""

    config_names: tuple[str, ...]  # in the order in which the runner looks for them
    new_config_name: str

    @property
    def config(self) -> Path:
        for name in self.config_names:
            if (self.git.top / name).exists():
                return self.git.top / name
        return self.git.top / self.new_config_name

    def is_configured(self) -> bool:
        return self.config.exists()


# Plain git and husky


class PlainGit(Runner):
    """Each hook starts with a line that runs our thin script, which lies beside it."""

    name = "git"

    @property
    def folder(self) -> Path:
        return self.hooks.folder

    def is_configured(self) -> bool:
        return (self.folder / "pre-commit").exists() or self.hooks.configured_path is not None

    def is_started(self, stage: str) -> bool:
        return self.runs_our_hook(stage)

    def file_with_our_hook(self, stage: str) -> Path | None:
        # The thin script stays behind when a tool replaces the hook, or sets core.hooksPath.
        folders = [self.hooks.usual_folder]
        is_shared = scripts.serves_other_repositories(self.plan)
        if not is_shared or self.git.local_setting("scout.program"):
            folders.insert(0, self.folder)
        for folder in folders:
            if scripts.thin_script(stage, folder).exists():
                return folder / stage
        return None

    def runs_our_hook(self, stage: str) -> bool:
        return self.hooks.runs(stage, scripts.calls_scout(stage))

    def install(self, source: HookSource) -> None:
        for stage in STAGES:
            script = scripts.copy_thin_script(self.plan, stage, self.folder)
            hook = self.folder / stage
            # No line is needed where we already run through the team's own line or a renamed hook.
            if scripts.MARK in text.read(hook) or not self.runs_our_hook(stage):
                scripts.add_line(self.plan, hook, f'sh "${{0%/*}}/{script.name}"')
        scripts.note_program(self.plan)

    def uninstall(self) -> None:
        if scripts.serves_other_repositories(self.plan):
            return
        for stage in STAGES:
            scripts.remove_script(self.plan, scripts.thin_script(stage, self.folder))
            scripts.remove_lines(self.plan, self.folder / stage, stage)
            for renamed in filter(Path.is_file, renamed_hooks(self.folder / stage)):
                old = text.read(renamed)
                if (rest := scripts.without_our_call(old, stage)) != old:
                    self.plan.write(renamed, rest)
        scripts.clear_set_aside_folder(self.plan, self.folder)


class Husky(PlainGit):
    """The same lines and scripts, in the tracked `.husky/` folder."""

    name = "husky"

    @property
    def folder(self) -> Path:
        """The `.husky/` folder, which a monorepo may keep below the top."""
        active = self.hooks.folder
        candidates = (folder for folder in (active, active.parent) if folder.name == ".husky")
        return next(candidates, self.git.top / ".husky")

    def is_configured(self) -> bool:
        return self.folder.is_dir()

    def is_started(self, stage: str) -> bool:
        return self.folder in (self.hooks.folder, self.hooks.folder.parent)

    def file_with_our_hook(self, stage: str) -> Path | None:
        hook = self.folder / stage
        is_called = mentions(text.read(hook), scripts.calls_scout(stage))
        return hook if is_called or scripts.thin_script(stage, self.folder).exists() else None

    def skipped_hooks(self) -> Iterator[Problem]:
        if os.environ.get("HUSKY") == "0":
            yield _skipped(self.folder / "pre-commit", "HUSKY=0 is set", "unset that variable")

    def install(self, source: HookSource) -> None:
        super().install(source)
        active = self.hooks.folder
        stubs = [active / stage for stage in STAGES]
        if active == self.folder / "_" and all(stub.exists() for stub in stubs):
            for stub in stubs:  # husky itself never makes these executable again.
                self.plan.write(stub, self.plan.read(stub), executable=True)
            return
        if active == self.folder:
            return
        if active not in (self.folder / "_", self.hooks.usual_folder):
            message = f"core.hooksPath is {display_path(active)}, and husky would take it over"
            raise Refusal("install_failed", f"{message}; unset it, or use --runner git")
        config, programs = self.folder / "pre-commit", self.folder.parent / "node_modules/.bin"
        if husky := self.plan.runner_program("husky", config, programs):
            is_at_top = self.folder.parent == self.git.top
            self.plan.run(husky, *([] if is_at_top else [self.git.name_of(self.folder)]))
            if active == self.hooks.usual_folder:
                self._keep_running_earlier_hooks()

    def _keep_running_earlier_hooks(self) -> None:
        """Once husky is on, git no longer looks in its own hooks folder."""
        for hook in scripts.hooks_in(self.hooks.usual_folder):
            line = scripts.run_if_present(f"$(git rev-parse --git-common-dir)/hooks/{hook.name}")
            script = self.folder / hook.name
            if os.access(hook, os.X_OK) and line not in self.plan.read(script):
                self.plan.append_lines(script, [line])
                scripts.keep_line_feeds(self.plan, script)


# lefthook

_LEFTHOOK_JOBS = (None, {str: {"tags": (None, [str])}})
_LEFTHOOK_STAGE = {
    "exclude_tags": (None, [str]),
    "commands": _LEFTHOOK_JOBS,
    "scripts": _LEFTHOOK_JOBS,
}


class Lefthook(RunnerWithConfig):
    """Our hooks are `scripts` in its config, since the stage's `exclude` would skip a command."""

    name = "lefthook"
    config_names = tuple(
        f"{stem}.{suffix}"
        for suffix in ("yml", "yaml", "json", "jsonc", "toml")
        for stem in ("lefthook", ".lefthook", ".config/lefthook")
    )
    new_config_name = "lefthook.yml"

    def is_started(self, stage: str) -> bool:
        return self.hooks.runs(stage, "lefthook")

    def file_with_our_hook(self, stage: str) -> Path | None:
        return self.config if mentions(text.read(self.config), scripts.calls_scout(stage)) else None

    def skipped_hooks(self) -> Iterator[Problem]:
        if (switch := os.environ.get("LEFTHOOK")) in ("0", "false"):
            yield _skipped(self.config, f"LEFTHOOK={switch} is set", "unset that variable")
        for stage in filter(self.runs_our_hook, STAGES):
            hook = self._merged_config.get(stage)
            if has_shape(hook, _LEFTHOOK_STAGE):
                for cause, remedy in _lefthook_skips(stage, hook):
                    yield _skipped(self.config, cause, remedy)

    def install(self, source: HookSource) -> None:
        plan = self.plan
        for stage in STAGES:
            self._remove_command(stage)
            is_ours = plan.read_config(self.config).get(stage, "scripts", f"scout-{stage}")
            if is_ours or not mentions(plan.read(self.config), scripts.calls_scout(stage)):
                self._add_script(stage, scripts.copy_thin_script(plan, stage, self._folder(stage)))
        scripts.note_program(plan)
        absent = [stage for stage in STAGES if not self.is_started(stage)]
        if not absent:
            return
        if scripts.serves_other_repositories(plan):
            message = f"core.hooksPath is {self.hooks.folder}, which other repositories use too"
            raise Refusal("install_failed", f"{message}; use --runner git")
        programs = self.git.top / "node_modules/.bin"
        if lefthook := plan.runner_program("lefthook", self.config, programs):
            for stage in absent:
                self._keep_running_earlier_hook(stage)
            # Without --force it refuses to install where core.hooksPath points.
            force = [] if self.hooks.configured_path is None else ["--force"]
            plan.run(lefthook, "install", *force, *STAGES)

    def uninstall(self) -> None:
        for stage in filter(self.file_with_our_hook, STAGES):
            self._remove_command(stage)
            script = scripts.thin_script(stage, self._folder(stage))
            config = self.plan.read_config(self.config)
            if config.get(stage, "scripts", script.name):
                config.remove((stage, "scripts", script.name))
                self.plan.write(self.config, str(config))
                scripts.remove_script(self.plan, script)

    @cached_property
    def _merged_config(self) -> dict[str, Any]:
        """The config merged with the user's lefthook-local and the files that `extends` names."""
        config = self.plan.read_config(self.config).value
        program = find_runner("lefthook", self.git.top / "node_modules/.bin")
        if not program or not self.config.exists() or not config:
            return config
        return parse_record(output_of(self.git, [program, "dump", "--format=json"]), dict) or config

    def _folder(self, stage: str) -> Path:
        source_dir = self._merged_config.get("source_dir") or ".lefthook"
        return Path(os.path.normpath(self.git.top / str(source_dir) / stage))

    def _add_script(self, stage: str, script: Path) -> None:
        config = self.plan.read_config(self.config)
        if not config.get(stage, "scripts", script.name):
            config.add((stage, "scripts"), {script.name: {"runner": "sh"}})
            self.plan.write(self.config, str(config))

    def _remove_command(self, stage: str) -> None:
        """Take out the command that version 0.1 wrote, which an `exclude` can skip."""
        config, keys = self.plan.read_config(self.config), (stage, "commands", "scout-lifecycle")
        if config.get(*keys, "run") == f"sh .lefthook/scout-{stage}":
            config.remove(keys)
            self.plan.write(self.config, str(config))
            self.plan.remove(scripts.thin_script(stage, self.git.top / ".lefthook"))

    def _keep_running_earlier_hook(self, stage: str) -> None:
        """lefthook renames a hook that it finds to `NAME.old`, and never runs it again."""
        if scripts.make_way_for_runner(self.plan, stage, "call_lefthook", ".old"):
            line = scripts.run_if_present(f"$(git rev-parse --git-path hooks)/{stage}.old")
            script = self._folder(stage) / "earlier-hook"
            scripts.write_script(self.plan, script, f"{scripts.SHEBANG}{line}\n")
            self._add_script(stage, script)


def _lefthook_skips(stage: str, hook: Any) -> Iterator[tuple[str, str]]:
    """Each reason why lefthook would pass over our job in this stage, with its remedy."""
    excluded = {*os.environ.get("LEFTHOOK_EXCLUDE", "").split(",")}
    excluded.update(hook.get("exclude_tags") or ())
    jobs = {**(hook.get("commands") or {}), **(hook.get("scripts") or {})}
    for name, job in jobs.items():
        if not mentions(f"{name} {job.get('run')}", scripts.calls_scout(stage)):
            continue
        if hook.get("skip") is True or job.get("skip") is True:
            yield f"{stage} has `skip: true`", "remove that, here or in lefthook-local"
        if excluded & {name, *(job.get("tags") or ())}:
            yield f"{name} is excluded", "take it out of exclude_tags and LEFTHOOK_EXCLUDE"
        settings = {**hook, **job}
        has_filter = settings.get("exclude") or settings.get("files") or settings.get("glob")
        if "run" in job and has_filter:
            yield f"a filter on files applies to {name}", "remove that command and run `scout init`"


# pre-commit and prek

# `init` writes the first id of each stage.
_IDS = {
    "pre-commit": ("scout-lifecycle", "scout-validate", "scout-archive", "scout-doctor"),
    "post-commit": ("scout-close",),
    "manual": ("scout-prep", "scout-commit"),
}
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


class PreCommit(RunnerWithConfig):
    """The runner installs this package itself, from the repository that its config names."""

    name = "pre-commit"
    config_names = ("prek.toml", ".pre-commit-config.yaml", ".pre-commit-config.yml")
    new_config_name = ".pre-commit-config.yaml"

    def is_started(self, stage: str) -> bool:
        return self.hooks.runs(stage, r"hook-impl|(pre-commit|prek)\S* run")

    def file_with_our_hook(self, stage: str) -> Path | None:
        # A commit may ask this, and loading a YAML parser would slow it down.
        pattern = rf"\bid\W+({'|'.join(_IDS[stage])})\b|{scripts.calls_scout(stage)}"
        return self.config if mentions(text.read(self.config), pattern) else None

    def skipped_hooks(self) -> Iterator[Problem]:
        config = self.plan.read_config(self.config)
        variables = ",".join(os.environ.get(name, "") for name in ("SKIP", "PREK_SKIP"))
        to_skip = re.split(r"[\s,]+", variables)
        for keys, stage in _our_hooks(config):
            hook = config.get(*keys)
            name, stages = hook["id"], config.items(*keys, "stages") or [stage]
            if name in to_skip:
                yield _skipped(self.config, f"SKIP names {name}", "take it out of that variable")
            if stage not in stages and stage.removeprefix("pre-") not in stages:
                yield _skipped(self.config, f"the stages of {name} lack {stage}", "add it there")
            if hook.get("always_run") is False:
                yield _skipped(self.config, f"{name} has `always_run: false`", "remove that line")

    def install(self, source: HookSource) -> None:
        config = self.plan.read_config(self.config)
        self._add_our_hooks(config, source)
        _ask_for_our_stages(config)
        self.plan.write(self.config, str(config))
        absent = [stage for stage in STAGES if not PreCommit.is_started(self, stage)]
        if not absent or not (program := self.plan.runner_program(self.name, self.config)):
            return
        if self.hooks.configured_path is None:
            for stage in absent:
                scripts.make_way_for_runner(self.plan, stage, "hook-impl", ".legacy")
            named = ["--config", self.config.name] if self.config.suffix == ".yml" else []
            self.plan.run(program, "install", *named, *(f"--hook-type={s}" for s in absent))
            return
        # pre-commit refuses to install where core.hooksPath is set, whatever its value.
        husky, name = Husky(self.plan), self.config.name
        for stage in absent:
            folder = husky.folder if husky.is_started(stage) else self.hooks.folder
            line = f"[ ! -f {name} ] || {self.name} run --config {name} --hook-stage {stage}"
            scripts.add_line(self.plan, folder / stage, line)

    def uninstall(self) -> None:
        """The runner stays installed for a stage while other hooks need it there."""
        if not mentions(text.read(self.config), r"\bscout-"):
            return
        old = self.plan.read(self.config)
        config = self.plan.read_config(self.config)
        _remove_ours(config)
        if str(config) == old:
            return
        self.plan.write(self.config, str(config))
        # With an empty config prek fails every commit, so its hook has to go too.
        if not config.get("repos"):
            self._uninstall_stage("pre-commit")
        if not mentions(str(config), "post-commit"):
            self._uninstall_stage("post-commit")

    def _uninstall_stage(self, stage: str) -> None:
        program = find_runner(Prek.name if Prek(self.plan).is_started(stage) else PreCommit.name)
        if program and self.hooks.runs(stage, "hook-impl"):
            # The runner puts this file back in the hook's place.
            scripts.remove_lines(self.plan, self.hooks.folder / f"{stage}.legacy", stage)
            self.plan.run(program, "uninstall", f"--hook-type={stage}")

    def _add_our_hooks(self, config: "ConfigFile", source: HookSource) -> None:
        ours = _our_hooks(config)
        if not ours:
            config.add(["repos"], [self._repository_entry(source)])
            return
        entry = ours[0][0][:2]
        is_local = config.get(*entry, "repo") == "local"
        for key, value in (("repo", source.repo), ("rev", source.rev)):
            if value and not is_local:
                config.replace((*entry, key), value)
        for stage in STAGES:
            if not self.file_with_our_hook(stage):
                config.add((*entry, "hooks"), [_hook_entry(stage, is_local)])

    def _repository_entry(self, given: HookSource) -> dict[str, Any]:
        default_repo, default_rev = given.default or (None, None)
        repo, rev = given.repo or default_repo, given.rev or default_rev
        if bool(repo) != bool(rev):
            raise Refusal("input_invalid", "--repo and --rev go together; give both")
        if not given.repo and (repo is None or Path(repo).is_absolute()):
            needs = f"a clone at {repo}" if repo else "scout on the PATH"
            what = f"works only for those who have {needs}"
            remedy = "to share it, name a repository that all can reach with --repo and --rev"
            notice = Problem("source_local", str(self.config), what, remedy, "notice")
            self.plan.problems.append(notice)
        source = {"repo": repo, "rev": rev} if repo else {"repo": "local"}
        return {**source, "hooks": [_hook_entry(stage, is_local=not repo) for stage in STAGES]}


class Prek(PreCommit):
    """prek reads pre-commit's config, or the same in TOML."""

    name = "prek"

    def is_configured(self) -> bool:
        """A YAML config counts as prek's only for someone who has no pre-commit."""
        if not self.config.exists() or self.config.suffix == ".toml":
            return self.config.exists()
        return bool(find_runner("prek")) and not find_runner("pre-commit")

    def is_started(self, stage: str) -> bool:
        return self.hooks.runs(stage, r"\bPREK=|\bprek\S* (run|hook-impl)")


def _hook_entry(stage: str, is_local: bool) -> dict[str, Any]:
    hook = {"id": _IDS[stage][0]}
    if not is_local:
        return hook
    run = {"name": hook["id"], "entry": ENTRIES[stage], "language": "system"}
    when = {"stages": [stage], "always_run": True, "pass_filenames": False, "verbose": True}
    return {**hook, **run, **when}


def _ask_for_our_stages(config: "ConfigFile") -> None:
    """Have the runner install both stages, without running the team's hooks in a new one.

    A hook that names no stages runs in each installed one, so it would run again after a commit.
    """
    listed = config.items(_INSTALLED_STAGES)
    is_our_list = _INSTALLED_STAGES in config.keys_with_comment(scripts.MARK)
    if _DEFAULT_STAGES not in config.value and (is_our_list or "post-commit" not in listed):
        config.add_setting(_DEFAULT_STAGES, _ALL_BUT_POST_COMMIT, scripts.MARK)
    if _INSTALLED_STAGES not in config.value:
        config.add_setting(_INSTALLED_STAGES, list(STAGES), scripts.MARK)
    elif absent := [stage for stage in STAGES if stage not in listed]:
        config.add([_INSTALLED_STAGES], absent)


def _remove_ours(config: "ConfigFile") -> None:
    our_settings = config.keys_with_comment(scripts.MARK)
    if _DEFAULT_STAGES in our_settings:
        config.remove_item([_INSTALLED_STAGES], "post-commit")
    for key in {_DEFAULT_STAGES, _INSTALLED_STAGES} & our_settings:
        config.remove([key])
    for keys, _ in reversed(_our_hooks(config)):
        entry = keys[:2]
        has_neighbours = len(config.items(*entry, "hooks")) > 1
        config.remove(keys if has_neighbours else entry)
    if "repos" not in config.value:
        config.add((), {"repos": []})


def _our_hooks(config: "ConfigFile") -> "list[tuple[Keys, str]]":
    """The place of each of our hooks in the config, with the stage that it is meant for."""
    found: list[tuple[Keys, str]] = []
    for repo in config.indexes("repos"):
        for hook in config.indexes("repos", repo, "hooks"):
            keys = ("repos", repo, "hooks", hook)
            found += [(keys, stage) for stage in _IDS if config.get(*keys, "id") in _IDS[stage]]
    return found


# All runners

RUNNERS: dict[str, type[Runner]] = {
    runner.name: runner for runner in (PreCommit, Prek, Lefthook, Husky, PlainGit)
}


def detect(plan: Plan) -> Runner:
    """The runner that git starts now, else the one that is configured, else an installed one."""
    # The order matters: one runner may start another, and prek's hook looks like pre-commit's.
    for kind in (Husky, PlainGit, Lefthook, Prek, PreCommit):
        if kind(plan).is_started("pre-commit"):
            return kind(plan)
    for kind in (Prek, PreCommit, Lefthook, Husky, PlainGit):
        if kind(plan).is_configured():
            return kind(plan)
    return PreCommit(plan) if find_runner("pre-commit") else PlainGit(plan)


def _skipped(path: Path, cause: str, remedy: str) -> Problem:
    return Problem("hook_skipped", str(path), f"our hook is skipped, as {cause}", remedy, "warning")
