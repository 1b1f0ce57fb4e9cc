"""One function a command, listed in ../catalog.py. Each parses, calls the tracker, and renders."""
