"""What each event leads to, in every agent."""

from __future__ import annotations

from scout_lifecycle.agent_hooks import activity, events
from scout_lifecycle.reading import offer_text
from scout_lifecycle.reading.offer import forget, offer, offer_for_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scout_lifecycle.agent_hooks.session import Session


def respond(session: Session, event: events.Event, content: bytes) -> str | None:
    """Act on an event that came as these bytes, and return the reply's text if there is one."""
    activity.note(session.state_folder, session.adapter.name, "ran")
    if isinstance(event, events.SessionStarted):
        session.sweep()
        return session.adapter.opening_words if session.is_first_to_hear(content) else None
    if isinstance(event, events.SessionEnded):
        session.end()
        return None
    if isinstance(event, events.Compacted):
        forget(session.folder, session.listener)
        session.forget_events()
        return None
    return _respond_once(session, event) if session.is_first_to_hear(content) else None


def _respond_once(session: Session, event: events.Event) -> str | None:
    if isinstance(event, events.Shown):
        return _on_shown(session, event)
    if isinstance(event, events.Prompted):
        return _on_prompted(session, event)

    from scout_lifecycle.agent_hooks import sub_agents

    if isinstance(event, events.Launching):
        return sub_agents.on_launching(session, event)
    if isinstance(event, events.Started):
        return sub_agents.on_started(session, event)
    if isinstance(event, events.Assigned):
        sub_agents.assign(session, event.sub_agent, event.task)
    elif isinstance(event, events.Answered):
        from scout_lifecycle.agent_hooks.answers import on_answered

        on_answered(session, event)
    elif isinstance(event, events.BriefWanted):
        from scout_lifecycle.agent_hooks.answers import write_brief

        return write_brief(session, event.scout_id)
    return None


def _on_shown(session: Session, event: events.Shown) -> str | None:
    session.trail.add("read", event.files)
    session.trail.add("opened", event.briefs)
    return offer_for_files(session.folder, session.listener, event.files)


def _on_prompted(session: Session, event: events.Prompted) -> str | None:
    if offer_text.OPEN in event.text:  # Our hook in another config has come before this one.
        return None
    return offer(session.folder, session.listener, "prompt", event.text)
