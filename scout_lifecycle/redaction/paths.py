"""Take absolute paths out of a text that will be shared, since they name people's home folders."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from scout_lifecycle.redaction.spans import Span, with_markers

# What may stand before `home` or `Users`: Windows drives as WSL, Cygwin and Git Bash show them,
# WSL as Windows shows it, and the places where some systems keep their home folders.
_MOUNT = (
    r"(?:/mnt|/cygdrive)?/[a-z]|/?[A-Za-z]:|[\\/]{2,8}wsl[\w.$]*[\\/]+[\w.-]+"
    r"|/(?:var|usr|export|mnt|nfs|data|System/Volumes/Data)"
)


def relative_paths(text: str, roots: Sequence[Path]) -> str:
    """The text with each absolute path that lies under one of the roots made relative to it."""

    def relative_through_link(path: re.Match[str]) -> str:
        """The agent may have come to the project through a symbolic link."""
        for folder in Path(path[0]).parents:
            if Path(os.path.realpath(folder)) in roots:
                return path[0].removeprefix(f"{folder}/")
        return path[0]

    forms = set()
    for root in roots:
        forms |= {str(root), root.as_posix(), quote(root.as_posix())}
    any_root = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    start = rf"(?:file://|(?<![\w./~-]))(?:{any_root})"
    text = re.sub(rf"{start}[/\\](?=[^\s`'\"),])", "", text)
    text = re.sub(rf"(?<=`){start}/?(?=`)", ".", text)
    text = re.sub(rf"{start}/?(?![\w/-]|\.\w)", "this project", text)
    return re.sub(r"(?<![\w./~:-])(?:/[\w.@+-]+){2,40}", relative_through_link, text)


def without_home_folders(text: str) -> str:
    """The name of a home folder is a person's name, so each becomes `~`."""
    return with_markers(text, home_folders(text), "~")


def as_claude_names_it(folder: str | Path) -> str:
    """Claude Code names a project's folder after its path, with a dash for every sign."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


def home_folders(text: str) -> list[Span]:
    """Where the text has this user's home folder, or what looks like anyone else's."""
    if "/" not in text and "\\" not in text and "-" not in text:
        return []
    my_home = os.path.expanduser("~").rstrip("/") or "/root"
    mine = as_claude_names_it(my_home)
    if not any(part in text for part in ("home", "Users", my_home, mine)):
        return []  # This spares most texts a slow search.
    name = r"[^\s/\\`]+(?: [A-Z]\w*)?(?=[/\\])"
    # With nothing after it, `/home/feed` is more likely a route of a web application.
    homes = (
        rf"{re.escape(my_home)}(?![\w-]|\.\w)|/home/{name}"
        rf"|(?:(?:{_MOUNT})[\\/]+(?:home|Users)|/Users)[\\/]+(?:{name}|[\w.-]*\w)"
    )
    as_path = rf"(?:file://|(?<![\w./~-]))(?:{homes})"
    anyones = r"(?:[A-Z]-|-mnt-[a-z]|-var)?-(?:home|Users)-\w+"
    with_dashes = rf"(?<![^\s/\\`'\"(])(?:{mine}|{anyones})(?=-\w)"
    return [match.span() for match in re.finditer(f"{as_path}|{with_dashes}", text)]
