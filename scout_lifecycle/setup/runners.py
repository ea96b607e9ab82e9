"""The hook runners, behind one interface: how to find, install, check and remove our hooks."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from scout_lifecycle.helpers import text
from scout_lifecycle.helpers.programs import find_program
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.setup import pre_commit_config, scripts
from scout_lifecycle.setup.config_files import ConfigFile, JsonFile, Keys
from scout_lifecycle.setup.plan import Plan, output_of
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.hooks import STAGES, mentions

Skip = tuple[str, str]  # why a runner passes over a hook of ours, and the remedy


class Runner(ABC):
    """A hook runner in one repository. It changes files only through the plan."""

    name: str
    sign: str  # the pattern of a git hook that starts this runner
    config_names: tuple[str, ...]  # in the order in which the runner looks for them
    new_config_name: str

    def __init__(self, plan: Plan) -> None:
        self.plan, self.git, self.hooks = plan, plan.git, plan.hooks

    @property
    def config(self) -> Path:
        """The file that says what the runner does before a commit."""
        for name in self.config_names:
            if (self.git.top / name).exists():
                return self.git.top / name
        return self.git.top / self.new_config_name

    def is_configured(self) -> bool:
        """Whether the project has a config for this runner, with or without our hooks."""
        return self.config.exists()

    def is_started(self, stage: str) -> bool:
        """Whether git starts this runner for the stage, in this clone."""
        return self.hooks.runs(stage, self.sign)

    def file_with_our_hook(self, stage: str) -> Path | None:
        """The file which shows that the project wants this runner to run our hook."""
        return self.config if scripts.has_our_hook(text.read(self.config), stage) else None

    def runs_our_hook(self, stage: str) -> bool:
        return self.is_started(stage) and self.file_with_our_hook(stage) is not None

    def skips(self) -> Iterator[Skip]:
        yield from ()

    @abstractmethod
    def install(self) -> None:
        """Plan to add our hooks, so that all else runs as it did."""

    @abstractmethod
    def uninstall(self) -> None:
        """Plan to take out whatever of ours is there."""

    def _program(self, *also_in: Path) -> str | None:
        """The runner's program. If it is missing, the plan goes on and reports a problem."""
        program = _find_runner(self.name, *also_in)
        if program is None:
            what = f"is ready, but {self.name} is not on the PATH, so no hook is installed"
            remedy = f"install {self.name}, then run this again"
            problem = Problem("hooks_not_installed", str(self.config), what, remedy)
            self.plan.problems.append(problem)
        return program


class PlainGit(Runner):
    """Each hook starts with a line that runs our thin script, which lies beside it."""

    name = "git"

    @property
    def folder(self) -> Path:
        return self.hooks.folder

    @property
    def config(self) -> Path:
        return self.folder / "pre-commit"

    def is_configured(self) -> bool:
        return self.config.exists() or self.hooks.configured_path is not None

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

    def install(self) -> None:
        for stage in STAGES:
            script = scripts.copy_thin_script(self.plan, stage, self.folder)
            hook = self.folder / stage
            # No line is needed where we already run through the team's own line or a renamed hook.
            if scripts.MARK in text.read(hook) or not self.runs_our_hook(stage):
                # A subshell reads the script, which is quicker than starting another shell.
                scripts.add_line(self.plan, hook, f'(. "${{0%/*}}/{script.name}")')
        scripts.note_program(self.plan)

    def uninstall(self) -> None:
        if not scripts.serves_other_repositories(self.plan):
            scripts.uninstall(self.plan, self.folder)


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
        is_called = scripts.has_our_hook(text.read(hook), stage)
        return hook if is_called or scripts.thin_script(stage, self.folder).exists() else None

    def skips(self) -> Iterator[Skip]:
        if os.environ.get("HUSKY") == "0":
            yield "HUSKY=0 is set", "unset that variable"

    def install(self) -> None:
        super().install()
        active = self.hooks.folder
        stubs = [active / stage for stage in STAGES]
        if active == self.folder / "_" and all(stub.exists() for stub in stubs):
            for stub in stubs:  # husky itself never makes these executable again.
                self.plan.write(stub, self.plan.read(stub), executable=True)
        elif active in (self.folder / "_", self.hooks.usual_folder):
            self._switch_on()
        elif active != self.folder:
            message = f"core.hooksPath is {display_path(active)}, and husky would take it over"
            raise Refusal("install_failed", f"{message}; unset it, or use --runner git")

    def _switch_on(self) -> None:
        husky = self._program(self.folder.parent / "node_modules/.bin")
        if husky is None:
            return
        is_at_top = self.folder.parent == self.git.top
        self.plan.run(husky, *([] if is_at_top else [self.git.name_of(self.folder)]))
        if self.hooks.folder != self.hooks.usual_folder:
            return
        # Git will no longer look in its own hooks folder, so husky runs the hooks there.
        for hook in scripts.hooks_in(self.hooks.usual_folder):
            line = scripts.run_if_present(f"$(git rev-parse --git-common-dir)/hooks/{hook.name}")
            script = self.folder / hook.name
            if os.access(hook, os.X_OK) and line not in self.plan.read(script):
                self.plan.append_lines(script, [line])
                scripts.keep_line_feeds(self.plan, script)


