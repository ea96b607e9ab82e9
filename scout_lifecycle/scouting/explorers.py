"""Which sub-agents' answers become surveys. The agent hook asks this, so it imports nothing."""

OUR_KIND = "scout"
# The prompt of `scout prep` starts with this.
PREPARED_OPENING = "You are a sub-task scout for AIOSON. Your job is read-only investigation."


def is_kept(kind: str, capture_agent_types: list[str]) -> bool:
    """Case does not count, since one agent's `Explore` is another's `explore`."""
    wanted = [OUR_KIND, *capture_agent_types]
    return kind.lower() in map(str.lower, wanted)


def is_prepared(task: str) -> bool:
    """Whether the parent ran `scout prep` for this task, and so will commit a report itself."""
    return PREPARED_OPENING in task
