"""The hook's last failure, under the name by which the doctor imports it."""

from scout_lifecycle.agent_hooks.activity import last_failure as last_failure
