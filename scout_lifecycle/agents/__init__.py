"""Start a coding agent, read what it says, and stop all that it started."""
