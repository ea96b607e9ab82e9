"""Which scouts exist: in the runtime folders, among the safe copies, and in the archive."""
