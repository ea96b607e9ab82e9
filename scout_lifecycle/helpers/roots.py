"""Find a project's root and its work tree. The agent hook uses this, so it imports only `os`."""

import os

RUNTIME = ".aioson/runtime"


def folders_up_to_top(folder: str) -> list[str]:
    """A real folder and those above it, up to the top of its work tree or of the file system."""
    folders = [folder]
    while not is_work_tree_top(folder) and os.path.dirname(folder) != folder:
        folder = os.path.dirname(folder)
        folders.append(folder)
    return folders


def nearest_root(folder: str) -> str:
    """The nearest folder with `.aioson/` in the work tree, else its top, else the folder itself."""
    for above in folders_up_to_top(folder):
        if is_project(above) or is_work_tree_top(above):
            return above
    return folder


def is_work_tree_top(folder: str) -> bool:
    dot_git = os.path.join(folder, ".git")
    # Codex's sandbox puts an empty `.git` wherever it starts, which git passes over too.
    return os.path.exists(os.path.join(dot_git, "HEAD")) or os.path.isfile(dot_git)


def is_project(folder: str) -> bool:
    """Whether a folder has `.aioson/`. `~/.aioson` is AIOSON's own, unless `~` is a work tree."""
    if not os.path.isdir(os.path.join(folder, ".aioson")):
        return False
    return is_work_tree_top(folder) or folder != os.path.realpath(os.path.expanduser("~"))


def git_dirs(top: str) -> tuple[str, str]:
    """A work tree's own git folder, and the one that all work trees of its repository share."""
    own = os.path.join(top, ".git")
    if not os.path.isdir(own):
        own = read_pointer(own)
    pointer = os.path.join(own, "commondir")
    return own, read_pointer(pointer) if os.path.exists(pointer) else own


def read_pointer(path: "str | os.PathLike[str]") -> str:
    """The path that a `.git`, `commondir` or `gitdir` file holds."""
    with open(path, "rb") as file:
        target = os.fsdecode(file.read()).removeprefix("gitdir: ").rstrip("\r\n")
    return os.path.realpath(os.path.join(os.path.dirname(path), target))


def local_dir(root: str) -> str | None:
    """The project's folder in the common git folder, which may not exist yet. None outside git."""
    top = folders_up_to_top(root)[-1]
    if not is_work_tree_top(top):
        return None
    folder = os.path.join(git_dirs(top)[1], "scout")
    if root == top:
        return folder
    # One level keeps a project's folder from lying inside that of another.
    name = relative_name(top, root).replace("%", "%25").replace("/", "%2F")
    return os.path.join(folder, "projects", name)


def relative_name(root: "str | os.PathLike[str]", path: str) -> str:
    """An absolute path as a name from the root. A path outside the root stays absolute."""
    return path.removeprefix(os.path.join(root, "")).replace(os.sep, "/")
