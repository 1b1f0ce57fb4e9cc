"""Each page of the console: the time to its last byte, straight after a write, and its size."""

import json
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

import trackers

from gitslop import Tracker
from gitslop.tracker.tickets import questions

PAGES = (
    *("/", "/tickets", "/tickets?page=2", "/tickets?state=open&label=bug"),
    *("/tickets?sort=-updated", "/board?owner=bench", "/jump?q=task"),
    *(f"/tickets?q={trackers.RARE}", f"/tickets?q={trackers.COMMON}"),
    *("/tickets/task-7", "/tickets/task-7?at=1d", "/edit/task-7", "/board", "/tree", "/graph"),
    *(
        "/graph?focus=task-0",
        "/review",
        "/questions",
        "/timeline",
        "/fleet",
        "/jump?q=zuan",
        "/api/status",
    ),
)


def fetched(url, address):
    connection = HTTPConnection("127.0.0.1", url.port)
    connection.request(
        "GET", address, headers={"Authorization": url.query.replace("token=", "Bearer ")}
    )
    response = connection.getresponse()
    body = response.read()
    connection.close()
    if response.status != 200:
        raise SystemExit(f"{address} answered {response.status}")
    return body


def measure(bench, size, tracker, url):
    def write(run):
        """So that no page can be answered from what was worked out for the one before."""
        tracker.update("task-0", progress=f"Note {run}")

    for address in PAGES:
        label = f"web {address}, {size:,} tickets"
        bench.call(label, lambda run, at=address: fetched(url, at), 4, before=write)
        bench.report(label, len(fetched(url, address)) / 1000, "KB", 200)


def run(bench):
    for size in bench.sizes:
        repository = bench.tracker(size)
        tracker = Tracker(repository)
        for row in tracker.list(states=["open"], limit=20).tickets:
            questions.ask(tracker, row.id, "Which of the two?", options=["This", "That"])
        serving = ["git-slop", "web", "--port", "0", "--json"]
        with subprocess.Popen(serving, cwd=repository, stdout=subprocess.PIPE) as server:
            try:
                url = json.loads(server.stdout.readline())["url"]
                measure(bench, size, tracker, urlsplit(url))
            finally:
                server.terminate()
