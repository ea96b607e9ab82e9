"""Transcripts in the shapes that Claude Code 2.1 and Codex 0.177 write, with only what we read."""

import json
import os
import re
import time
from itertools import count
from pathlib import Path

from scout_lifecycle.helpers import clock

_ids = count(1)


class _Transcript:
    def __init__(self, path, seconds):
        self.path = path
        self.seconds = seconds or time.time()
        path.parent.mkdir(parents=True, exist_ok=True)

    def _add(self, **entry):
        with open(self.path, "a", encoding="utf-8") as file:
            file.write(json.dumps({**entry, "timestamp": clock.iso(self.seconds)}) + "\n")
        return self


class Claude(_Transcript):
    def __init__(self, folder, task="Why does a retry pay twice?", kind="Explore", seconds=None):
        self.folder = str(folder)
        self.id = f"a{next(_ids):016x}"
        home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        session = home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", self.folder) / "session"
        super().__init__(session / "subagents" / f"agent-{self.id}.jsonl", seconds)
        meta = {"agentType": kind, "description": "Look into payments"}
        self.path.with_suffix(".meta.json").write_text(json.dumps(meta))
        self.is_told(task)

    def is_told(self, content):
        return self._message("user", content)

    def says(self, text):
        return self._message("assistant", [{"type": "text", "text": text}])

    def calls(self, tool, result, **given):
        call = f"toolu_{next(_ids)}"
        self._message("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": given}])
        return self.is_told([{"type": "tool_result", "tool_use_id": call, "content": result}])

    def reads(self, name):
        path = Path(self.folder, name)
        lines = path.read_text().split("\n")
        shown = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
        return self.calls("Read", shown, file_path=str(path))

    def _message(self, role, content):
        message = {"role": role, "content": content}
        return self._add(type=role, message=message, cwd=self.folder, gitBranch="main")


class Codex(_Transcript):
    def __init__(self, folder, commit, version="v2", role="explorer", seconds=None):
        self.folder = Path(folder)
        self.id = f"thread-{next(_ids)}"
        home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        super().__init__(home / f"sessions/2027/01/04/rollout-{self.id}.jsonl", seconds)
        meta = {
            "id": self.id,
            "timestamp": clock.iso(self.seconds),
            "cwd": str(folder),
            "agent_role": role,
            "agent_path": "/root/payment_retries",
            "multi_agent_version": version,
            "git": {"commit_hash": commit, "branch": "main"},
        }
        self._add(type="session_meta", payload=meta)

    def is_told(self, task, seconds_ago=0):
        self._event(type="task_started", started_at=int(self.seconds - seconds_ago))
        return self._item(type="UserMessage", content=[{"type": "text", "text": task}])

    def runs(self, command, output):
        return self._item(
            type="CommandExecution",
            command=["/bin/bash", "-lc", command],
            cwd=self.folder.as_uri(),
            aggregated_output=output,
        )

    def says(self, text):
        return self._event(type="task_complete", last_agent_message=text)

    def _item(self, **item):
        return self._event(type="item_completed", item=item)

    def _event(self, **payload):
        return self._add(type="event_msg", payload=payload)
