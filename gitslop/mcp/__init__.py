"""`git slop mcp`: the tracker's operations as tools of a Model Context Protocol server."""
