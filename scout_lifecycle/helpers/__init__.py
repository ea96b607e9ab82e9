"""Small helpers that know nothing of scouts: files, locks, text, time and wording."""
