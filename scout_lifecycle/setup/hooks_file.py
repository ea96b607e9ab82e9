"""Our entries in an agent's JSON file of hooks, which may hold the team's hooks and settings."""

from pathlib import Path

from scout_lifecycle.agent_hooks.adapters.base import OUR_HOOK, Adapter
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.older import old_setup
from scout_lifecycle.problems import Problem
from scout_lifecycle.setup.config_files import ConfigFile, Keys
from scout_lifecycle.setup.plan import Plan

_ALLOWED = ("permissions", "allow")


def has_our_hooks(content: str) -> bool:
    return OUR_HOOK in content or old_setup.HOOK_SIGN in content


def install(plan: Plan, path: Path, adapter: Adapter) -> None:
    """Add our entries, in place of those of 0.2. An entry that someone has adjusted stays."""
    with plan.editing(path) as settings:
        if adapter.has_version:
            settings.add((), {"version": 1})
        _upgrade(settings, adapter)
        present = [keys[1] for keys in _our_hooks(settings)]
        for event, entry in adapter.hook_entries():
            if event in present:
                present.remove(event)
            else:
                settings.add(("hooks", event), [entry])
        for rule in adapter.permissions:
            settings.add(_ALLOWED, [rule])
    if old_setup.HOOK_SIGN in str(settings):
        what = "keeps a hook of release 0.2, since someone has edited its command"
        remedy = f"delete that hook, then run {scout_command('init', '--agent', adapter.name)}"
        plan.problems.append(Problem("setup_outdated", str(path), what, remedy, "warning"))


def uninstall(plan: Plan, path: Path, adapter: Adapter) -> None:
    if not has_our_hooks(plan.search(path)):
        return
    settings = plan.read_config(path)
    for keys in reversed(_our_hooks(settings)):
        settings.remove_hook(keys)
    for rule in adapter.permissions:
        settings.remove_item(_ALLOWED, rule)
    is_empty = settings.value.keys() <= {"version"}
    plan.write_or_remove(path, "" if is_empty else str(settings))


def _upgrade(settings: ConfigFile, adapter: Adapter) -> None:
    for keys in reversed(_our_hooks(settings)):
        event = keys[1]
        if old_setup.is_unedited_entry(event, settings.get(*keys[:3])):
            settings.remove_hook(keys)
        elif settings.get(*keys, "command") == old_setup.HOOK_COMMAND:
            settings.replace((*keys, "command"), adapter.hook_entry(event)["hooks"][0]["command"])


def _our_hooks(settings: ConfigFile) -> list[Keys]:
    """Where each of our hooks stands. An entry is either a hook, or has a list of them."""
    hooks = []
    for event in settings.members("hooks"):
        for entry in settings.members(*event):
            hooks += settings.members(*entry, "hooks") or [entry]
    return [keys for keys in hooks if has_our_hooks(str(settings.get(*keys)))]
