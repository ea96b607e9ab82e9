"""Keep what coding agents find out about a codebase, and offer it to the next agent.

Each operation returns data and prints nothing. It is loaded when it is first used, since the hooks
start on every commit and on every file that an agent reads.
"""

__version__ = "0.3.0"

TYPE_CHECKING = False  # type checkers take this name as true, and the hooks are spared `typing`
if TYPE_CHECKING:
    from scout_lifecycle.agent_hooks.importing.surveys import import_surveys as import_surveys
    from scout_lifecycle.agents.run import run_scout as run_scout
    from scout_lifecycle.checks.ci import audit as audit
    from scout_lifecycle.checks.doctor import doctor as doctor
    from scout_lifecycle.checks.doctor import prune as prune
    from scout_lifecycle.checks.validate import validate as validate
    from scout_lifecycle.evidence.check import check_evidence as check_evidence
    from scout_lifecycle.features.closing import archive as archive
    from scout_lifecycle.features.closing import close as close
    from scout_lifecycle.features.removal import retire as retire
    from scout_lifecycle.features.removal import retract as retract
    from scout_lifecycle.features.sharing import share as share
    from scout_lifecycle.problems import Problem as Problem
    from scout_lifecycle.problems import Refusal as Refusal
    from scout_lifecycle.project import open_project as open_project
    from scout_lifecycle.reading.brief import show_scout as show_scout
    from scout_lifecycle.reading.search import list_scouts as list_scouts
    from scout_lifecycle.reading.search import recall as recall
    from scout_lifecycle.reading.search import related as related
    from scout_lifecycle.reading.search import search_scouts as search_scouts
    from scout_lifecycle.reading.summary import summarize as summarize
    from scout_lifecycle.scouting.attach_discard import attach as attach
    from scout_lifecycle.scouting.attach_discard import discard as discard
    from scout_lifecycle.scouting.capture import capture as capture
    from scout_lifecycle.scouting.prep import Request as Request
    from scout_lifecycle.scouting.prep import prepare as prepare
    from scout_lifecycle.scouting.submit import commit_draft as commit_draft
    from scout_lifecycle.scouting.submit import validate_draft as validate_draft
    from scout_lifecycle.setup.init import init as init
    from scout_lifecycle.setup.init import init_for_user as init_for_user
    from scout_lifecycle.setup.init import uninstall as uninstall
    from scout_lifecycle.setup.init import uninstall_for_user as uninstall_for_user
    from scout_lifecycle.spikes.saved import apply_approach as apply_approach
    from scout_lifecycle.spikes.saved import load_approach as load_approach
    from scout_lifecycle.spikes.spike import run_spike as run_spike

_MODULES = {
    "agent_hooks.importing.surveys": ["import_surveys"],
    "agents.run": ["run_scout"],
    "checks.ci": ["audit"],
    "checks.doctor": ["doctor", "prune"],
    "checks.validate": ["validate"],
    "evidence.check": ["check_evidence"],
    "reading.brief": ["show_scout"],
    "features.closing": ["archive", "close"],
    "features.removal": ["retire", "retract"],
    "features.sharing": ["share"],
    "problems": ["Problem", "Refusal"],
    "project": ["open_project"],
    "reading.search": ["list_scouts", "recall", "related", "search_scouts"],
    "reading.summary": ["summarize"],
    "scouting.capture": ["capture"],
    "scouting.prep": ["Request", "prepare"],
    "scouting.submit": ["commit_draft", "validate_draft"],
    "scouting.attach_discard": ["attach", "discard"],
    "setup.init": ["init", "init_for_user", "uninstall", "uninstall_for_user"],
    "spikes.saved": ["apply_approach", "load_approach"],
    "spikes.spike": ["run_spike"],
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> object:
    from importlib import import_module

    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
