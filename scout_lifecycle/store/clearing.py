"""Clear the runtime reports that history has whole, since every commit reads all the others."""

from scout_lifecycle.store.scouts import Archive, Store
from scout_lifecycle.vcs import checkouts

# So few cost a commit nothing, and they let a close that was reverted be made again.
_FEW = 100


def clear_archived_copies(store: Store) -> None:
    """Delete each runtime report that both the remote's default branch and the index have whole.

    A branch of this clone does not count, since a reset can drop its commits. A report from which
    text was withheld stays, since only this machine has that text.
    """
    if len(store.runtime) <= _FEW:
        return
    branch = checkouts.default_branch(store.git)
    if branch is None:
        return
    archived = {report.id for report in store.runtime if report.archived}
    if not archived:
        return
    upstream = Archive(store.project, store.index.at(branch))
    copies = [copy for copy in upstream.scouts if copy.id in archived]
    staged = store.index.entries(map(upstream.name, copies))
    in_both = [copy for copy in copies if upstream.name(copy) in staged]
    in_history = {copy.id: copy.report for copy in upstream.load(in_both)}
    differing = {mine.id for mine in store.runtime if mine.report != in_history.get(mine.id)}
    store.delete(in_history.keys() - differing)
