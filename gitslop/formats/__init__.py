"""Other trackers' files, and our own export: the readers, and what they share."""
