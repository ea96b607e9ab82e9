"""Tell a person what is happening while an agent works. Standard output is for the result."""

import sys
from contextlib import suppress

from scout_lifecycle.output.console import print_lines


def say(line: str) -> None:
    with suppress(OSError):  # nobody is listening, which is no reason to drop the work
        print_lines([line], sys.stderr)
