"""Check reports as the index or a commit holds them."""

import os
from collections.abc import Iterator

from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Checked, check_content, place_of
from scout_lifecycle.vcs.snapshot import LINK_MODE, Entry, Snapshot


def check_entries(
    project: Project, snapshot: Snapshot, entries: dict[str, Entry]
) -> Iterator[Checked]:
    for name, content in snapshot.contents(entries):
        path = os.path.normpath(f"{project.root}/{name}")
        if entries[name].mode == LINK_MODE:
            link = Problem("path_outside_root", path, "is a link", "commit the report itself")
            yield Checked(path, None, [link])
        else:
            yield check_content(content, path, place_of(project, name.rpartition("/")[0]))
