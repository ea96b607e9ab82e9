"""Offer earlier surveys to a sub-agent before it starts, and keep track of its task."""

from scout_lifecycle.agent_hooks import tasks
from scout_lifecycle.agent_hooks.events import Event
from scout_lifecycle.agent_hooks.session import Session, remove
from scout_lifecycle.reading.offer import offer
from scout_lifecycle.reading.offer_text import CLOSE, OPEN
from scout_lifecycle.scouting import explorers

_FORM_OF_ANSWER = (
    f"{OPEN}Start your answer with a line `# Title` that names its subject, "
    f"and give each place as `path:line`.{CLOSE}"
)


def respond(session: Session, event: Event) -> str | None:
    if event.happening == "launching":
        return _on_launching(session, event)
    if event.prompt:
        _assign(session, event)
    return _on_started(session, event) if event.happening == "started" else None


def _on_launching(session: Session, launch: Event) -> str | None:
    """The task with our additions, if it gets any."""
    if OPEN in launch.prompt:  # Our hook in another config has come before this one.
        return None
    listener = tasks.add(session, launch)
    if session.adapter.echoes_tasks:
        return None
    additions = _additions(session, listener, launch)
    return f"{launch.prompt}\n\n{additions}" if additions else None


def _on_started(session: Session, start: Event) -> str | None:
    """Our additions, for a sub-agent whose task did not get them."""
    if session.steps("started"):  # It is resumed, or another event has told of its start.
        return None
    session.start_trail()
    if not session.adapter.echoes_tasks and _was_launched(session, start.kind):
        return None
    return _additions(session, session.listener, start)


def _was_launched(session: Session, kind: str) -> bool:
    """Whether we saw the sub-agent's launch. It is given the task if only one can be its own."""
    # The waiting tasks are listed first, since another hook may give this one's away meanwhile.
    kinds = ("", kind.lower())
    candidates = [task for task in tasks.waiting(session) if task.kind.lower() in kinds]
    if tasks.given(session):
        return True
    if len(candidates) == 1:
        tasks.give(session, candidates[0])
    return bool(candidates)


def _assign(session: Session, event: Event) -> None:
    """Give the sub-agent the task that its prompt holds. We may learn of it after its answer."""
    given = tasks.given(session)
    if given and given.text in event.prompt:
        return
    task = tasks.waiting_within(session, event.prompt)
    is_resumed = event.happening == "started"
    if task and session.steps("answered") and not is_resumed:
        remove(task.path)
    elif task:
        tasks.give(session, task)


def _additions(session: Session, listener: str, event: Event) -> str | None:
    if explorers.is_prepared(event.prompt):
        return None
    request = f"{event.description}\n{event.prompt}"
    in_task = bool(event.prompt)
    if not _explores(session, event.kind):
        return offer(session.folder, listener, "start", request, in_task=in_task)
    titles = offer(session.folder, listener, "explorer", request, in_task=in_task)
    return f"{titles}\n{_FORM_OF_ANSWER}" if titles else _FORM_OF_ANSWER


def _explores(session: Session, kind: str) -> bool:
    """The settings are slow to load, so the usual kinds are known without them."""
    if kind in (session.adapter.explorer, explorers.OUR_KIND):
        return True
    from scout_lifecycle.project import find_root, inspect_project

    project, _ = inspect_project(find_root(session.folder))
    return explorers.is_kept(kind, project.settings.capture_agent_types)
