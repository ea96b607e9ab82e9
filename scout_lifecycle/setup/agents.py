"""Set up a project's coding agents: their hooks, the `scout` sub-agent and the guide."""

# This never changes, since Codex asks each user to approve a hook by its hash. It exits 0 and
# prints nothing when scout is missing or too old, as any other status can block the agent's call.
# `sh -c` is there for agents that use another shell, and `cat` takes an event that nobody read.
HOOK_COMMAND = (
    'sh -c \'exec 2>/dev/null; s=$(git -C "${CLAUDE_PROJECT_DIR:-.}" config scout.program); '
    '[ -x "$s" ] || s=scout; a=$("$s" hook agent) && printf %s "$a" || cat >/dev/null\'; exit 0'
)
