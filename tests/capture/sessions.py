"""Play an agent's session to the hook, one event at a time, as Claude Code sends them."""

import json
import sys
from itertools import count

from scout_lifecycle.agent_hooks.failures import last_failure

HOOK = (sys.executable, "-m", "scout_lifecycle", "hook", "agent")
_NUMBERS = count()


def send(repo, event, cwd=None):
    """The hook's answer to an event. It must not have failed behind the agent's back."""
    env = {"CLAUDE_PROJECT_DIR": str(repo.path)} if "turn_id" not in event else {}
    ran = repo.run(*HOOK, stdin=json.dumps({"cwd": str(cwd or repo.path), **event}), env=env)
    assert last_failure(repo.path) is None
    return ran.json if ran.stdout else None


def context(reply):
    return reply["hookSpecificOutput"].get("additionalContext", "") if reply else ""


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

    def returns(self, answer):
        """The end of a call in the foreground."""
        content = [{"type": "text", "text": answer}]
        response = {"status": "completed", "agentId": self.id, "content": content}
        return context(self.session.send("PostToolUse", **self._call, tool_response=response))

    def notifies(self):
        """The end of a call in the background."""
        prompt = f"<task-notification>\n<task-id>{self.id}</task-id>\n</task-notification>"
        return context(self.session.send("UserPromptSubmit", prompt=prompt))

    def fails(self):
        return context(self.session.send("PostToolUseFailure", **self._call, error="API error"))
