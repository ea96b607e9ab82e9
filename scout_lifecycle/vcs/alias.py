"""The git alias `scout`, through which agents and their hooks start this program.

It needs no PATH, means the same in every shell, and lies in git's config, which a sandboxed agent
cannot write.
"""

import os
import shlex
from contextlib import suppress

from scout_lifecycle.helpers import text
from scout_lifecycle.helpers.programs import this_program
from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.git import Git

KEY = "alias.scout"
# Git starts an alias at the top of the work tree, and ties it to that one. This undoes both.
_OPENING = '!cd "./$GIT_PREFIX" && unset GIT_PREFIX GIT_DIR GIT_WORK_TREE && exec '


def for_program(program: str) -> str:
    return _OPENING + shlex.quote(program)


def read(git: Git, *scope: str) -> str:
    """The alias that git would use, or the one in a scope such as `--local`. Empty if none."""
    return git.text("config", *scope, KEY, ok=(0, 1))


def is_ours(alias: str) -> bool:
    return alias.startswith(_OPENING)


def is_a_persons_own(alias: str) -> bool:
    return alias != "" and not is_ours(alias)


def is_for_something_else(alias: str) -> bool:
    """A person's own alias may start us too, as `!scout` and `!/opt/bin/scout` do."""
    return is_a_persons_own(alias) and alias != "!scout" and not alias.endswith("/scout")


def works(alias: str) -> bool:
    """Whether the alias is ours, and its program is still there."""
    if not is_ours(alias):
        return False
    try:
        (program,) = shlex.split(alias.removeprefix(_OPENING))
    except ValueError:
        return False
    return os.access(program, os.X_OK)


def point_at_this_program(git: Git) -> None:
    """Have the alias start the `scout` that runs this commit's hook.

    For many teammates that is the only copy: pre-commit installed it, and moves it on an upgrade.
    """
    program = this_program()
    if program is None:
        return
    alias = for_program(program)
    as_git_writes_it = "\tscout = " + alias.replace('"', '\\"') + "\n"
    with suppress(OSError, Refusal):  # A sandbox may forbid this, and then a later commit does it.
        if as_git_writes_it in text.read(git.common_dir / "config"):
            return
        present = read(git)
        if present != alias and not is_a_persons_own(present):
            git.run("config", "--local", KEY, alias)
