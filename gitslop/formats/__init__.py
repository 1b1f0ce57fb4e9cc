"""Other trackers' files, and our own export. Each module knows one format."""
