"""Our entries in an agent's JSON file of hooks, which may hold the team's hooks and settings."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from scout_lifecycle.agent_hooks.adapters.base import OUR_HOOK, Adapter
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.setup import earlier
from scout_lifecycle.setup.plan import Plan

if TYPE_CHECKING:
    from scout_lifecycle.setup.config_files import ConfigFile

_ALLOWED = ("permissions", "allow")

Keys = tuple[str | int, ...]


def has_our_hooks(content: str) -> bool:
    return OUR_HOOK in content or earlier.HOOK_SIGN in content


def install(plan: Plan, path: Path, adapter: Adapter) -> None:
    """Add our entries, in place of those of 0.2. An entry that someone has adjusted stays."""
    settings = plan.read_config(path)
    if adapter.has_version and "version" not in settings.value:
        settings.add((), {"version": 1})
    outdated = _unedited_earlier_entries(settings)
    kept = [keys for keys in _our_hooks(settings) if keys[:3] not in outdated]
    present = Counter(keys[1] for keys in kept)
    for event, entry in adapter.hook_entries():
        if present[event] > 0:
            present[event] -= 1
        else:
            settings.add(("hooks", event), [entry])
    for keys in kept:
        if settings.get(*keys, "command") == earlier.HOOK_COMMAND:
            entry = adapter.hook_entry(str(keys[1]))
            settings.replace((*keys, "command"), entry["hooks"][0]["command"])
    for keys in reversed(outdated):
        settings.remove(keys)
    for rule in adapter.permissions:
        if rule not in settings.items(*_ALLOWED):
            settings.add(_ALLOWED, [rule])
    plan.write(path, str(settings))
    if earlier.HOOK_SIGN in str(settings):
        what = "keeps a hook of release 0.2, since someone has edited its command"
        remedy = f"delete that hook, then run {scout_command('init', '--agent', adapter.name)}"
        plan.problems.append(Problem("setup_outdated", str(path), what, remedy, "warning"))


def uninstall(plan: Plan, path: Path, adapter: Adapter) -> None:
    if not has_our_hooks(plan.search(path)):
        return
    settings = plan.read_config(path)
    for keys in reversed(list(_our_hooks(settings))):
        entry = keys[:3]
        has_neighbours = len(settings.items(*entry, "hooks")) > 1
        settings.remove(keys if has_neighbours else entry)
    for rule in adapter.permissions:
        settings.remove_item(_ALLOWED, rule)
    is_empty = settings.value.keys() <= {"version"}
    plan.write_or_remove(path, "" if is_empty else str(settings))


def _entries(settings: "ConfigFile") -> Iterator[Keys]:
    events = settings.get("hooks")
    if isinstance(events, dict):
        for event in events:
            for index in settings.indexes("hooks", event):
                yield "hooks", event, index


def _our_hooks(settings: "ConfigFile") -> Iterator[Keys]:
    """Where each of our hooks stands. An entry is either a hook, or has a list of them."""
    for entry in _entries(settings):
        nested = [(*entry, "hooks", index) for index in settings.indexes(*entry, "hooks")]
        for keys in nested or [entry]:
            if has_our_hooks(str(settings.get(*keys))):
                yield keys


def _unedited_earlier_entries(settings: "ConfigFile") -> list[Keys]:
    found = []
    for keys in _entries(settings):
        entry = settings.get(*keys)
        if isinstance(entry, dict) and earlier.is_unedited_entry(str(keys[1]), entry):
            found.append(keys)
    return found
