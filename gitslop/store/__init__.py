"""The tracker in git: its tree, TOML, merging, and the index."""
