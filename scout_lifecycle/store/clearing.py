"""Move the runtime reports that history has whole to the shelf, since a commit reads the others."""

from collections.abc import Iterator
from itertools import product

from scout_lifecycle.helpers import files
from scout_lifecycle.reports.check import report_ids
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.scouts import Store

# So few cost a commit nothing, and AIOSON goes on finding them.
_FEW = 100


def clear_archived_copies(store: Store) -> None:
    """A report from which text was withheld stays, since only this machine can show that text."""
    folders = store.folders
    if folders.shelf is None or len(store.runtime) <= _FEW:
        return
    reports = _in_history(store)
    if len(reports) <= _FEW:
        return
    for report in reports.values():
        assert report.folder
        report.folder.copy_to(folders.shelf, report.id, files.read(report.path))
    for folder in folders.of_work_trees:
        folders.delete(folder, set(reports))
    store.read_again()


def _in_history(store: Store) -> dict[str, StoredReport]:
    """By id, the runtime reports that may go. Git is asked only if there can be enough of them."""
    archived = dict(_whole_in_archive(store))
    if len(archived) <= _FEW:
        return {}
    # Until a commit has them, they may be taken back, which compares them with the local copy.
    reports = {}
    for name, content in store.index.at("HEAD").read(archived).items():
        # The work tree may have a whole copy where the commit has text withheld.
        if parse_json(content, name)[0] == archived[name].report:
            reports[archived[name].id] = archived[name]
    for copy in store.runtime:
        if copy.id in reports and copy.report != reports[copy.id].report:
            del reports[copy.id]  # A different report has this id, and must not go with it.
    return reports


def _whole_in_archive(store: Store) -> Iterator[tuple[str, StoredReport]]:
    """The runtime reports that the work tree's archive has unchanged, with their names there."""
    reports = store.valid_runtime
    slugs = {report.feature_slug for report in reports.values()} - {None}
    for slug, (before, after) in product(slugs, store.project.archive_layouts()):
        for scout_id in reports.keys() & report_ids(store.root / f"{before}{slug}{after}"):
            name = f"{before}{slug}{after}/{scout_id}.json"
            copy, _ = parse_json(files.read(store.root / name), name)
            if copy == reports[scout_id].report:
                yield name, reports[scout_id]
