"""Find scouts again, through a SQLite cache that follows the reports."""
