"""Name a place in a JSON value."""

Pointer = tuple[str | int, ...]

# The most fields of one file that we explain.
MAX_PROBLEMS = 1000


def field_name(pointer: Pointer) -> str:
    """`("findings", 0, "line")` reads `findings[0].line`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in pointer)
    return "".join(steps).removeprefix(".")
