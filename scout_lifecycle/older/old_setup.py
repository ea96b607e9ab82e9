"""What releases 0.1 and 0.2 wrote for agents, so that `init` can tell it from a person's edits."""

import hashlib
import re

# These lie in the common git folder. The command below reads the first and writes the second.
NOTES = ("scout-program", "scout-start-failure")
HOOK_SIGN = "/scout-program"
HOOK_COMMAND = (
    "sh -c 'exec 2>/dev/null; d=${CLAUDE_PROJECT_DIR:-.}; g=$d/.git; "
    '[ -d "$g" ] || g=$(git -C "$d" rev-parse --path-format=absolute --git-common-dir); '
    'read -r s <"$g/scout-program"; [ -x "$s" ] || s=scout; '
    'a=$("$s" hook agent) && printf %s "$a" && exit; e=$?; cat >/dev/null; '
    '[ -d "$g" ] && echo "$s exited with $e" >"$g/scout-start-failure"\'; exit 0'
)
_MATCHERS = (
    "Agent|Task",
    "Agent|Task|Read|Edit|MultiEdit|Write|NotebookEdit|Bash",
    "Agent|spawn_agent",
    "Agent|spawn_agent|.*(wait|close)_agent|Bash|apply_patch",
)

# Codex gives a sub-agent its parent's rights, so this one was never read-only.
CODEX_SUB_AGENT = ".codex/agents/scout.toml"
_CHECKSUMS = {
    "60a87c6d3b5a36bd",  # the guide of 0.1
    "df8eee57f4c4b213",  # Claude Code's sub-agent of 0.1
    "6476f6e7d7dda578",  # the guide of 0.2
    "9dd75bee649261a0",  # the contract of 0.2
    "c5af84dc610f52de",  # Claude Code's sub-agent of 0.2
    "f6d810d3eb5fded2",  # Codex's sub-agent of 0.2
}
_FROM_SETTINGS = r"\d+|`[^`]*/ID\.json`"  # The caps and the folder differ between projects.


def is_unedited_file(content: str) -> bool:
    lines = content.removeprefix("\ufeff").splitlines()
    fixed_text = re.sub(_FROM_SETTINGS, "", "\n".join(lines))
    checksum = hashlib.sha256(fixed_text.encode(errors="replace")).hexdigest()
    return checksum[:16] in _CHECKSUMS


def is_unedited_entry(event: str, entry: object) -> bool:
    seconds = 60 if event in ("PreToolUse", "SubagentStop") else 10
    hook = {"type": "command", "command": HOOK_COMMAND, "timeout": seconds}
    with_matchers = [{"matcher": matcher, "hooks": [hook]} for matcher in _MATCHERS]
    return entry == {"hooks": [hook]} or entry in with_matchers
