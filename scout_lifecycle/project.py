"""Find the project, and know where its files are."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle import settings
from scout_lifecycle.documents.check import details
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.roots import RUNTIME as RUNTIME
from scout_lifecycle.helpers.roots import folders_up_to_top, is_work_tree_top, nearest_root
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.settings import Settings

REGISTRY = ".aioson/context/features.md"
SETTINGS_AND_REGISTRY = (*settings.SCHEMA_OF, REGISTRY)
FEATURES = ".aioson/context/features"
RETRACTED = ".aioson/context/retracted-scouts"
RETIRED = ".aioson/context/retired-scouts"
# What comes before and after the slug in a feature's folder. AIOSON's own close moves the folder
# to one of the first two.
FEATURE_LAYOUTS = (
    (".aioson/context/done/", "/dossier"),
    (".aioson/context/abandoned/", "/dossier"),
    (f"{FEATURES}/", ""),
)


class Project(NamedTuple):
    """A folder with `.aioson/`. Names in `str` are relative to it and use `/`."""

    root: Path
    settings: Settings

    @property
    def runtime_dir(self) -> Path:
        return self.path(RUNTIME)

    @property
    def scout_dir(self) -> Path:
        return self.path(self.settings.scout_dir)

    def make_runtime_dir(self) -> Path:
        """It ignores itself, so that nothing leaks from a project that never ran `scout init`."""
        if not self.runtime_dir.is_dir():
            files.write(self.runtime_dir / ".gitignore", b"*\n")
        return self.runtime_dir

    def runtime_scout(self, scout_id: str) -> Path:
        return self.scout_dir / f"{scout_id}.json"

    def rejected_text(self, scout_id: str) -> Path:
        return self.scout_dir / f"{scout_id}.rejected.txt"

    def path(self, name: str) -> Path:
        """The path of a file that we may write, which no link may lead out of the project."""
        path = self.root / name
        if not files.is_inside(path, self.root):
            raise Refusal(
                "path_outside_root",
                f"{display_path(path)} leads out of the project through a symbolic link; "
                "put a real file or folder in the link's place",
            )
        return path

    def archive_folder(self, slug: str, feature_folder: str) -> str:
        """Where a feature's scouts go, given where its dossier is."""
        if self.settings.archive_root == FEATURES:
            return f"{feature_folder}/scouts"
        return f"{self.settings.archive_root}/{slug}/scouts"

    def archive_layouts(self) -> list[tuple[str, str]]:
        """What may come before and after a slug, in the name of a folder of archived scouts."""
        layouts = [(before, f"{after}/scouts") for before, after in FEATURE_LAYOUTS]
        return list(dict.fromkeys([*layouts, (f"{self.settings.archive_root}/", "/scouts")]))

    def archive_slug(self, folder: str) -> str | None:
        """The feature whose archive this folder is. Other `scouts/` folders are not ours."""
        for before, after in self.archive_layouts():
            slug = folder.removeprefix(before).removesuffix(after)
            if "/" not in slug and folder == before + slug + after:
                return slug
        return None

    def is_ours(self, name: str) -> bool:
        """Whether a file is the registry, a dossier or a record, or lies among archived scouts."""
        folder = name.rpartition("/")[0]
        if name == REGISTRY or folder in (RETRACTED, RETIRED):
            return True
        return bool(self.archive_slug(folder) or self.dossier_slug(name))

    def dossier_slug(self, name: str) -> str | None:
        """The feature whose dossier this file is."""
        folder = name.removesuffix("/dossier.md")
        return self.archive_slug(f"{folder}/scouts") if folder != name else None


def retraction(scout_id: str) -> str:
    """The name of the record that keeps a retracted scout out of the archive."""
    return f"{RETRACTED}/{scout_id}.md"


def retirement(scout_id: str) -> str:
    """The name of the record that marks a scout as acted on, or as replaced."""
    return f"{RETIRED}/{scout_id}.md"


def open_project(start: str | Path = ".") -> Project:
    """The project that `start` lies in. Bad settings stop here; they never become defaults."""
    project, problems = inspect_project(project_root(start))
    require_good_settings(problems)
    return project


def inspect_project(
    root: Path, read: Callable[[Path], bytes | None] = files.read_if_present
) -> tuple[Project, list[Problem]]:
    """A project and the problems of its settings, for checks that report all in one run."""
    values, problems = settings.load(root, read)
    return Project(root, values), problems


def require_good_settings(problems: list[Problem]) -> None:
    """Refuse with all the problems if any of them is in the settings."""
    for problem in problems:
        if problem.code == "config_invalid" or problem.path.endswith(_SETTINGS_NAMES):
            message = f"{display_path(problem.path)} is not valid; correct it, then try again"
            raise Refusal("config_invalid", message, problems=problems, details=details(problems))


_SETTINGS_NAMES = tuple(os.path.normpath(name) for name in settings.SCHEMA_OF)


def project_root(start: str | Path = ".") -> Path:
    """As `find_root`, for a command that works on the project that it finds."""
    root = find_root(start)
    if root == _home() and not (root / ".git").exists():
        message = "your home folder is no project, as ~/.aioson is AIOSON's own; go to a project"
        raise Refusal("input_invalid", message)
    return root


def find_root(start: str | Path = ".") -> Path:
    """The nearest folder with `.aioson/` in the work tree, else its top, else `start` itself."""
    folder = Path(start).resolve()
    if not folder.is_dir():
        raise Refusal("input_invalid", f"{start} is not a folder; name the project's folder")
    return Path(nearest_root(str(folder)))


def _home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))


def work_tree_top(folder: Path) -> Path | None:
    """The top of the git work tree around a folder, found without starting git."""
    top = folders_up_to_top(str(folder))[-1]
    return Path(top) if is_work_tree_top(top) else None
