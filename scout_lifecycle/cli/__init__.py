"""One small module a command: `configure` its parser, then `run` it. Loaded when called."""
