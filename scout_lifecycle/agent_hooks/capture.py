"""Keep what sub-agents find, from the events of Claude Code and Codex.

A sub-agent such as Explore is left alone, and its answer is captured when it stops. A call of the
`scout` sub-agent goes through every step: it is prepared before the call, and its answer is
validated, sent back if it is bad, and committed.

Each event runs in a process of its own, so a small file for each session carries the state.
"""

import json
import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from scout_lifecycle.evidence.findings import warning_lines
from scout_lifecycle.features.due import branch_feature
from scout_lifecycle.helpers import clock, files, locks, roots
from scout_lifecycle.helpers.escape import printable
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project, open_project
from scout_lifecycle.redaction.paths import relative_paths, without_home_folders
from scout_lifecycle.scouting import capture, prep, submit
from scout_lifecycle.store.drafts import draft_ids
from scout_lifecycle.vcs.git import Git

Json = dict[str, Any]

_SCOUT_AGENT = "scout"

_LONGEST_SCOUT_SECONDS = 3600
_SESSION_KEPT_DAYS = 30
_MOST_LINES_TOLD = 10
_JSON_STRING = re.compile(r'(?P<is_quote>"evidence"\s*:\s*)?"(?:[^"\\\n]|\\.)*"')
_STRANGE_EVENT = "the event is unlike those of Claude Code and Codex; try a newer scout"
_TEXT = (str, None)
_EVENT = {"session_id": str, "cwd": str, "agent_id": _TEXT, "tool_input": (dict, None)}
_TRANSCRIPT_LINE = {"message": {"content": (str, [dict])}}
_SESSION = {
    # The calls of the scout sub-agent, by their tool_use_id. A call is "open" while it holds a
    # slot, and then "stored" or "dropped". `news` is what its parent has yet to be told.
    "calls": {
        str: {"scout": str, "root": str, "state": str, "since": float}
        | {"turn": _TEXT, "agent": _TEXT, "news": _TEXT}
    },
    "tasks": {str: str},  # what each running sub-agent was asked, by its id
    "answers": {str: str},  # answers that came before we learnt their tasks, by the same ids
    "captured": {str: str},  # the scout that was made of each answer, by the same ids
}


def handle(event: Json) -> Json | None:
    """Act on one event, and return the hook's answer if there is one."""
    if not files.has_shape(event, _EVENT):
        raise Refusal("input_invalid", _STRANGE_EVENT)
    root = _project_root(event["cwd"]) or _project_root(os.environ.get("CLAUDE_PROJECT_DIR"))
    git = root and Git.find(root)
    handler = _HANDLERS.get(event["hook_event_name"])
    if not (root and git and handler):
        return None
    with _session_state(git, event["session_id"]) as state:
        return handler(_Session(event, root, git, state))


def _project_root(folder: str | None) -> Path | None:
    root = folder and roots.nearest_root(os.path.realpath(folder))
    return Path(root) if root and roots.is_project(root) else None


@contextmanager
def _session_state(git: Git, session_id: str) -> Iterator[Json]:
    """The state is kept in the common git folder, since a sub-agent may have its own work tree."""
    folder = git.common_dir / "scout-sessions"
    path = folder / f"{sha256(session_id.encode(errors='replace')).hexdigest()[:32]}.json"
    with locks.exclusive(folder / ".lock"):
        state = files.read_record(path, _SESSION) or {key: {} for key in _SESSION}
        before = json.dumps(state)
        try:
            yield state
        finally:
            if json.dumps(state) != before:
                files.write(path, files.json_bytes(state))
                for other in folder.glob("*.json"):
                    if other.stat().st_mtime < time.time() - _SESSION_KEPT_DAYS * clock.DAY:
                        other.unlink()


