import json
import re
import signal
from html.parser import HTMLParser

import pytest
from starlette.testclient import TestClient

from gitslop.git.location import Location
from gitslop.web.app import application
from gitslop.web.console import Console
from gitslop.web.repositories import KnownRepository
from tests.support.world import finished
from tests.web import scene

_VOID = ("meta", "link", "input", "img", "br", "hr")


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def __getitem__(self, name):
        return self.attributes[name]

    @property
    def raw_text(self):
        return "".join(each if isinstance(each, str) else each.raw_text for each in self.children)

    @property
    def text(self):
        return " ".join(self.raw_text.split())

    def all(self, selector="*"):
        """By one `tag`, `.class` or `#id`."""
        found = []
        for child in (each for each in self.children if isinstance(each, Element)):
            classes = (f".{name}" for name in child.attributes.get("class", "").split())
            if selector in ("*", child.tag, f"#{child.attributes.get('id')}", *classes):
                found.append(child)
            found += child.all(selector)
        return found

    def one(self, selector):
        (found,) = self.all(selector)
        return found

    def texts(self, selector):
        return [each.text for each in self.all(selector)]

    def fields(self):
        """What this form sends if nothing in it is touched."""
        found = {
            each["name"]: each.attributes.get("value", "")
            for each in self.all("input")
            if each["type"] in ("hidden", "text") or "checked" in each.attributes
        }
        for area in self.all("textarea"):
            found[area["name"]] = re.sub("\r\n?|\n", "\r\n", area.raw_text.removeprefix("\n"))
        for menu in self.all("select"):
            chosen = [each for each in menu.all("option") if "selected" in each.attributes]
            found[menu["name"]] = (chosen or menu.all("option"))[0]["value"]
        return found

    def commands(self):
        return [button.one("code").raw_text for button in self.all(".command")]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document", ())]

    def handle_starttag(self, tag, attributes):
        self.open[-1].children.append(element := Element(tag, attributes))
        if tag not in _VOID:
            self.open.append(element)

    def handle_endtag(self, tag):
        if tag not in _VOID:
            assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


class Site(TestClient):
    """The console of a repository, in this process."""

    def __init__(self, clone, **options):
        self.console = Console(KnownRepository.at(Location.find(clone.path)), **options)
        super().__init__(application(self.console), base_url="http://127.0.0.1:4553")

    def page(self, address, status=200):
        return self._parsed(self.get(address), status)

    def submit(self, form, files=None, **typed):
        """Send a form of a page as a browser would, and return the page that follows."""
        headers = {"Origin": "http://127.0.0.1:4553"}
        data = form.fields() | typed
        return self._parsed(self.post(form["action"], data=data, files=files, headers=headers), 200)

    def _parsed(self, response, status):
        assert response.status_code == status, response.text.partition("<main")[2][:600]
        parser = _Parser()
        parser.feed(response.text)
        return parser.open[0]


@pytest.fixture
def site(solo):
    return Site(solo)


@pytest.fixture
def shop(solo):
    scene.build(solo.path)
    return solo


@pytest.fixture
def serve():
    """Starts the real command on a free port, and returns its address."""
    started = []

    def start(clone, *arguments):
        started.append(process := clone.spawn("web", "--port", 0, "--json", *arguments))
        return json.loads(process.stdout.readline() or finished(process, 0))["url"]

    start.processes = started
    yield start
    for process in started:
        process.send_signal(signal.SIGINT)
        finished(process)


def beside(url, address):
    """Another address of the console at `url`, with its token."""
    root, _, token = url.partition("/?")
    return f"{root}{address}{'&' if '?' in address else '?'}{token}"
