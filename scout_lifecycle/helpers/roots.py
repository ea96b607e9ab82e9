"""Find a project's root and its work tree. The agent hook uses this, so it imports only `os`."""

import os

RUNTIME = ".aioson/runtime"


def folders_up_to_top(folder: str) -> list[str]:
    """A real folder and those above it, up to the top of its work tree or of the file system."""
    folders = [folder]
    while not is_work_tree_top(folder) and (parent := os.path.dirname(folder)) != folder:
        folders.append(folder := parent)
    return folders


def nearest_root(folder: str) -> str:
    """The nearest folder with `.aioson/` in the work tree, else its top, else the folder itself."""
    above = folders_up_to_top(folder)
    return next((path for path in above if is_project(path) or is_work_tree_top(path)), folder)


def is_work_tree_top(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def is_project(folder: str) -> bool:
    """Whether a folder has `.aioson/`. `~/.aioson` is AIOSON's own, unless `~` is a work tree."""
    return os.path.isdir(os.path.join(folder, ".aioson")) and (
        is_work_tree_top(folder) or folder != os.path.realpath(os.path.expanduser("~"))
    )


def relative_name(root: "str | os.PathLike[str]", path: str) -> str:
    """An absolute path as a name from the root. A path outside the root stays absolute."""
    return path.removeprefix(os.path.join(root, "")).replace(os.sep, "/")
