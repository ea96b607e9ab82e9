"""Find the scout that a person names, or say why it cannot be used."""

from collections.abc import Callable, Collection, Iterable, Sequence

from scout_lifecycle.helpers.wording import did_you_mean, display_path, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project, require_good_settings, retraction
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.reports import winning_copy
from scout_lifecycle.store.scouts import Store, open_stores


def choose_store(project: Project, has: Callable[[Store], bool]) -> Store:
    """The store that has what a command names, here or in a project below; else this project's."""
    stores = open_stores(project.root)
    having = [store for store in stores if has(store)] if len(stores) > 1 else []
    if len(having) > 1 and having[0] is not stores[0]:
        folders = ", ".join(display_path(store.root) for store in having)
        raise Refusal("input_invalid", f"that name is in {folders}; run this in the one you mean")
    chosen = (having or stores)[0]
    require_good_settings(chosen.settings_problems)
    return chosen


def find_scout(stores: Sequence[Store], part: str) -> Scout:
    """The valid scout with this id, or with the one id that starts or ends so.

    Only a command that changes nothing may be so lenient. A retracted scout is found too, while
    a copy of it is left; see `Scout.retracted`.
    """
    store_of = {}
    for store in reversed(stores):  # The first store that has an id wins.
        store_of.update(dict.fromkeys([*store.retracted, *store.ids], store))
    scout_id = part if part in store_of else _whole_id(part, store_of)
    store = store_of[scout_id]
    is_retracted = scout_id in store.retracted
    scout = _left_of_retracted(store, scout_id) if is_retracted else store.get(scout_id)
    if scout.problems:
        message = f"{scout_id} is not a valid {scout.kind}; correct it, then try again"
        raise Refusal("schema_invalid", message, problems=scout.problems)
    return scout


def _whole_id(part: str, ids: Collection[str]) -> str:
    matches = sorted(i for i in ids if i.startswith(part) or i.endswith(part))
    if len(matches) > 1:
        message = f'"{part}" fits {len(matches)} ids, such as {", ".join(matches[:3])}'
        raise Refusal("id_ambiguous", f"{message}; type more of it", details=matches)
    if not matches:
        require_id(part, ids)
    return matches[0]


def require_id(given: str, ids: Collection[str]) -> None:
    if given not in ids:
        message = f'there is no such scout as "{given}"{did_you_mean(given, ids)}'
        raise Refusal("scout_not_found", f"{message}; check the id")


def _left_of_retracted(store: Store, scout_id: str) -> Scout:
    copies = [copy for copy in (*store.runtime, *store.archived_copies) if copy.id == scout_id]
    if copies:
        return winning_copy(copies)
    if scout_id in store.surveys.local:
        return store.surveys.local[scout_id]
    mark = display_path(store.project.root / retraction(scout_id))
    raise Refusal("scout_retracted", f"{scout_id} was retracted; {mark} says why")


def skipped_warnings(paths: Iterable[str]) -> list[Problem]:
    """A warning for each invalid report that a reading command leaves out."""
    warnings = []
    for path in sorted(paths):
        what = "is left out, since it is not valid"
        remedy = f"{scout_command('validate', display_path(path))} says why"
        warnings.append(Problem("scout_skipped", path, what, remedy, "warning"))
    return warnings


def still_a_draft(store: Store, scout_id: str) -> Refusal:
    draft = display_path(store.project.runtime_scout(scout_id))
    commit = scout_command("commit", "--input", draft)
    return Refusal("input_invalid", f"{scout_id} is still a draft; run {commit} first")
