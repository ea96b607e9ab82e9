"""Try approaches side by side, for a few minutes each, in throwaway worktrees."""
