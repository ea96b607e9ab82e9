"""Add a line to a hook script, and keep whatever the hook did before."""

import os
import re
import sys
from pathlib import Path

from scout_lifecycle.helpers import files, text
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Refusal
from scout_lifecycle.setup.steps import Steps, find_program
from scout_lifecycle.vcs.git import Git

MARK = "# scout-lifecycle"
_SHEBANG = "#!/bin/sh\n"
_KEPT = ".before-scout"


def copy_thin_script(steps: Steps, stage: str, folder: Path) -> Path:
    package = Path(__file__).parent.parent
    # The wheel has them inside the package, and a checkout has them beside it.
    shipped = package / "hooks" if (package / "hooks").is_dir() else package.parent / "hooks"
    steps.write(thin_script(stage, folder), text.read(shipped / stage), script=True)
    return thin_script(stage, folder)


def thin_script(stage: str, folder: Path) -> Path:
    return folder / f"scout-{stage}"


def note_program(steps: Steps) -> None:
    """Tell the thin scripts where `scout` is. The git config is this clone's alone."""
    program = find_program("scout", Path(sys.executable).parent)
    if program and program != steps.git.local_setting("scout.program"):
        steps.run("git", "config", "--local", "scout.program", program)


def forget_program(steps: Steps) -> None:
    if steps.git.local_setting("scout.program"):
        steps.run("git", "config", "--local", "--unset", "scout.program")


def serves_other_repositories(git: Git, hooks: Path) -> bool:
    """As with a global `core.hooksPath`. Our lines there must run only where `init` has."""
    return not (files.is_inside(hooks, git.top) or files.is_inside(hooks, git.common_dir))


def add_line(steps: Steps, hook: Path, line: str, *, run_by_sh: bool = False) -> None:
    """Make a hook run a shell line first. At its end, an `exit` or `exec` could skip ours."""
    if serves_other_repositories(steps.git, hook.parent):
        line = f'[ -z "$(git config --local scout.program)" ] || {line}'
        note_program(steps)
    ours = f"{line} || exit $?  {MARK}"
    old = text.read(hook)
    if ours in old:
        return
    shebang = re.match(r"#!.*\b(ba|da|z|k)?sh\b.*\n", old)
    is_shell = run_by_sh or (shebang and os.access(hook, os.X_OK))
    if not os.path.lexists(hook):
        steps.write(hook, f"{_SHEBANG}{ours}\n", script=True)
    elif is_shell and not hook.is_symlink():
        at = shebang.end() if shebang else 0
        steps.write(hook, old[:at] + ours + text.line_end(old) + old[at:])
    else:  # another language, a link, or a hook that is switched off
        if os.path.lexists(_kept(hook)):
            message = f"{display_path(_kept(hook))} is in the way of keeping {hook.name}; move it"
            raise Refusal("install_failed", message)
        steps.move(hook, _kept(hook))
        chain = run_if_present(f"$0{_KEPT}")
        steps.write(hook, f"{_SHEBANG}{ours}\n{chain}  {MARK}\n", script=True)


def remove_lines(steps: Steps, hook: Path) -> None:
    old = text.read(hook)
    if MARK not in old:
        return
    rest = "".join(line for line in text.split_lines(old) if not line.rstrip().endswith(MARK))
    if rest != _SHEBANG:
        steps.write(hook, rest)
    elif os.path.lexists(_kept(hook)):
        steps.move(_kept(hook), hook)
    else:
        steps.delete(hook)


def run_if_present(hook: str) -> str:
    return f'[ ! -x "{hook}" ] || "{hook}" "$@"'


def _kept(hook: Path) -> Path:
    return hook.with_name(hook.name + _KEPT)
