"""Find a project, read its two settings files, and know where its other files are."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.roots import RUNTIME as RUNTIME
from scout_lifecycle.helpers.roots import folders_up_to_top, is_work_tree_top, nearest_root
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.schemas.check import at_field, check, details, unreadable

ENGINE_FILE = ".aioson/config/scout-engine.json"
SETTINGS_SCHEMAS = {
    ENGINE_FILE: "scout-engine",
    ".aioson/config/scout-lifecycle.json": "scout-lifecycle",
}
_SETTINGS_NAMES = tuple(os.path.normpath(name) for name in SETTINGS_SCHEMAS)

REGISTRY = ".aioson/context/features.md"
SETTINGS_AND_REGISTRY = (*SETTINGS_SCHEMAS, REGISTRY)
FEATURES = ".aioson/context/features"
SURVEYS = ".aioson/surveys"
RETRACTED = ".aioson/context/retracted-scouts"
RETIRED = ".aioson/context/retired-scouts"
# What comes before and after the slug in a feature's folder. AIOSON's own close moves the folder
# to one of the first two.
FEATURE_LAYOUTS = (
    (".aioson/context/done/", "/dossier"),
    (".aioson/context/abandoned/", "/dossier"),
    (f"{FEATURES}/", ""),
)


class Settings(NamedTuple):
    """Both settings files in one. Their schemas give each key's default, range and meaning."""

    max_scouts_per_session: int
    max_files_in_scope: int
    max_retries_on_malformed_json: int
    max_depth: int
    prune_unattached_after_days: int
    slow_completion_warn_seconds: int
    scout_dir: str
    archive_root: str
    count_committed_scouts: bool
    archive_open_features: bool
    share_surveys: bool
    capture_agent_types: list[str]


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
        """The folder gets a `.gitignore`, in case the project never ran `scout init`."""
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
            cause = f"{display_path(path)} leads out of the project through a symbolic link"
            remedy = "put a real file or folder in the link's place"
            raise Refusal("path_outside_root", f"{cause}; {remedy}")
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

    def is_managed_file(self, name: str) -> bool:
        """Whether a file is the registry, a dossier or a mark, or lies in a folder of scouts."""
        if name == REGISTRY or name.startswith((f"{SURVEYS}/", f"{RETRACTED}/", f"{RETIRED}/")):
            return True
        folder, in_scouts, _ = name.rpartition("/scouts/")
        is_archived = in_scouts and self.archive_slug(f"{folder}/scouts")
        return bool(is_archived or self.dossier_slug(name))

    def dossier_slug(self, name: str) -> str | None:
        """The feature whose dossier this file is."""
        folder = name.removesuffix("/dossier.md")
        return self.archive_slug(f"{folder}/scouts") if folder != name else None


def open_project(start: str | Path = ".") -> Project:
    """The project that `start` lies in. Bad settings are refused, not replaced by defaults."""
    project, problems = inspect_project(project_root(start))
    require_good_settings(problems)
    return project


def inspect_project(
    root: Path, read: Callable[[Path], bytes | None] = files.read_if_present
) -> tuple[Project, list[Problem]]:
    """A project and the problems of its settings. If there are any, use it only for checking."""
    values: dict[str, Any] = {}
    problems = []
    for name, schema in SETTINGS_SCHEMAS.items():
        for key, node in schemas.load(schema)["properties"].items():
            values[key] = node.get("default")
        try:
            content = read(root / name)
        except OSError as error:
            problems.append(unreadable(str(root / name), error))
            continue
        if content is not None:
            given, its_problems = check_settings_file(root, name, content)
            values.update(given)
            problems += its_problems
    return Project(root, Settings(*(values[key] for key in Settings._fields))), problems


def check_settings_file(
    root: Path, name: str, content: bytes
) -> tuple[dict[str, Any], list[Problem]]:
    """The good values of one settings file, and its problems."""
    if content.strip() == b"{}":  # `scout init` writes this, and it needs no schema engine.
        return {}, []
    path = str(root / name)
    value, problems = check(content, path, SETTINGS_SCHEMAS[name])
    given = value if isinstance(value, dict) else {}
    faulty = {problem.field for problem in problems}
    good: dict[str, Any] = {}
    for key in sorted((given.keys() - faulty).intersection(Settings._fields)):
        item = given[key]
        if key not in ("scout_dir", "archive_root"):
            good[key] = int(item) if isinstance(item, float) else item  # 3.0 is a valid 3.
        elif folder := _folder_inside(root, item):
            good[key] = folder
        else:
            what = f'"{item}" is not a folder inside the project'
            remedy = "use a path below the project root, with no link that leads out"
            problems.append(at_field(Problem("", path, what, remedy, field=key), content))
    return good, [problem._replace(code="config_invalid") for problem in problems]


def require_good_settings(problems: list[Problem]) -> None:
    """Refuse with all the problems if any of them is in the settings."""
    for problem in problems:
        if problem.code == "config_invalid" or problem.path.endswith(_SETTINGS_NAMES):
            message = f"{display_path(problem.path)} is not valid; correct it, then try again"
            raise Refusal("config_invalid", message, problems=problems, details=details(problems))


def project_root(start: str | Path = ".") -> Path:
    """As `find_root`, but the home folder is refused unless it is a git work tree."""
    root = find_root(start)
    if root == Path(os.path.realpath(os.path.expanduser("~"))) and not (root / ".git").exists():
        message = "your home folder is no project, as ~/.aioson is AIOSON's own; go to a project"
        raise Refusal("input_invalid", message)
    return root


def find_root(start: str | Path = ".") -> Path:
    """The nearest folder with `.aioson/` in the work tree, else its top, else `start` itself."""
    folder = Path(start).resolve()
    if not folder.is_dir():
        raise Refusal("input_invalid", f"{start} is not a folder; name the project's folder")
    return Path(nearest_root(str(folder)))


def work_tree_top(folder: Path) -> Path | None:
    """The top of the git work tree around a folder, found without starting git."""
    top = folders_up_to_top(str(folder))[-1]
    return Path(top) if is_work_tree_top(top) else None


def retraction(scout_id: str) -> str:
    """The name of the mark that keeps a retracted scout out of the archive."""
    return f"{RETRACTED}/{scout_id}.md"


def retirement(scout_id: str) -> str:
    """The name of the mark that shows a scout to be acted on, or replaced."""
    return f"{RETIRED}/{scout_id}.md"


def _folder_inside(root: Path, given: str) -> str | None:
    """The folder as git would name it from `root`, or None if it is not inside the project."""
    folder = root / given.strip().replace("\\", "/")
    if not given.isprintable() or given.startswith("~") or given[1:2] == ":":
        return None
    if not files.is_inside(folder, root):
        return None
    parts = Path(os.path.realpath(folder)).relative_to(os.path.realpath(root)).parts
    return "/".join(parts) if parts and ".git" not in parts else None
