"""Play an agent's session to the hook: a recorded one, or one that a test makes up."""

import json
import re
import sys
from itertools import count
from pathlib import Path

from scout_lifecycle.agent_hooks.failures import last_failure
from scout_lifecycle.agents.clis import CLIS

EVENTS = Path(__file__).parent / "events"
HOOK = (sys.executable, "-m", "scout_lifecycle", "hook", "agent")
_NUMBERS = count()


def send(repo, event, cwd=None, command=HOOK):
    """The hook's answer to an event. It must not have failed behind the agent's back."""
    env = {"CLAUDE_PROJECT_DIR": str(repo.path)} if "turn_id" not in event else {}
    ran = repo.run(*command, stdin=json.dumps({"cwd": str(cwd or repo.path), **event}), env=env)
    assert last_failure(repo.path) is None
    return ran.json if ran.stdout else None


def replay(cli, repo, name):
    """Give each recorded event to the hooks that `scout init` wrote, and return all they said."""
    entries = json.loads(repo.read(CLIS[cli].hooks_file))["hooks"]
    values, said = {"{ROOT}": str(repo.path), "{PROMPT}": ""}, []
    for line in (EVENTS / cli / f"{name}.jsonl").read_text().splitlines():
        for mark, value in values.items():
            line = line.replace(mark, json.dumps(value)[1:-1])
        event = json.loads(line)
        if transcript := event.pop("transcript", None):
            event["agent_transcript_path"] = str(repo.path.parent / "transcript.jsonl")
            Path(event["agent_transcript_path"]).write_text(json.dumps(transcript))
        tool = event.get("tool_name", "").replace("spawn_agent", "Agent")
        for entry in entries.get(event["hook_event_name"], ()):
            if re.fullmatch(entry.get("matcher", ".*"), tool):
                reply = send(repo, event, command=("sh", "-c", entry["hooks"][0]["command"])) or {}
                changed = reply.get("hookSpecificOutput", {}).get("updatedInput", {})
                values["{PROMPT}"] += changed.get("prompt") or changed.get("message", "")
                said += [context(reply), reply.get("reason", "")]
    return "\n".join(filter(None, [values["{PROMPT}"], *said]))


def context(reply):
    return (reply or {}).get("hookSpecificOutput", {}).get("additionalContext", "")


class Session:
    def __init__(self, repo, name="session-1"):
        self.repo = repo
        self.common = {"session_id": name, "prompt_id": "turn-1"}

    def send(self, name, cwd=None, **fields):
        return send(self.repo, {"hook_event_name": name, **self.common, **fields}, cwd)

    def call(self, agent_type, prompt, *, transcript=True):
        return SubAgent(self, agent_type, prompt, transcript)


class SubAgent:
    """A call of the Agent tool. Making one sends its PreToolUse."""

    def __init__(self, session, agent_type, prompt, transcript):
        number = next(_NUMBERS)
        self.session, self.id, self.type = session, f"a{number}", agent_type
        given = {"description": "Look into it", "prompt": prompt, "subagent_type": agent_type}
        self._call = {"tool_name": "Agent", "tool_use_id": f"toolu_{number}", "tool_input": given}
        self.verdict = (session.send("PreToolUse", **self._call) or {}).get(
            "hookSpecificOutput", {}
        )
        self._call["tool_input"] = self.verdict.get("updatedInput", given)
        self.prompt = self._call["tool_input"]["prompt"]
        self._transcript = session.repo.path.parent / f"agent-{self.id}.jsonl"
        if transcript:
            self._transcript.write_text(json.dumps({"message": {"content": self.prompt}}) + "\n")

    def launched(self):
        response = {"status": "async_launched", "agentId": self.id}
        return self.session.send("PostToolUse", **self._call, tool_response=response)

    def stops(self, answer, cwd=None):
        fields = {"agent_id": self.id, "agent_type": self.type, "last_assistant_message": answer}
        transcript = str(self._transcript)
        return self.session.send("SubagentStop", cwd, **fields, agent_transcript_path=transcript)

    def returns(self):
        """The end of a call in the foreground."""
        response = {"status": "completed", "agentId": self.id}
        return context(self.session.send("PostToolUse", **self._call, tool_response=response))

    def notifies(self):
        """The end of a call in the background."""
        prompt = f"<task-notification>\n<task-id>{self.id}</task-id>\n</task-notification>"
        return context(self.session.send("UserPromptSubmit", prompt=prompt))

    def fails(self):
        return context(self.session.send("PostToolUseFailure", **self._call, error="API error"))
