"""Keep a sub-agent's answer as a survey, and give a brief to one that has no shell."""

import os

from scout_lifecycle.agent_hooks import activity
from scout_lifecycle.agent_hooks.events import Answered
from scout_lifecycle.agent_hooks.session import Session, file_name, remove
from scout_lifecycle.agent_hooks.tasks import Tasks
from scout_lifecycle.helpers import files, text
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project, find_root, inspect_project, open_project
from scout_lifecycle.scouting import explorers
from scout_lifecycle.store.drafts import draft_ids
from scout_lifecycle.vcs.git import Git


def on_answered(session: Session, event: Answered) -> None:
    event = _with_its_task(session, event)
    session.trail.add("answered", [True])
    remove(_briefs_folder(session))
    project, _ = inspect_project(find_root(session.folder))
    is_wanted = explorers.is_kept(event.kind, project.settings.capture_agent_types)
    if is_wanted and _is_on(project) and not _is_a_report(project, event):
        _keep(session, event)


def write_brief(session: Session, scout_id: str) -> str:
    """The path of a new file with the scout's brief, or with the reason why there is none."""
    from scout_lifecycle.reading.brief import show_scout

    project = open_project(session.folder)
    try:
        content = show_scout(project, scout_id).text
    except Refusal as refusal:
        content = refusal.message
    else:
        session.trail.add("opened", [scout_id])
    path = os.path.join(_briefs_folder(session), f"{file_name(scout_id)}.md")
    files.write(path, text.encode(content))
    return path


def _with_its_task(session: Session, event: Answered) -> Answered:
    """Take the sub-agent's task off the disk. What its agent says of the task counts first."""
    tasks = Tasks(session.own_folder)
    task = tasks.given_to(session.listener) or tasks.waiting_within(event.task)
    if task is None:
        return event
    tasks.delete(task)
    return Answered(
        kind=event.kind,
        text=event.text,
        task=event.task or task.text,
        description=event.description or task.description,
        started=event.started,
    )


def _is_on(project: Project) -> bool:
    git = Git.around(project.root)
    return git.text("config", "--type=bool", "scout.capture", ok=(0, 1)) != "false"


def _is_a_report(project: Project, event: Answered) -> bool:
    """Whether the parent ran `scout prep`. Where we cannot see the task, the answer shows it."""
    if explorers.is_prepared(event.task):
        return True
    return any(f'"{scout_id}"' in event.text for scout_id in draft_ids(project))


def _keep(session: Session, event: Answered) -> None:
    from scout_lifecycle.scouting.capture import Answer, keep_answer

    agent = session.adapter.name
    starts = [*session.trail.values("started"), event.started]
    answer = Answer(
        event.text,
        event.task,
        event.description,
        agent,
        started=min(filter(None, starts), default=None),
        files_read=session.trail.values("read"),
        opened=session.trail.values("opened"),
        source=f"{agent}:{session.listener}",
    )
    try:
        keep_answer(open_project(session.folder), answer)
    except Refusal as refusal:
        if "reason" not in refusal.extra:  # With one, it is already logged for `scout summary`.
            raise
    else:
        activity.note(session.state_folder, agent, "kept")
    session.sweep()


def _briefs_folder(session: Session) -> str:
    return os.path.join(session.own_folder, f"briefs-{file_name(session.listener)}")
