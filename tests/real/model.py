"""A scripted model that speaks Anthropic's, OpenAI's and Google's APIs.

    unshare --net python model.py FOLDER COMMAND...

serves while the command runs, and only in a network namespace that has nothing but loopback.
FOLDER/script.json holds `error`, the name of a way to refuse every request, or else `scripts`: the
tool calls to make, under words that choose them when the prompt has them. Each request is kept in
FOLDER/requests.jsonl.
"""

import json
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8399  # Always free, since the namespace is new.
CLOSING = "Finished. The mock answered 429 Too Many Requests, and: Invalid API key."
HOUR = 3600


class Anthropic:
    @staticmethod
    def errors():
        def error(kind, message):
            return {"type": "error", "error": {"type": kind, "message": message}}

        limit = "This request would exceed your account's rate limit."
        credit = "Your credit balance is too low to access the Anthropic API."
        return {
            "bad key": (401, error("authentication_error", "invalid x-api-key")),
            "no credit": (400, error("invalid_request_error", credit)),
            "limit": (429, error("rate_limit_error", limit)),
        }

    @staticmethod
    def results(request):
        blocks = (b for m in request["messages"] for b in m["content"] if isinstance(b, dict))
        return [block["content"] for block in blocks if block["type"] == "tool_result"]

    @staticmethod
    def reply(call, id):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": CLOSING}
        if call:
            block = {"type": "tool_use", "id": f"toolu_{id}", "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        usage = {"input_tokens": 100, "output_tokens": 10}
        message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "content": []}
        end = {"stop_reason": "tool_use" if call else "end_turn"}
        return [
            {"type": "message_start", "message": message | {"model": "scripted", "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": end, "usage": usage},
            {"type": "message_stop"},
        ]


class OpenAI:
    @staticmethod
    def errors():
        def error(kind, message, **more):
            return {"error": {"type": kind, "code": kind, "message": message, **more}}

        resets = int(time.time()) + HOUR
        return {
            "bad key": (401, error("invalid_api_key", "Incorrect API key provided.")),
            "no credit": (429, error("insufficient_quota", "You exceeded your current quota.")),
            "limit": (429, error("usage_limit_reached", "Limit reached.", resets_at=resets)),
        }

    @staticmethod
    def results(request):
        return [item["output"] for item in request["input"] if "output" in item]

    @staticmethod
    def reply(call, id):
        text = {"type": "output_text", "text": CLOSING}
        item = {"type": "message", "role": "assistant", "content": [text]}
        if call:
            item = {"type": "custom_tool_call", "call_id": id, "name": call[0], "input": call[1]}
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        return [
            {"type": "response.created", "response": {"id": id}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": id, "usage": usage}},
        ]


class Google:
    @staticmethod
    def errors():
        def error(code, status, message, *details):
            body = {"code": code, "status": status, "message": message, "details": details}
            return code, {"error": body}

        daily = {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
        }
        return {
            "bad key": error(400, "INVALID_ARGUMENT", "API key not valid."),
            "no credit": error(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
            "limit": error(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", daily),
        }

    @staticmethod
    def results(request):
        parts = (part for content in request["contents"] for part in content["parts"])
        return [
            part["functionResponse"]["response"] for part in parts if "functionResponse" in part
        ]

    @staticmethod
    def reply(call, id):
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": CLOSING}
        return [Google.answer(part)]

    @staticmethod
    def answer(part):
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "thoughtsTokenCount": 5}
        return {"candidates": [candidate], "usageMetadata": usage | {"totalTokenCount": 115}}


APIS = {"/messages": Anthropic, "/responses": OpenAI, "enerateContent": Google}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        path, request, script = self.path.partition("?")[0], json.loads(text), self.server.script
        api = next((api for end, api in APIS.items() if path.endswith(end)), None)
        if api is None:
            return self.send_error(404)
        if "error" in script:
            status, body = api.errors()[script["error"]]
            return self.send(status, json.dumps(body))
        if path.endswith(":generateContent"):  # Gemini CLI asks which model to use.
            choice = json.dumps({"complexity_reasoning": "Simple", "complexity_score": 1})
            return self.send(200, json.dumps(Google.answer({"text": choice})))
        results, call = api.results(request), None
        if '"tools"' in text:  # A request without them asks for a title or the like.
            words = next(words for words in script["scripts"] if words in text)
            call = [*script["scripts"][words], None][len(results)]
            with (self.server.folder / "requests.jsonl").open("a") as log:
                print(json.dumps({"script": words, "results": results, "text": text}), file=log)
        events = api.reply(call, f"step{len(results)}")
        names = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        stream = (f"{name}data: {json.dumps(e)}\n\n" for name, e in zip(names, events, strict=True))
        return self.send(200, "".join(stream), "text/event-stream")

    def send(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(body.encode()))
        if status == 429:
            self.send_header("Retry-After", HOUR)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def main(folder, *command):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this is not a new namespace"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.folder = Path(folder)
    server.script = json.loads((server.folder / "script.json").read_text())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
