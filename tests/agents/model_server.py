"""A stand-in for the Anthropic Messages and OpenAI Responses APIs, which plays a script.

A script is a list of turns: `{"text": ...}`, `{"tool": name, "input": {...}}`, or
`{"status": 401}`. The number of tool results in a request says which turn is next.
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

USAGE = {"input_tokens": 10_000, "output_tokens": 1_000}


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
        step = len(tool_results(request))
        script = self.server.script
        turn = script[min(step, len(script) - 1)]
        if "status" in turn:
            error = {"type": "authentication_error", "message": "invalid API key"}
            self._send(turn["status"], "application/json", json.dumps({"error": error}))
            return
        if "title generator" in json.dumps(request.get("system")):  # OpenCode names its session
            turn = {"text": "A title"}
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


def tool_results(request):
    contents = [message["content"] for message in request.get("messages", ())]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    kinds = ("tool_result", "function_call_output", "custom_tool_call_output")
    return [item for item in [*blocks, *request.get("input", ())] if item.get("type") in kinds]


def _messages(turn, step):
    message = {"id": f"msg_{step}", "role": "assistant", "model": "claude-sonnet-4-5"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": USAGE}}
    if "tool" in turn:
        block = {"type": "tool_use", "id": f"toolu_{step}", "name": turn["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn["input"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn["text"]}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    reason = "tool_use" if "tool" in turn else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": USAGE}
    yield {"type": "message_stop"}


def _responses(turn, step):
    if "tool" in turn:
        call = {"call_id": f"call_{step}", "name": turn["tool"]}
        item = {"type": "function_call", **call, "arguments": json.dumps(turn["input"])}
    else:
        content = [{"type": "output_text", "text": turn["text"]}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{step}", "content": content}
    response = {"id": f"resp_{step}", "usage": {**USAGE, "total_tokens": sum(USAGE.values())}}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}
