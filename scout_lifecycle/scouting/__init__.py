"""From prep to commit: the scope, the prompt, the caps and the telemetry."""
