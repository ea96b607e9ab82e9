"""Play an agent's session to the hook: a recorded one, or one that a test makes up."""

import json
import re
from itertools import count
from pathlib import Path

from scout_lifecycle.agent_hooks.activity import last_failure

EVENTS = Path(__file__).parent / "events"
SCOUT_ID = r"scout-\d{4}-\d\d-\d\d-[0-9a-f]{6}"
_NUMBERS = count()


def send(repo, message, **options):
    """The hook's reply to a message. It must not have failed behind the agent's back."""
    ran = repo.scout("hook", "agent", stdin=json.dumps(message), **options)
    assert last_failure(repo.path) is None
    return ran.json if ran.stdout else None


def told_by(reply):
    """The context or the new task in a reply of Claude Code's form."""
    output = (reply or {}).get("hookSpecificOutput", {})
    changed = output.get("updatedInput", {})
    return output.get("additionalContext") or changed.get("prompt") or changed.get("message", "")


def replay(way, repo, name):
    """Give the hook each event that a real agent sent it, and return all that it said."""
    told = ""
    for line in (EVENTS / way / f"{name}.jsonl").read_text().splitlines():
        line = line.replace("{ROOT}", json.dumps(str(repo.path))[1:-1])
        if offered := re.search(SCOUT_ID, told):
            line = line.replace("{SCOUT}", offered[0])
        if said := told_by(send(repo, json.loads(line))):
            told += f"{said}\n"
    return told


class Session:
    """A session of Claude Code. Each method returns what the agent is told."""

    def __init__(self, repo):
        self.repo = repo
        self.id = f"session-{next(_NUMBERS)}"
        self.folder = repo.path

    def send(self, name, **fields):
        origin = {"session_id": self.id, "cwd": str(self.folder), "prompt_id": next(_NUMBERS)}
        message = {"hook_event_name": name, **origin, **fields}
        return send(self.repo, message, env={"CLAUDE_PROJECT_DIR": str(self.repo.path)})

    def prompts(self, text):
        return told_by(self.send("UserPromptSubmit", prompt=text))

    def reads(self, name, **fields):
        given = {"file_path": str(self.repo.path / name)}
        return told_by(self.send("PostToolUse", tool_name="Read", tool_input=given, **fields))

    def runs(self, command, **fields):
        given = {"command": command}
        return told_by(self.send("PostToolUse", tool_name="Bash", tool_input=given, **fields))

    def launch(self, task, kind="Explore"):
        """A sub-agent that has started in the background."""
        sub_agent = SubAgent(self, task, kind)
        sub_agent.is_reported()
        sub_agent.starts()
        return sub_agent


class SubAgent:
    """A call of the Agent tool. Making one sends its PreToolUse."""

    def __init__(self, session, task, kind="Explore"):
        self.session = session
        self.id = f"a{next(_NUMBERS)}"
        self.fields = {"agent_id": self.id, "agent_type": kind}
        self.transcript = session.repo.path.parent / f"agent-{self.id}.jsonl"
        self._input = {"description": "Look into payments", "prompt": task, "subagent_type": kind}
        self.reply = session.send("PreToolUse", tool_name="Agent", tool_input=self._input)
        self.task = self._input["prompt"] = told_by(self.reply) or task

    def is_reported(self):
        """The call's result: at once in the background, and after the answer in the foreground."""
        call = {"tool_name": "Agent", "tool_input": self._input}
        self.session.send("PostToolUse", **call, tool_response={"agentId": self.id})

    def starts(self):
        return told_by(self.session.send("SubagentStart", **self.fields))

    def reads(self, name):
        return self.session.reads(name, **self.fields)

    def runs(self, command):
        return self.session.runs(command, **self.fields)

    def writes_transcript(self, *blocks):
        messages = [("user", self.task), *(("assistant", [block]) for block in blocks)]
        lines = [json.dumps({"type": role, "message": {"content": c}}) for role, c in messages]
        self.transcript.write_text("\n".join(lines))

    def answers(self, text):
        fields = {"last_assistant_message": text, "agent_transcript_path": str(self.transcript)}
        assert self.session.send("SubagentStop", **self.fields, **fields) is None
