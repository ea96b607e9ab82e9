"""Run one command with the real agent CLIs on its PATH and a stand-in model behind them.

`run_isolated` starts this file in a network namespace of its own, with an empty environment.
There it reads a job from stdin, and prints what happened.
"""

import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from tests.agents.model_server import serve, tool_results
from tests.agents.support import program_of
from tests.support import CHECKOUT

CACHE = CHECKOUT / ".cache/agents"
# The packages' install scripts are never run, so these are the binaries themselves.
PROGRAMS = {
    "claude": "node_modules/@anthropic-ai/claude-code-linux-*/claude",
    "codex": "node_modules/@openai/codex/bin/codex.js",
    "copilot": "node_modules/@github/copilot-linux-*/copilot",
    "opencode": "node_modules/opencode-linux-*/bin/opencode",
    "opencode2": "opencode2/node_modules/@opencode/cli-linux-*/bin/opencode",
}
SYSTEM_PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
KEY = "made-up-key"

_CODEX = """\
{model}
model_provider = "stand-in"
[model_providers.stand-in]
name = "stand-in"
base_url = "{url}/v1"
env_key = "STAND_IN_KEY"
request_max_retries = 0
stream_max_retries = 1
"""


@contextmanager
def scratch_home():
    """Codex will not set its sandbox up from a HOME in the system's temporary folder."""
    with tempfile.TemporaryDirectory(dir=CACHE, prefix="home-") as home:
        yield Path(home)


def run_isolated(cli, script, command, cwd, home=None, **options):
    """What the command printed, and what the model was asked. `options` change the job."""
    if home is None:
        with scratch_home() as new_home:
            return run_isolated(cli, script, command, cwd, new_home, **options)
    programs = sorted(CACHE.glob(PROGRAMS[cli]), key=lambda p: len(str(p)))
    assert programs, "the CLIs are not installed; run `make test-agents`"
    job = {"agent": program_of(cli), "program": str(programs[0]), "logged_in": True, "price": 3}
    job |= {"codex_model": "stand-in", "is_generous": True, "has_scout": True}
    job |= {"script": script, "command": command, "cwd": str(cwd), **options}
    path = f"{Path(sys.executable).parent}:{SYSTEM_PATH}"
    isolation = ["unshare", "-rn", "env", "-i", f"HOME={home}", f"PATH={path}"]
    printed = subprocess.check_output(
        [*isolation, sys.executable, "-m", "tests.agents.isolated"],
        cwd=CHECKOUT,
        env={"PATH": SYSTEM_PATH},
        input=json.dumps(job).encode(),
        timeout=300,
    )
    return SimpleNamespace(**json.loads(printed))


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the network is within reach"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    job, home = json.load(sys.stdin), Path.home()
    server = serve(job["script"])
    url = f"http://127.0.0.1:{server.server_port}"
    _configure(home, url, job)
    stream = _install(job["agent"], job["program"], home)
    keys = {"ANTHROPIC_API_KEY": KEY, "STAND_IN_KEY": KEY} if job["logged_in"] else {}
    folders = [f"{home}/bin", *os.get_exec_path()]
    if not job["has_scout"]:
        folders = [folder for folder in folders if not Path(folder, "scout").exists()]
    env = {
        **os.environ,
        **keys,
        "PATH": ":".join(folders),
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_MODEL": "claude-sonnet-4-5",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_MODEL": "stand-in",
        "COPILOT_ALLOW_ALL": "true",  # Without this, `-p` skips the project's hooks.
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "npm_config_offline": "true",
    }
    ran = subprocess.run(job["command"], cwd=job["cwd"], env=env, capture_output=True, text=True)
    seen = {
        "status": ran.returncode,
        "stdout": ran.stdout,
        "stderr": ran.stderr,
        "stream": stream.read_text(),
        "requests": server.requests,
        "tool_results": max(map(tool_results, server.requests), key=len, default=[]),
    }
    json.dump(seen, sys.stdout)


def _configure(home, url, job):
    price = job["price"]
    model = {"cost": {"input": price, "output": price}} if price else {}
    provider = {
        "npm": "@ai-sdk/anthropic",
        "options": {"baseURL": f"{url}/v1", "apiKey": "{env:STAND_IN_KEY}"},
        "models": {"model": model},
    }
    opencode = {
        "model": "stand-in/model",
        "enabled_providers": ["stand-in"],
        "provider": {"stand-in": provider},
    }
    if job["is_generous"]:  # A user's own generous settings must not loosen ours.
        opencode["permission"] = {"edit": "allow", "bash": "allow"}
        claude = {"permissions": {"allow": ["Write", "Edit"]}}
        _write(home / ".claude/settings.json", json.dumps(claude))
    _write(home / ".config/opencode/opencode.json", json.dumps(opencode))
    # A model that Codex does not know gets its older protocol for sub-agents.
    codex_model = f'model = "{job["codex_model"]}"' if job["codex_model"] else ""
    _write(home / ".codex/config.toml", _CODEX.format(url=url, model=codex_model))


def _install(name, program, home):
    """Put the CLI on the PATH, and keep the events of the first of it to start."""
    stream = _write(home / "stream.jsonl", "")
    first, real, kept = map(shlex.quote, (f"{home}/first", program, str(stream)))
    lines = [
        "#!/usr/bin/env bash",
        f'[[ " $* " == *" --help "* ]] && exec {real} "$@"',
        f'mkdir {first} 2>/dev/null || exec {real} "$@"',
        f'set -o pipefail; {real} "$@" | tee {kept}',
    ]
    _write(home / "bin" / name, "\n".join(lines)).chmod(0o755)
    return stream


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


if __name__ == "__main__":
    main()
