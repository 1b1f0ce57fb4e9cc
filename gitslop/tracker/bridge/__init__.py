"""The bridge to a forge: issues both ways, and what only the forge knows of merge requests."""
