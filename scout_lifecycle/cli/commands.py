"""The list of commands. Each is the module of that name in this package."""

COMMANDS = {
    "init": "Set a project up: the hooks, the settings and the registry",
    "prep": "Reserve a scout and make its prompt",
    "validate": "Check stored reports and settings, or with --input a draft",
    "commit": "Store a draft as a report and free its slot",
    "capture": "Keep an answer, in prose or JSON, as a scout",
    "close": "Record a feature's close, archive its scouts and stage the result",
    "archive": "Archive and stage the scouts of one feature, or of every closed one",
    "doctor": "Print advisories; with --fix, prune what is old and has no feature",
    "ci": "Check the archive and its history; writes nothing",
    "evidence": "Check findings against today's code",
    "list": "List scouts",
    "show": "Print one scout, with today's code around each finding",
    "search": "Find scouts by their words",
    "recall": "Say what is known of these files, at today's lines",
    "summary": "Count scouts by feature",
    "attach": "Give a runtime scout a feature",
    "discard": "Delete a runtime scout or a draft, and free its slot",
    "retract": "Take an archived scout and its bullet out, for good",
    "retire": "Mark a scout as acted on, or as replaced",
    "run": "Have an agent do a whole scout",
    "spike": "Try approaches side by side in throwaway worktrees",
    "hook": "What the git hooks and the agent hooks run",
}

AIOSON_SPELLINGS = {
    "scout:prep": "prep",
    "scout:validate": "validate",
    "scout:commit": "commit",
    "feature:close": "close",
    "memory:summary": "summary",
}
