"""Set coding agents up, for a project or for one person: their hooks, our files and the alias."""

from pathlib import Path
from typing import Literal

from scout_lifecycle.agent_hooks.adapters import ADAPTERS
from scout_lifecycle.agent_hooks.adapters.base import Adapter
from scout_lifecycle.helpers import text
from scout_lifecycle.helpers.programs import this_program
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project
from scout_lifecycle.scouting import prep
from scout_lifecycle.setup import earlier, hooks_file, pointer
from scout_lifecycle.setup.plan import Plan
from scout_lifecycle.setup.pointer import GUIDE
from scout_lifecycle.vcs import alias

CONTRACT = ".aioson/docs/scout-contract.md"

Scope = Literal["--local", "--global"]


# One agent, in the project's folder or the person's


def install(plan: Plan, folder: Path, adapter: Adapter) -> None:
    for name, content in adapter.own_files().items():
        _install_file(plan, folder / name, content)
    if adapter.hooks_file:
        hooks_file.install(plan, folder / adapter.hooks_file, adapter)


def uninstall(plan: Plan, folder: Path, adapter: Adapter) -> None:
    for name, content in adapter.own_files().items():
        _uninstall_file(plan, folder / name, content)
    if adapter.hooks_file:
        hooks_file.uninstall(plan, folder / adapter.hooks_file, adapter)


def file_with_our_hooks(folder: Path, adapter: Adapter) -> Path | None:
    """The file that makes the agent call us: its file of hooks, or else our plugin."""
    if adapter.hooks_file:
        path = folder / adapter.hooks_file
        return path if hooks_file.has_our_hooks(text.read(path)) else None
    plugin = folder / next(iter(adapter.own_files()))
    return plugin if plugin.exists() else None


def is_set_up_for_project(root: Path, adapter: Adapter) -> bool:
    return file_with_our_hooks(root / adapter.project_folder, adapter) is not None


def is_set_up_for_user(adapter: Adapter) -> bool:
    return file_with_our_hooks(Path(adapter.user_folder()), adapter) is not None


# A project


def install_in_project(plan: Plan, project: Project, adapter: Adapter) -> None:
    _install_guide(plan, project)
    pointer.install(plan, project.root, adapter)
    install(plan, project.path(adapter.project_folder), adapter)


def uninstall_from_project(plan: Plan, project: Project) -> None:
    """Take our parts out for every agent. A file of ours that someone has edited stays."""
    for name, content in _guide_files(project).items():
        _uninstall_file(plan, project.root / name, content)
    _uninstall_file(plan, project.root / earlier.CODEX_SUB_AGENT, None)
    pointer.uninstall(plan, project.root)
    for adapter in ADAPTERS.values():
        uninstall(plan, project.root / adapter.project_folder, adapter)


def upgrade(plan: Plan, project: Project) -> None:
    """Replace what an earlier release wrote, wherever nobody has edited it."""
    root = project.root
    if earlier.is_unedited_file(text.read(root / GUIDE)):
        _install_guide(plan, project)  # The guide of 0.1 had no contract beside it.
    _replace_earlier_files(plan, root, _guide_files(project))
    _uninstall_file(plan, root / earlier.CODEX_SUB_AGENT, None)
    for adapter in ADAPTERS.values():
        folder = root / adapter.project_folder
        _replace_earlier_files(plan, folder, adapter.own_files())
        path = file_with_our_hooks(folder, adapter)
        if path and earlier.HOOK_SIGN in text.read(path):
            install(plan, folder, adapter)


def seen_in(root: Path) -> list[Adapter]:
    """The agents whose files the project has, and that do not call us yet."""
    seen = []
    for adapter in ADAPTERS.values():
        is_used = any((root / name).exists() for name in adapter.signs)
        if is_used and not is_set_up_for_project(root, adapter):
            seen.append(adapter)
    return seen


# The alias


def install_alias(plan: Plan, scope: Scope) -> None:
    """Point the alias at this program. A person's own alias is neither replaced nor hidden."""
    program = this_program()
    in_scope = alias.read(plan.git, scope)
    in_effect = alias.read(plan.git) if scope == "--local" else in_scope
    if program is None or alias.is_a_persons_own(in_effect):
        return
    if in_scope != alias.for_program(program):
        plan.run("git", "config", scope, alias.KEY, alias.for_program(program))


def uninstall_alias(plan: Plan, scope: Scope) -> None:
    if alias.is_ours(alias.read(plan.git, scope)):
        plan.run("git", "config", scope, "--unset", alias.KEY)


# Files that are wholly ours


def _guide_files(project: Project) -> dict[str, str]:
    values = {**project.settings._asdict(), "opening": prep.OPENING, "tools": prep.TOOLS}
    contract = text.read(Path(__file__).with_name("contract.md"))
    return {
        GUIDE: text.read(Path(__file__).with_name("guide.md")),
        CONTRACT: contract.format(**values, contract=prep.contract()),
    }


def _install_guide(plan: Plan, project: Project) -> None:
    for name, content in _guide_files(project).items():
        _install_file(plan, project.path(name), content)


def _install_file(plan: Plan, path: Path, content: str) -> None:
    present = plan.read(path)
    if _is_same(present, content) and path.exists():
        return
    if not path.exists() or earlier.is_unedited_file(present):
        plan.write(path, content)
    elif "scout" in path.name:  # Under another name, such as Codex's explorer, it is the team's.
        what = "was left as it is, and differs from what this version writes"
        remedy = "to get that, delete the file and run this again"
        plan.problems.append(Problem("guide_differs", str(path), what, remedy, "notice"))


def _replace_earlier_files(plan: Plan, folder: Path, contents: dict[str, str]) -> None:
    for name, content in contents.items():
        if earlier.is_unedited_file(text.read(folder / name)):
            _install_file(plan, folder / name, content)


def _uninstall_file(plan: Plan, path: Path, content: str | None) -> None:
    """Remove a file that has this content, or that of an earlier release."""
    present = text.read(path)
    if earlier.is_unedited_file(present) or (content and _is_same(present, content)):
        plan.remove(path)


def _is_same(present: str, content: str) -> bool:
    """Git or an editor may have changed the line ends, or added a byte-order mark."""
    return present.removeprefix("\ufeff").splitlines() == content.splitlines()
