"""Where `scout` is, for the hooks that may not find it on their PATH."""

import os
import sys
from contextlib import suppress

from scout_lifecycle.helpers import files, programs, text
from scout_lifecycle.vcs.git import Git

# This file, in the common git folder, tells the agents' hooks which `scout` to start.
PROGRAM_NOTE = "scout-program"
# Their shell command writes this one, when that `scout` is missing, broken or too old.
START_FAILURE = "scout-start-failure"


def note_runner_copy(git: Git) -> None:
    """Have the agents' hooks use the `scout` that runs this commit's hook.

    For many teammates that is the only copy: pre-commit installed it, and moves it on an upgrade.
    """
    note, program = git.common_dir / PROGRAM_NOTE, this_program()
    with suppress(OSError):  # A sandbox may forbid this, and then a later commit does it.
        if program and text.read(note) != f"{program}\n":
            files.write(note, text.encode(f"{program}\n"))


def this_program() -> str | None:
    """The `scout` of this installation, spelled so that sh can start it on Windows too."""
    folders = [os.path.dirname(sys.executable), os.path.dirname(sys.argv[0]), *os.get_exec_path()]
    program = programs.find_program("scout", folders)
    return program and program.replace(os.sep, "/")
