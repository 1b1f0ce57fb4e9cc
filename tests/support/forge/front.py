"""A server on loopback in front of a forge's API. It counts requests, and makes some go wrong."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: dict  # With names in lower case.
    body: object

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    def __repr__(self):
        return f"{self.method} {self.target}"


@dataclass
class Reply:
    status: int
    body: object = None  # Bytes, or what becomes JSON.
    headers: dict = field(default_factory=dict)


# A fault takes the step that asks the forge, and returns a reply, or None to cut the connection.


def answer(status, message="Oops", headers=None):
    """The forge never sees the request."""
    return lambda forward: Reply(status, {"message": message}, headers or {})


def rate_limit(seconds=3600):
    return answer(403, "You have exceeded a secondary rate limit", {"Retry-After": seconds})


def lose_request(forward):
    return None


def lose_reply(forward):
    forward()


def before(action):
    """Something happens first, such as a colleague's edit or a kill."""
    return lambda forward: (action(), forward())[1]


def after(action):
    """Something happens when the forge has acted, and before we hear of it."""
    return lambda forward: (forward(), action())[0]


@dataclass
class _Injected:
    pattern: str
    fault: object
    skip: int
    times: float


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, json.loads(content or "null"))
        reply = self.server.reply_to(request)
        if reply is None:
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response_only(reply.status)
        usual = {"Content-Type": "application/json", "Date": self.date_time_string()}
        for name, value in (usual | reply.headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_DELETE = do_CONNECT = answer

    def handle(self):
        with suppress(OSError):  # The client was killed, or gave up.
            super().handle()


class Front(ThreadingHTTPServer):
    def __init__(self, forge, tls=None):
        """`forge` turns a `Request` into a `Reply`."""
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        self.requests = []
        self._forge, self._injected, self._closing = forge, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self._closing.set()
        self.shutdown()
        self.server_close()

    def inject(self, pattern, fault, *, skip=0, times=1):
        """Apply the fault to requests that match, such as `POST .*/comments`. 0 times is always."""
        self._injected.append(_Injected(pattern, fault, skip, times or float("inf")))

    def heal(self):
        self._injected.clear()

    def hang(self, forward):
        """A fault: no answer ever comes."""
        self._closing.wait()

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def reply_to(self, request):
        self.requests.append(request)
        for injected in self._injected:
            if injected.times and re.search(injected.pattern, repr(request)):
                injected.skip -= 1
                if injected.skip < 0:
                    injected.times -= 1
                    return injected.fault(lambda: self._forge(request))
        return self._forge(request)
