"""Keep a sub-agent's answer as a survey, and give a brief to one that has no shell."""

import os

from scout_lifecycle.agent_hooks import tasks
from scout_lifecycle.agent_hooks.events import Event
from scout_lifecycle.agent_hooks.session import Session, file_name, remove
from scout_lifecycle.helpers import files, text
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import find_root, inspect_project, open_project
from scout_lifecycle.scouting import explorers
from scout_lifecycle.store.drafts import draft_ids
from scout_lifecycle.vcs.git import Git


def respond(session: Session, event: Event) -> str | None:
    briefs_folder = os.path.join(session.own_folder, f"briefs-{file_name(session.listener)}")
    if event.happening == "brief wanted":
        return _write_brief(session, event.briefs[0], briefs_folder)
    remove(briefs_folder)
    # The task comes off the disk, whether or not the answer is kept.
    if task := tasks.given(session) or tasks.waiting_within(session, event.prompt):
        remove(task.path)
        event.prompt = event.prompt or task.text
        event.description = event.description or task.description
    session.add_steps("answered", [True])
    if _is_wanted(session, event):
        _keep(session, event)
    return None


def _write_brief(session: Session, scout_id: str, folder: str) -> str:
    """The path of a new file with the scout's brief, or with the reason why there is none."""
    from scout_lifecycle.reading.brief import show_scout

    project = open_project(session.folder)
    try:
        content = show_scout(project, scout_id).text
        session.add_steps("opened", [scout_id])
    except Refusal as refusal:
        content = refusal.message
    path = os.path.join(folder, f"{file_name(scout_id)}.md")
    files.write(path, text.encode(content))
    return path


def _is_wanted(session: Session, event: Event) -> bool:
    project, _ = inspect_project(find_root(session.folder))
    if not explorers.is_kept(event.kind, project.settings.capture_agent_types):
        return False
    # A parent that ran `scout prep` gets a report. Where we cannot see the task, the answer tells.
    names_a_draft = any(f'"{scout_id}"' in event.answer for scout_id in draft_ids(project))
    if names_a_draft or explorers.is_prepared(event.prompt):
        return False
    git = Git.around(project.root)
    return git.text("config", "--type=bool", "scout.capture", ok=(0, 1)) != "false"


def _keep(session: Session, event: Event) -> None:
    from scout_lifecycle.scouting.capture import Answer, keep_answer

    agent = session.adapter.name
    starts = [*session.steps("started"), event.started]
    answer = Answer(
        event.answer,
        event.prompt,
        event.description,
        agent,
        started=min(filter(None, starts), default=None),
        files_read=session.steps("read"),
        folder=session.folder,
        opened=session.steps("opened"),
        source=f"{agent}:{session.listener}",
    )
    if event.folder and not os.path.isdir(event.folder):
        # Its work tree is gone, so ours stands in, and no file is known to be as it was read.
        gone, here = os.path.realpath(event.folder), session.folder
        answer = answer._replace(
            text=answer.text.replace(event.folder, here),
            files_read=[path.replace(gone, here) for path in answer.files_read],
            is_unsure=lambda _: True,
        )
    try:
        keep_answer(open_project(session.folder), answer)
        session.note("kept")
    except Refusal as refusal:
        if "reason" not in refusal.extra:  # With one, it is already logged for `scout summary`.
            raise
    session.sweep()
