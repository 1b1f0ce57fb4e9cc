"""Talking to a forge's API. It knows nothing of tickets; tracker/bridge/ does."""
