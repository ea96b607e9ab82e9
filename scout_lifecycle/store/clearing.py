"""Move the runtime reports that history has whole to the shelf, since a commit reads the others."""

from collections import defaultdict

from scout_lifecycle.helpers import files
from scout_lifecycle.reports.check import report_ids
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.scouts import Store

# So few cost a commit nothing, and AIOSON goes on finding them.
_FEW = 100


def clear_archived_copies(store: Store) -> None:
    """A report from which text was withheld stays, since only this machine can show that text."""
    shelf = store.folders.shelf
    if shelf is None or len(store.runtime) <= _FEW:
        return
    archived = _whole_in_archive(store)
    # Until a commit has them, they may be taken back, which compares them with the local copy.
    committed = store.index.at("HEAD").entries(archived)
    reports = {archived[name].id: archived[name] for name in committed}
    for copy in store.runtime:
        if copy.id in reports and copy.report != reports[copy.id].report:
            del reports[copy.id]  # A different report has this id, and must not go with it.
    for report in reports.values():
        assert report.folder
        report.folder.copy_to(shelf, report.id, files.json_bytes(report.report))
    if reports:
        store.delete(reports.keys(), from_shelf=False)


def _whole_in_archive(store: Store) -> dict[str, StoredReport]:
    """The runtime reports that the work tree's archive has unchanged, by their names there."""
    by_feature: dict[str, dict[str, StoredReport]] = defaultdict(dict)
    for report in store.valid_runtime.values():
        if report.feature_slug and report.folder is not store.folders.shelf:
            by_feature[report.feature_slug][report.id] = report
    archived = {}
    for before, after in store.project.archive_layouts():
        for slug, reports in by_feature.items():
            for scout_id in reports.keys() & report_ids(store.root / f"{before}{slug}{after}"):
                name = f"{before}{slug}{after}/{scout_id}.json"
                copy, _ = parse_json(files.read(store.root / name), name)
                if copy == reports[scout_id].report:
                    archived[name] = reports[scout_id]
    return archived
