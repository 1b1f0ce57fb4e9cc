"""The two things that `redact` can remove: one text, or all the text of some events.

Both classes have the same members. `stubs` makes the stubs. `is_in` says whether an event holds the
text, and `may_be_in` whether it might. A file can only pass the first test if it holds one of the
`clues`, and the second if it holds one of the `wider_clues`. `keeping` lists the stubs that had to
keep some text, and `emptied` the attachments and damaged files to empty.
"""

from collections.abc import Iterable, Iterator

from pygit2 import Oid

from gitslop.errors import BadInput
from gitslop.model import attachments
from gitslop.model.events import Event, writes
from gitslop.model.text import credentials, masking, redaction
from gitslop.store.recovery import traces
from gitslop.store.recovery.traces import Trace
from gitslop.store.tree import codec, layout
from gitslop.store.tree.snapshot import Snapshot
from gitslop.tracker.core.past import readable_events


class TextTarget:
    """One text, wherever it is."""

    def __init__(self, text: str) -> None:
        self.sought = masking.Sought([masking.checked(text)])
        self.clues = self.wider_clues = self.sought.clues
        self.keeping: list[str] = []
        self.emptied: set[str] = set()

    def stubs(self, snapshot: Snapshot, published: Oid | None) -> dict[str, list[Event]]:
        """Make the stubs for each log that holds the text, now or in an unpublished commit."""
        found: dict[str, None] = {}
        earlier = traces.in_history(snapshot.repository, self.clues, snapshot.commit, published)
        for source in (traces.in_tree(snapshot, self.clues), earlier):
            for trace in source:
                log_id, name = layout.locate(trace.path)
                if log_id and name != layout.LOG and self.sought.is_in(trace.rest):
                    self.emptied.add(trace.path)
                    found[log_id] = None
                elif log_id and any(map(self.is_in, trace.events)):
                    found[log_id] = None
        return {log_id: self._stubs(log_id, readable_events(snapshot, log_id)) for log_id in found}

    def _stubs(self, log_id: str, log: list[Event]) -> list[Event]:
        hide = self.sought.hiding_in(log)

        def stub_of(event: Event) -> Event:
            # A file can only go as a whole, and its name and digest go with it.
            path = layout.attachment_path(log_id, event["id"])
            if "attachment" in event and path in self.emptied:
                event = redaction.blank(redaction.masked(event, hide), ())
            stub = codec.masked_stub(event, hide)
            if "attachment" not in stub:
                self.emptied.update([path] if "attachment" in event else ())
            return stub

        return [stub for event in log if (stub := stub_of(event)) is not event]

    def is_in(self, event: Event) -> bool:
        names = (event["actor"].partition(":")[2], event.get("source", "").partition(":")[2])
        parts = (part for name in names for part in name.split(redaction.PLACEHOLDER))
        return self.sought.is_in([*redaction.user_texts(event), *parts])

    def may_be_in(self, event: Event) -> bool:
        return self.is_in(event)


class EventsTarget:
    """All the text of some events. Any part of it may be the secret."""

    def __init__(self, located: Iterable[tuple[str, str]]) -> None:
        self._located = list(located)
        self._ids = {id for _, id in self._located}
        self._words: set[str] = set()
        self.sought = masking.Sought([])
        self.wider_clues = {b""}  # Any file may share a word.
        self.keeping: list[str] = []
        self.emptied: set[str] = set()

    @property
    def clues(self) -> set[bytes]:
        return {*self.sought.clues, *(id.lower().encode() for id in self._ids)}

    def stubs(self, snapshot: Snapshot, published: Oid | None) -> dict[str, list[Event]]:
        """Make the stubs for each log, and remember their text so that copies can be found."""
        found = {}
        texts: set[str] = set()
        labels: set[str] = set()
        for log_id in dict.fromkeys(log_id for log_id, _ in self._located):
            log = readable_events(snapshot, log_id)
            named = [event for event in log if event["id"] in self._ids]
            for event in named:
                if not (said := redaction.removable(event)) and not event.get("redacted"):
                    raise BadInput(
                        f"{event['id']} holds no text of its own; redact the event that wrote it"
                    )
                texts |= said | self._empty_attachment(snapshot, log_id, event)
                self._words |= masking.words(redaction.user_texts(event))
                labels.update(key.removeprefix("labels:") for key, _ in writes(event))
            copies = {copy["id"] for event in named for copy in redaction.copies(event, log)}
            stubs = redaction.stubs(log, self._ids | copies)
            found[log_id] = [stub for stub in stubs if stub not in log]
            self.keeping += [
                stub["id"]
                for stub in stubs
                if stub["id"] in self._ids and redaction.user_texts(stub)
            ]
        self.sought = masking.echoes(texts, labels)
        return found

    def _empty_attachment(self, snapshot: Snapshot, log_id: str, event: Event) -> set[str]:
        """Mark the event's file to be emptied, if it has one. Returns the credentials in it."""
        path = layout.attachment_path(log_id, event["id"])
        content = snapshot.content(path)
        if content is None or not (data := snapshot.repository.read(content)):
            return set()
        self.emptied.add(path)
        return {credential.text for credential in credentials.found(attachments.text_in(data))}

    def is_in(self, event: Event) -> bool:
        is_named = event["id"] in self._ids and not redaction.is_blank(event)
        return is_named or self.sought.is_in(redaction.user_texts(event))

    def may_be_in(self, event: Event) -> bool:
        shared = self._words & masking.words(redaction.user_texts(event))
        return bool(shared) or self.is_in(event)


Target = TextTarget | EventsTarget


def holders(target: Target, found: Iterable[Trace]) -> Iterator[str]:
    """Yield the events that hold the target's text, and files that hold it outside any event."""
    for trace in found:
        yield from (event["id"] for event in trace.events if target.is_in(event))
        if target.sought.is_in(trace.rest):
            yield trace.path