class Lefthook(Runner):
    """Our hooks are `scripts` in its config, since the stage's `exclude` would skip a command."""

    name = sign = "lefthook"
    config_names = tuple(
        f"{stem}.{suffix}"
        for suffix in ("yml", "yaml", "json", "jsonc", "toml")
        for stem in ("lefthook", ".lefthook", ".config/lefthook")
    )
    new_config_name = "lefthook.yml"

    def skips(self) -> Iterator[Skip]:
        if (switch := os.environ.get("LEFTHOOK")) in ("0", "false"):
            yield f"LEFTHOOK={switch} is set", "unset that variable"
        for stage in filter(self.runs_our_hook, STAGES):
            config = self._merged_config
            for job in config.members(stage, "commands") + config.members(stage, "scripts"):
                if scripts.has_our_hook(f"{job[-1]} {config.get(*job, 'run')}", stage):
                    yield from self._skips_of(job)

    def install(self) -> None:
        plan = self.plan
        with plan.editing(self.config) as config:
            for stage in STAGES:
                self._remove_command(config, stage)
                is_ours = config.get(stage, "scripts", f"scout-{stage}")
                if is_ours or not scripts.has_our_hook(str(config), stage):
                    script = scripts.copy_thin_script(plan, stage, self._folder(stage))
                    config.add((stage, "scripts"), {script.name: {"runner": "sh"}})
        scripts.note_program(plan)
        if absent := [stage for stage in STAGES if not self.is_started(stage)]:
            self._switch_on(absent)

    def uninstall(self) -> None:
        for stage in filter(self.file_with_our_hook, STAGES):
            with self.plan.editing(self.config) as config:
                self._remove_command(config, stage)
                script = scripts.thin_script(stage, self._folder(stage))
                if config.get(stage, "scripts", script.name):
                    config.remove((stage, "scripts", script.name))
                    scripts.remove_script(self.plan, script)

    @cached_property
    def _merged_config(self) -> ConfigFile:
        """The config merged with the user's lefthook-local and the files that `extends` names."""
        config = self.plan.read_config(self.config)
        program = _find_runner(self.name, self.git.top / "node_modules/.bin")
        if not program or not self.config.exists() or not config.value:
            return config
        dump = output_of(self.git, [program, "dump", "--format=json"])
        return JsonFile(dump.decode(errors="replace"), "what `lefthook dump` prints")

    def _folder(self, stage: str) -> Path:
        source_dir = self._merged_config.get("source_dir") or ".lefthook"
        return Path(os.path.normpath(self.git.top / str(source_dir) / stage))

    def _skips_of(self, job: Keys) -> Iterator[Skip]:
        config = self._merged_config
        stage, kind, name = job
        if True in (config.get(stage, "skip"), config.get(*job, "skip")):
            yield f"{stage} has `skip: true`", "remove that, here or in lefthook-local"
        excluded = os.environ.get("LEFTHOOK_EXCLUDE", "").split(",")
        excluded += config.items(stage, "exclude_tags")
        if any(tag in excluded for tag in (name, *config.items(*job, "tags"))):
            yield f"{name} is excluded", "take it out of exclude_tags and LEFTHOOK_EXCLUDE"
        for key in ("exclude", "files", "glob"):
            if kind == "commands" and (config.get(stage, key) or config.get(*job, key)):
                yield f"`{key}` applies to {name}", "remove that command and run `scout init`"

    def _remove_command(self, config: ConfigFile, stage: str) -> None:
        """Take out the command that version 0.1 wrote, which an `exclude` can skip."""
        keys = (stage, "commands", "scout-lifecycle")
        if config.get(*keys, "run") == f"sh .lefthook/scout-{stage}":
            config.remove(keys)
            self.plan.remove(scripts.thin_script(stage, self.git.top / ".lefthook"))

    def _switch_on(self, stages: list[str]) -> None:
        if scripts.serves_other_repositories(self.plan):
            message = f"core.hooksPath is {self.hooks.folder}, which other repositories use too"
            raise Refusal("install_failed", f"{message}; use --runner git")
        lefthook = self._program(self.git.top / "node_modules/.bin")
        if lefthook is None:
            return
        for stage in stages:
            # lefthook renames a hook that it finds to `NAME.old`, and never runs it again.
            if scripts.make_way_for_runner(self.plan, stage, "call_lefthook", ".old"):
                line = scripts.run_if_present(f"$(git rev-parse --git-path hooks)/{stage}.old")
                script = self._folder(stage) / "earlier-hook"
                scripts.write_script(self.plan, script, f"{scripts.SHEBANG}{line}\n")
                with self.plan.editing(self.config) as config:
                    config.add((stage, "scripts"), {script.name: {"runner": "sh"}})
        # Without --force it refuses to install where core.hooksPath points.
        force = [] if self.hooks.configured_path is None else ["--force"]
        self.plan.run(lefthook, "install", *force, *STAGES)


