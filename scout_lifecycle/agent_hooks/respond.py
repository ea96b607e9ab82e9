"""What each event leads to, in every agent."""

from scout_lifecycle.agent_hooks.adapters.base import Adapter
from scout_lifecycle.agent_hooks.events import Event
from scout_lifecycle.agent_hooks.session import Session, find_session
from scout_lifecycle.reading import offer_text
from scout_lifecycle.reading.offer import forget, offer, offer_for_files


def respond(adapter: Adapter, event: Event, content: bytes) -> str | None:
    """Act on an event that came as these bytes, and return the reply's text if there is one."""
    session = find_session(adapter, event)
    if session is None:
        return None
    session.note("ran")
    if event.happening == "session ended":
        session.end()
    elif event.happening == "compacted":
        forget(session.folder, session.listener)
        session.forget_events()
    elif session.is_first_to_hear(content):
        return _respond_once(session, event)
    return None


def _respond_once(session: Session, event: Event) -> str | None:
    if event.happening == "shown":
        session.add_steps("read", event.files)
        session.add_steps("opened", event.briefs)
        return offer_for_files(session.folder, session.listener, event.files)
    if event.happening == "session started":
        session.sweep()
        return session.adapter.opening_words
    if event.happening == "prompted":
        if offer_text.OPEN in event.prompt:  # Our hook in another config has come before this one.
            return None
        return offer(session.folder, session.listener, "prompt", event.prompt)
    if event.happening in ("answered", "brief wanted"):
        from scout_lifecycle.agent_hooks import answers

        return answers.respond(session, event)
    from scout_lifecycle.agent_hooks import sub_agents

    return sub_agents.respond(session, event)
