"""The people who work on a repository of the forge, and what their clones find out."""

from collections import namedtuple

TRACKER = "refs/slop/main"
Progress = namedtuple("Progress", "state request head landing")


class Team:
    """Ada writes the code. Grace only ever syncs, so she fetches none of Ada's branches."""

    def __init__(self, world, forge):
        self.world, self.forge = world, forge
        self.ada = self.join("ada")
        self.grace = self.join("grace")

    def clone(self, user):
        """A clone without the tracker."""
        self.world.at().git("clone", "--quiet", self.forge.url(user), user)
        return self.world.at(user).named(user.title())

    def join(self, user):
        clone = self.clone(user)
        clone.git("config", "slop.backgroundSync", "false")  # The tests choose who hears what.
        clone.git("config", "slop.timeout", "120")  # The server shares this machine's load.
        clone.slop("init", "--yes")
        return clone

    def work(self, name, on="origin/main", remote="origin"):
        """Ada starts a ticket on a branch of the same name, and pushes two commits."""
        self.ada.new(name)
        self.ada.git("switch", "--quiet", "--no-track", "--create", name, on)
        self.ada.slop("start", name)
        self.ada.commit(f"Begin {name}", {name: "first\n"})
        self.ada.commit(f"Finish {name}", {name: "first\nsecond\n"})
        self.ada.git("push", "--quiet", remote, name)

    def propose(self, name, base="main"):
        """Ada does the work, opens a request for it and puts the ticket in review."""
        self.work(name, on=f"origin/{base}")
        request = self.forge.request(name, base)
        self.ada.slop("review", name)
        return request

    def see(self, look):
        """What `look` returns for each clone after a sync. Both must agree.

        What a clone publishes is taken off the forge again, so the other can't hear of it.
        """
        published, seen = self.forge.tip(TRACKER), []
        for clone in (self.grace, self.ada):
            clone.slop("sync")
            self.forge.git("update-ref", TRACKER, published)
            seen.append(look(clone))
        assert seen[0] == seen[1], f"Grace sees {seen[0]}, and Ada {seen[1]}"
        return seen[0]

    def states(self, *names):
        return self.see(lambda clone: [clone.show(name)["state"] for name in names])

    def state(self, name):
        return self.states(name)[0]

    def progress(self, name):
        def look(clone):
            ticket = clone.show(name)
            review, landing = ticket["review"] or {}, ticket["landing"]
            landed = landing and (landing["commit"], landing["how"])
            return Progress(ticket["state"], review.get("mr"), review.get("head"), landed)

        return self.see(look)
