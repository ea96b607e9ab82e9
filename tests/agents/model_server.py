"""A stand-in for the APIs of Anthropic and OpenAI, which plays a script.

A script is a list of turns: `{"text": ...}`, `{"tool": name, "input": {...}}`, or
`{"status": 401}`. The number of tool results in a request says which turn is next.

A session with sub-agents has several conversations. Its script is a dict from words to turns: a
conversation plays the turns of the first key that its opening messages hold, one for each time
that the model has spoken. `{"calls": [...]}` calls several tools at once, `"wait"` delays a turn by
that many seconds. In a turn, `{AGENT}` stands for the id of the latest sub-agent, and `{SCOUT}` for
that of the first scout that the conversation was offered.
"""

import json
import re
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

USAGE = {"input_tokens": 10_000, "output_tokens": 1_000}
_CALLS = ("function_call", "custom_tool_call")


def serve(script):
    """Start on a free loopback port. `server.requests` collects what was asked."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.script, server.requests = script, []
    Thread(target=server.serve_forever, daemon=True).start()
    return server


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        turn, step = _next_turn(self.server.script, request), len(self.server.requests)
        time.sleep(turn.get("wait", 0))
        if "status" in turn:
            error = {"type": "authentication_error", "message": "invalid API key"}
            self._send(turn["status"], "application/json", json.dumps({"error": error}))
            return
        if "title generator" in json.dumps(request.get("system")):  # OpenCode names its session
            turn = {"text": "A title"}
        if self.path.endswith("/chat/completions"):
            self._send(200, "text/event-stream", "".join(_chat_completion(turn, step)))
            return
        events = _responses if "input" in request else _messages
        stream = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events(turn, step))
        self._send(200, "text/event-stream", "".join(stream))

    def _send(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _next_turn(script, request):
    if isinstance(script, list):
        return script[min(len(tool_results(request)), len(script) - 1)]
    items = request.get("messages") or request["input"]
    own = [n for n, item in enumerate(items) if _is_the_models(item)]
    opening = json.dumps(items[: own[0]] if own else items)
    turns = next((turns for key, turns in script.items() if key in opening), [{"text": "Done."}])
    spoken = sum(n - 1 not in own for n in own)
    turn = json.dumps(turns[min(spoken, len(turns) - 1)])
    conversation = json.dumps(items)
    if agents := re.findall(r'(?:agentId: |agent_id\\":\\")([\w-]+)', conversation):
        turn = turn.replace("{AGENT}", agents[-1])
    if offered := re.search(r"<scout-offer>.*?(scout-\d[\w-]+)", conversation):
        turn = turn.replace("{SCOUT}", offered[1])
    return json.loads(turn)


def _is_the_models(item):
    return item.get("role") == "assistant" or item.get("type") in _CALLS


def tool_results(request):
    messages = request.get("messages", ())
    if in_a_chat := [message for message in messages if message["role"] == "tool"]:
        return in_a_chat
    contents = [message.get("content") for message in messages]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    kinds = ("tool_result", "function_call_output", "custom_tool_call_output")
    return [item for item in [*blocks, *request.get("input", ())] if item.get("type") in kinds]


def _messages(turn, step):
    message = {"id": f"msg_{step}", "role": "assistant", "model": "claude-sonnet-4-5"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": USAGE}}
    for index, part in enumerate(turn.get("calls", [turn])):
        if "tool" in part:
            call = {"id": f"toolu_{step}_{index}", "name": part["tool"], "input": {}}
            block = {"type": "tool_use", **call}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part["input"])}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": part["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "end_turn" if "text" in turn else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": USAGE}
    yield {"type": "message_stop"}


def _responses(turn, step):
    if "code" in turn:  # Codex's default model has one tool for all, which takes JavaScript.
        call = {"call_id": f"call_{step}", "name": "exec", "input": turn["code"]}
        item = {"type": "custom_tool_call", **call}
    elif "tool" in turn:
        call = {"call_id": f"call_{step}", "name": turn["tool"]}
        call |= {"namespace": turn["namespace"]} if "namespace" in turn else {}
        item = {"type": "function_call", **call, "arguments": json.dumps(turn["input"])}
    else:
        content = [{"type": "output_text", "text": turn["text"]}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{step}", "content": content}
    response = {"id": f"resp_{step}", "usage": {**USAGE, "total_tokens": sum(USAGE.values())}}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}


def _chat_completion(turn, step):
    if "tool" in turn:
        function = {"name": turn["tool"], "arguments": json.dumps(turn["input"])}
        call = {"index": 0, "id": f"call_{step}", "type": "function", "function": function}
        delta, reason = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"role": "assistant", "content": turn["text"]}, "stop"
    for choice in ({"delta": delta}, {"delta": {}, "finish_reason": reason}):
        chunk = {"id": f"chat_{step}", "model": "stand-in", "choices": [{"index": 0, **choice}]}
        yield f"data: {json.dumps(chunk)}\n\n"
    yield "data: [DONE]\n\n"