class PreCommit(Runner):
    """The runner installs this package itself, from the repository that its config names."""

    name = "pre-commit"
    sign = r"hook-impl|(pre-commit|prek)\S* run"
    config_names = ("prek.toml", ".pre-commit-config.yaml", ".pre-commit-config.yml")
    new_config_name = ".pre-commit-config.yaml"
    repo: str | None = None  # `install` names these, or else where this installation came from.
    rev: str | None = None

    def skips(self) -> Iterator[Skip]:
        return pre_commit_config.skips(self.plan.read_config(self.config))

    def install(self) -> None:
        pre_commit_config.install(self.plan, self.config, self.repo, self.rev)
        absent = [stage for stage in STAGES if not self.hooks.runs(stage, PreCommit.sign)]
        if not absent or not (program := self._program()):
            return
        if self.hooks.configured_path is not None:
            self._start_by_a_line(absent)
            return
        for stage in absent:
            scripts.make_way_for_runner(self.plan, stage, "hook-impl", ".legacy")
        named = ["--config", self.config.name] if self.config.suffix == ".yml" else []
        self.plan.run(program, "install", *named, *(f"--hook-type={stage}" for stage in absent))

    def uninstall(self) -> None:
        """The runner stays installed for a stage while other hooks need it there."""
        if not mentions(text.read(self.config), r"\bscout-"):
            return
        config = self.plan.read_config(self.config)
        pre_commit_config.remove_ours(config)
        if str(config) == self.plan.read(self.config):
            return
        self.plan.write(self.config, str(config))
        # With an empty config prek fails every commit, so its hook has to go too.
        if not config.get("repos"):
            self._uninstall_stage("pre-commit")
        if not mentions(str(config), "post-commit"):
            self._uninstall_stage("post-commit")

    def _start_by_a_line(self, stages: list[str]) -> None:
        """pre-commit refuses to install where core.hooksPath is set, whatever its value."""
        husky, name = Husky(self.plan), self.config.name
        for stage in stages:
            folder = husky.folder if husky.is_started(stage) else self.hooks.folder
            line = f"[ ! -f {name} ] || {self.name} run --config {name} --hook-stage {stage}"
            scripts.add_line(self.plan, folder / stage, line)

    def _uninstall_stage(self, stage: str) -> None:
        program = _find_runner(Prek.name if Prek(self.plan).is_started(stage) else PreCommit.name)
        if program and self.hooks.runs(stage, "hook-impl"):
            # The runner puts this file back in the hook's place.
            scripts.remove_lines(self.plan, self.hooks.folder / f"{stage}.legacy")
            self.plan.run(program, "uninstall", f"--hook-type={stage}")


class Prek(PreCommit):
    """prek reads pre-commit's config, or the same in TOML."""

    name = "prek"
    sign = r"\bPREK=|\bprek\S* (run|hook-impl)"

    def is_configured(self) -> bool:
        """A YAML config counts as prek's only for someone who has no pre-commit."""
        if not self.config.exists() or self.config.suffix == ".toml":
            return self.config.exists()
        return bool(_find_runner("prek")) and not _find_runner("pre-commit")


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
    return PreCommit(plan) if _find_runner("pre-commit") else PlainGit(plan)


def all_runners(git: Git) -> list[Runner]:
    plan = Plan(git)
    return [kind(plan) for kind in RUNNERS.values()]


def _find_runner(name: str, *also_in: Path) -> str | None:
    """A hook runner's program: in these folders, on the PATH, or beside this Python."""
    folders = [*map(str, also_in), *os.get_exec_path(), os.path.dirname(sys.executable)]
    return find_program(name, folders)
