"""Set coding agents up, for a project or for one person: their hooks and our files."""

from pathlib import Path

from scout_lifecycle.agent_hooks.adapters import ADAPTERS
from scout_lifecycle.agent_hooks.adapters.base import Adapter
from scout_lifecycle.helpers import text
from scout_lifecycle.older import old_setup
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project
from scout_lifecycle.scouting import prep
from scout_lifecycle.setup import hooks_file, pointer
from scout_lifecycle.setup.plan import Plan
from scout_lifecycle.setup.pointer import GUIDE

CONTRACT = ".aioson/docs/scout-contract.md"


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


def file_with_our_hooks(adapter: Adapter, root: Path | None = None) -> Path | None:
    """The file of hooks, or the plugin, that calls us in a project, or else for this person."""
    folder = root / adapter.project_folder if root else user_folder(adapter)
    path = folder / (adapter.hooks_file or next(iter(adapter.own_files())))
    return path if hooks_file.has_our_hooks(text.read(path)) else None


def user_folder(adapter: Adapter) -> Path:
    return Path(adapter.user_folder()).absolute()


# A project


def install_in_project(plan: Plan, project: Project, adapter: Adapter) -> None:
    _install_guide(plan, project)
    pointer.install(plan, project.root, adapter)
    install(plan, project.path(adapter.project_folder), adapter)


def uninstall_from_project(plan: Plan, project: Project) -> None:
    """Take our parts out for every agent. A file of ours that someone has edited stays."""
    for name, content in _guide_files(project).items():
        _uninstall_file(plan, project.root / name, content)
    _uninstall_file(plan, project.root / old_setup.CODEX_SUB_AGENT, "")
    pointer.uninstall(plan, project.root)
    for adapter in ADAPTERS.values():
        uninstall(plan, project.root / adapter.project_folder, adapter)


def upgrade(plan: Plan, project: Project) -> None:
    """Replace what an earlier release wrote, wherever nobody has edited it."""
    root = project.root
    if any(old_setup.is_unedited_file(text.read(root / name)) for name in (GUIDE, CONTRACT)):
        _install_guide(plan, project)
    _uninstall_file(plan, root / old_setup.CODEX_SUB_AGENT, "")
    for adapter in ADAPTERS.values():
        folder = root / adapter.project_folder
        for name, content in adapter.own_files().items():
            if old_setup.is_unedited_file(text.read(folder / name)):
                plan.write(folder / name, content)
        if adapter.hooks_file and old_setup.HOOK_SIGN in text.read(folder / adapter.hooks_file):
            install(plan, folder, adapter)


def seen_in(root: Path) -> list[str]:
    """The agents whose files the project has, and that do not call us yet."""
    seen = []
    for adapter in ADAPTERS.values():
        is_used = any((root / name).exists() for name in adapter.signs)
        if is_used and not file_with_our_hooks(adapter, root):
            seen.append(adapter.name)
    return seen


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
    if not path.exists() or old_setup.is_unedited_file(plan.read(path)):
        plan.write(path, content)
    # Under a name without "scout", such as Codex's explorer, another text is the team's own.
    elif "scout" in path.name and not _is_same(plan.read(path), content):
        what = "was left as it is, and differs from what this version writes"
        remedy = "to get that, delete the file and run this again"
        plan.problems.append(Problem("guide_differs", str(path), what, remedy, "notice"))


def _uninstall_file(plan: Plan, path: Path, content: str) -> None:
    """Remove a file that has this content, or that of an earlier release."""
    present = text.read(path)
    if old_setup.is_unedited_file(present) or (content and _is_same(present, content)):
        plan.remove(path)


def _is_same(present: str, content: str) -> bool:
    """Git or an editor may have changed the line ends, or added a byte-order mark."""
    return present.removeprefix("\ufeff").splitlines() == content.splitlines()
