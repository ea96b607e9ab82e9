"""Is there anything to archive? Every commit asks, so the archive is never listed or read whole."""

from collections.abc import Collection
from functools import partial

from scout_lifecycle.documents.check import load
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.helpers.parallel import in_background
from scout_lifecycle.project import retraction
from scout_lifecycle.reports.markers import is_copy_of


def unsettled(survey: Survey, slugs: Collection[str]) -> set[str]:
    """Those of the features with a runtime scout that is neither archived nor retracted."""
    sources = [s for s in survey.sources if s.report.get("feature_slug") in slugs]
    if not sources:
        return set()
    own_oids = in_background(partial(survey.git.oids_on_disk, [source.path for source in sources]))
    layouts = survey.project.archive_layouts()
    places = [
        [
            f"{before}{report['feature_slug']}{after}/{report['id']}.json"
            for before, after in layouts
        ]
        for report, _, _ in sources
    ]
    retractions = [retraction(source.report["id"]) for source in sources]
    oids = survey.index.oids([*retractions, *(name for names in places for name in names)])
    # Most archived copies have their source's very bytes. Only the others need reading.
    doubtful = [
        (source.report, [name for name in names if name in oids])
        for source, own, names, record in zip(sources, own_oids(), places, retractions, strict=True)
        if record not in oids and own not in map(oids.get, names)
    ]
    copies = survey.index.read(name for _, names in doubtful for name in names)
    return {
        report["feature_slug"]
        for report, names in doubtful
        if not any(is_copy_of(load(copies[name], name)[0], report) for name in names)
    }
