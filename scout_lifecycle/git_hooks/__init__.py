"""What the git hooks do, one module a stage."""