class _Session:
    """One event, with what the session's earlier events left behind."""

    def __init__(self, event: Json, root: Path, git: Git, state: Json) -> None:
        self._event = event
        self._root = root
        self._git = git
        self._calls: dict[str, Json] = state["calls"]
        self._tasks: dict[str, str] = state["tasks"]
        self._answers: dict[str, str] = state["answers"]
        self._captured: dict[str, str] = state["captured"]
        self._is_codex = "turn_id" in event or event.get("tool_name") == "spawn_agent"
        self._turn = event.get("turn_id") or event.get("prompt_id")
        cli = "codex" if self._is_codex else "claude"
        self._sender = capture.Sender(cli, event["session_id"][:500])
        self._agent, self._agent_type = _text(event, "agent_id"), _text(event, "agent_type")
        self._call_id = _text(event, "tool_use_id")
        self._input: Json = event.get("tool_input") or {}
        self._task_key = "message" if "message" in self._input else "prompt"
        self._task = _text(self._input, self._task_key)
        self._called_type = _text(self._input, "subagent_type") or _text(self._input, "agent_type")

    # The events

    def before_call(self) -> Json | None:
        """Prepare a call of the scout sub-agent, unless the parent has run `scout prep` itself."""
        if self._called_type != _SCOUT_AGENT or not self._task or prep.OPENING in self._task:
            return None
        if self._call_id in self._calls:  # The hook is registered twice.
            return None
        self._drop_forgotten_calls()
        project = open_project(self._root)
        try:
            prepared = prep.prepare(project, self._request(project), "hook")
        except Refusal as refusal:
            if refusal.code != "cap_exceeded":
                raise
            why = f"No scout was sent, since {refusal.message}."
            return self._reply(permissionDecision="deny", permissionDecisionReason=why)
        call = {"scout": prepared.id, "root": str(self._root), "state": "open", "turn": self._turn}
        self._calls[self._call_id or prepared.id] = {**call, "since": time.time()}
        # Codex takes a changed input only with this decision. In Claude Code it would bypass the
        # user's own permission rules.
        decision = {"permissionDecision": "allow"} if self._is_codex else {}
        updated = {**self._input, self._task_key: prepared.prompt}
        return self._reply(updatedInput=updated, **decision)

    def after_call(self) -> Json | None:
        """A sub-agent was started in the background, or the parent has waited for its end."""
        response = self._event.get("tool_response")
        response = files.parse_record(response, dict) if isinstance(response, str) else response
        response = response if isinstance(response, dict) else {}
        tool = _text(self._event, "tool_name")
        if tool.endswith("wait_agent"):
            statuses = response.get("status")
            return self._on_ended(statuses if isinstance(statuses, dict) else ())
        if tool.endswith("close_agent"):
            return self._on_ended([_text(self._input, "target")])
        agent = _text(response, "agentId") or _text(response, "agent_id")
        if call := self._calls.get(self._call_id):
            call["agent"] = agent or call.get("agent")
        self._note_task(agent, self._called_type, self._task)
        try:
            # Where no transcript is kept, this may be the first event to tell an answer's task.
            if agent in self._answers:
                answer = self._answers.pop(agent)
                self._take_answer(agent, self._called_type, self._task, answer, call)
        finally:
            reply = self._on_ended([agent] if response.get("status") == "completed" else [])
        return reply

    def after_failed_call(self) -> Json | None:
        return self._on_ended([self._call_id])

    def on_prompt(self) -> Json | None:
        """Codex gives a sub-agent its task as a prompt. Claude Code reports its end in one."""
        prompt = _text(self._event, "prompt")
        if prompt.startswith("<task-notification>"):
            outside_results = re.sub(r"(?s)<result>.*?</result>", "", prompt)
            return self._on_ended(re.findall(r"<(?:task|tool-use)-id>([^<]+)<", outside_results))
        self._note_task(self._agent, self._agent_type, prompt)
        return None

    def on_sub_agent_stop(self) -> Json | None:
        agent, agent_type = self._agent, self._agent_type
        answer = _text(self._event, "last_assistant_message")
        task = self._tasks.get(agent) or _task_in(_text(self._event, "agent_transcript_path"))
        call = self._call_of(agent, task) if agent_type == _SCOUT_AGENT else None
        if not (task or call) and self._is_wanted(agent_type):
            self._answers[agent] = answer
            return None
        return self._take_answer(agent, agent_type, task, answer, call)

    def on_session_end(self) -> None:
        for call in self._calls.values():
            self._drop(call)
        self._tasks.clear()
        self._answers.clear()

    # Capturing an answer

    def _is_captured(self, agent_type: str) -> bool:
        """A scout that could not be prepared is captured too, so that its work is not lost."""
        wanted = (_SCOUT_AGENT, *open_project(self._root).settings.capture_agent_types)
        switch = ("config", "--type=bool", "scout.capture")
        return agent_type in wanted and self._git.text(*switch, ok=(0, 1)) != "false"

    def _is_wanted(self, agent_type: str) -> bool:
        return agent_type == _SCOUT_AGENT or self._is_captured(agent_type)

    def _note_task(self, agent: str, agent_type: str, task: str) -> None:
        if agent and task and self._is_wanted(agent_type):
            self._tasks.setdefault(agent, task)

    def _take_answer(
        self, agent: str, agent_type: str, task: str, answer: str, call: Json | None
    ) -> Json | None:
        if call:
            call["agent"] = agent
            if call["state"] != "dropped":
                return self._submit(call, answer) if call["state"] == "open" else None
        elif prep.OPENING in task:  # The parent prepared this scout, and will commit it.
            return None
        has_both = capture.without_our_additions(task) and capture.without_our_additions(answer)
        if has_both and self._is_captured(agent_type):
            self._capture(agent, task, answer)
        return None

    def _capture(self, agent: str, task: str, answer: str) -> None:
        project = open_project(self._root)
        # In a sub-agent's throwaway work tree, the feature comes from the parent's branch.
        is_throwaway = self._git.top.name == f"agent-{agent}"
        parent_root = _project_root(os.environ.get("CLAUDE_PROJECT_DIR")) if is_throwaway else None
        feature = branch_feature(open_project(parent_root) if parent_root else project)
        made = capture.make_scout(project, answer, task, feature, self._sender)
        if agent in self._captured:
            capture.add_follow_up(project, self._captured[agent], made)
        elif made.report["findings"]:
            self._captured[agent] = capture.store_captured(project, made).id

    # The scout sub-agent

    def _request(self, project: Project) -> prep.Request:
        task = capture.without_our_additions(self._task)
        question, purpose = (
            " ".join(self._without_local_paths(text, project.root).split())
            for text in (task, _text(self._input, "description"))
        )
        return prep.Request(
            question=capture.fit_to_field(question, 10, 500, question),
            parent_agent=self._sender.agent,
            parent_session_id=self._sender.session_id,
            parent_session_excerpt=capture.fit_to_field(purpose, 50, 1000, question),
            feature_slug=branch_feature(project),
            task=self._task,
        )

    def _without_local_paths(self, text: str, root: Path) -> str:
        return without_home_folders(relative_paths(text, [self._root, root]))

    def _call_of(self, agent: str, task: str) -> Json | None:
        """The call that started a scout. Its prompt has its id, and may name earlier scouts too."""
        newest_first = [*reversed(self._calls.values())]
        linked = [call for call in newest_first if call.get("agent") == agent]
        named = [call for call in newest_first if call["scout"] in task]
        unlinked = [c for c in newest_first if c["state"] == "open" and not c.get("agent")]
        only_one_left = unlinked if len(unlinked) == 1 and not task else []
        return next(iter(linked or named or only_one_left), None)

    def _submit(self, call: Json, answer: str) -> Json | None:
        project, scout_id = open_project(call["root"]), call["scout"]
        if scout_id not in draft_ids(project):  # Someone has committed or discarded it by hand.
            call["state"] = "stored"
            return None

        def without_paths(string: re.Match[str]) -> str:
            """A quote must stay as the file has it, whatever paths are in it."""
            text = None if string["is_quote"] else files.parse_record(string[0], str)
            cleaned = text and self._without_local_paths(text, project.root)
            return string[0] if cleaned == text else json.dumps(cleaned, ensure_ascii=False)

        answer = _JSON_STRING.sub(without_paths, answer)
        try:
            evidence = submit.submit_answer(project, scout_id, answer, fill_short=True).evidence
        except Refusal as refusal:
            if refusal.code == "schema_invalid":
                faults = _bullets([p.message for p in refusal.problems if p.level == "error"])
                again = "Reply again with the whole corrected JSON object, and nothing else."
                return {"decision": "block", "reason": f"The report is not valid:{faults}\n{again}"}
            if refusal.code != "retry_exhausted":
                raise
            news = f"Scout {scout_id} gave no valid report: {refusal.message}."
        else:
            news = f"Scout {scout_id} is stored, with {count(len(evidence), 'finding')}."
            news += _bullets(warning_lines(evidence))
        call.update(state="stored", news=news)
        return None

    def _on_ended(self, ids: Collection[str]) -> Json | None:
        """Sub-agents or calls with these ids are over. Free their slots, and tell the parent."""
        news = []
        for call_id, call in self._calls.items():
            if call_id in ids or call.get("agent") in ids:
                self._drop(call)
                news.append(call.pop("news", None))
        told = "\n".join(filter(None, news))
        return self._reply(additionalContext=told) if told else None

    def _drop_forgotten_calls(self) -> None:
        """No event tells of a call that was denied, or of the scouts of an agent that was killed.

        A call that has no sub-agent in the background cannot outlast the turn that made it.
        """
        for call in self._calls.values():
            is_of_a_past_turn = not call.get("agent") and call.get("turn") != self._turn
            if is_of_a_past_turn or time.time() - call["since"] > _LONGEST_SCOUT_SECONDS:
                self._drop(call)

    def _drop(self, call: Json) -> None:
        if call["state"] == "open":
            if os.path.isdir(call["root"]):  # Its work tree may have been removed, slots and all.
                submit.abandon(open_project(call["root"]), call["scout"])
            call.update(state="dropped", news=f"Scout {call['scout']} ended with nothing stored.")

    def _reply(self, **output: Any) -> Json:
        return {"hookSpecificOutput": {"hookEventName": self._event["hook_event_name"], **output}}


_HANDLERS = {
    "PreToolUse": _Session.before_call,
    "PostToolUse": _Session.after_call,
    "PostToolUseFailure": _Session.after_failed_call,
    "UserPromptSubmit": _Session.on_prompt,
    "SubagentStop": _Session.on_sub_agent_stop,
    "SessionEnd": _Session.on_session_end,
}


def _text(value: Json, key: str) -> str:
    return text if isinstance(text := value.get(key), str) else ""


def _task_in(transcript: str) -> str:
    """The first line of a Claude Code sub-agent's transcript has its task."""
    if not os.path.isfile(transcript):
        return ""
    with open(transcript, "rb") as file:
        entry = files.parse_record(file.readline(files.MAX_BYTES), _TRANSCRIPT_LINE)
    content = entry["message"]["content"] if entry else ""
    return content if isinstance(content, str) else "\n".join(_text(b, "text") for b in content)


def _bullets(lines: list[str]) -> str:
    """A bulleted list. A model may have written the lines, so each is escaped and cut short."""
    shown = [printable(line)[:400] for line in lines[:_MOST_LINES_TOLD]]
    more = [f"and {len(lines) - len(shown)} more"] if len(lines) > len(shown) else []
    return "".join(f"\n- {line}" for line in (*shown, *more))
