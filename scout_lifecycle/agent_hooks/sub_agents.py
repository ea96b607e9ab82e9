"""Offer earlier surveys to a sub-agent before it starts, and keep track of its task."""

from __future__ import annotations

from scout_lifecycle.agent_hooks.tasks import Tasks
from scout_lifecycle.helpers import roots
from scout_lifecycle.reading.offer import offer, same_listener
from scout_lifecycle.reading.offer_text import CLOSE, OPEN
from scout_lifecycle.scouting import explorers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scout_lifecycle.agent_hooks.events import Launching, Started
    from scout_lifecycle.agent_hooks.session import Session
    from scout_lifecycle.agent_hooks.tasks import Task

_FORM_OF_ANSWER = (
    f"{OPEN}Start your answer with a line `# Title` that names its subject, "
    f"and give each place as `path:line`.{CLOSE}"
)


def on_launching(session: Session, launch: Launching) -> str | None:
    """The task with our additions, if it gets any."""
    if OPEN in launch.task:  # Our hook in another config has come before this one.
        return None
    task = Tasks(session.own_folder).add(launch.kind, launch.task, launch.description)
    if session.adapter.echoes_tasks:
        return None
    additions = _additions(session, task.name, launch, in_task=True)
    return f"{launch.task}\n\n{additions}" if additions else None


def on_started(session: Session, start: Started) -> str | None:
    """Our additions, for a sub-agent whose task did not get them."""
    if start.task:
        assign(session, session.listener, start.task)
    if session.trail.exists():  # It is resumed, or another event has told of its start.
        return None
    session.trail.start()
    if session.adapter.echoes_tasks:
        return _additions(session, session.listener, start, in_task=bool(start.task))

    tasks = Tasks(session.own_folder)
    # The waiting tasks are listed first, since another hook may give this one's away meanwhile.
    candidates = [task for task in tasks.waiting() if task.may_be_for(start.kind)]
    if tasks.given_to(session.listener):
        return None
    if not candidates:
        return _additions(session, session.listener, start, in_task=False)
    if len(candidates) == 1:
        _give(session, candidates[0], session.listener)
    return None


def assign(session: Session, sub_agent: str, prompt: str) -> None:
    """Give a sub-agent the task that its prompt holds. We may learn of it after its answer."""
    tasks = Tasks(session.own_folder)
    given = tasks.given_to(sub_agent)
    if given and given.text in prompt:
        return
    task = tasks.waiting_within(prompt)
    if task and session.trail_of(sub_agent).values("answered"):
        tasks.delete(task)
    elif task:
        _give(session, task, sub_agent)


def _give(session: Session, task: Task, sub_agent: str) -> None:
    Tasks(session.own_folder).give(task, sub_agent)
    same_listener(session.folder, task.name, sub_agent)


def _additions(
    session: Session, listener: str, event: Launching | Started, *, in_task: bool
) -> str | None:
    if explorers.is_prepared(event.task):
        return None
    request = f"{event.description}\n{event.task}"
    if not _explores(session, event.kind):
        return offer(session.folder, listener, "start", request, in_task=in_task)
    titles = offer(session.folder, listener, "explorer", request, in_task=in_task)
    return f"{titles}\n{_FORM_OF_ANSWER}" if titles else _FORM_OF_ANSWER


def _explores(session: Session, kind: str) -> bool:
    """The settings are slow to load, so the usual kinds are known without them."""
    if kind in (session.adapter.explorer, explorers.OUR_KIND):
        return True
    from pathlib import Path

    from scout_lifecycle.project import inspect_project

    project, _ = inspect_project(Path(roots.nearest_root(session.folder)))
    return explorers.is_kept(kind, project.settings.capture_agent_types)
