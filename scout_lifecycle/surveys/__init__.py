"""One survey as a Markdown file: reading it, writing it, and keeping its text inert."""
