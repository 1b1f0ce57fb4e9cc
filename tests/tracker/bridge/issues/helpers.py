def exchanged(clone, **options):
    """Run `forge sync`, and return what it reports."""
    return [(each.direction, each.what) for each in clone.api().forge_sync(**options).changes]


def ticket(clone, ref):
    return clone.api().show(ref).ticket


def notes(clone, ref):
    return [note.text for note in ticket(clone, ref).notes]


def names(clone):
    return sorted(row.name for row in clone.api().list(limit=0).tickets)


def said(site, number):
    """The issue's comments, without our markers and signatures."""
    return [each.body.rpartition("wrote:\n\n")[2] for each in site.comments(number)]


def assert_at_rest(site, *clones):
    """No clone has anything left to write, on either side."""
    for clone in clones:
        assert exchanged(clone) == []
    tips, writes = {clone.tip() for clone in clones}, len(site.front.writes)
    for clone in clones:
        assert exchanged(clone) == []
    assert len(site.front.writes) == writes
    assert {clone.tip() for clone in clones} <= tips
