"""The console: read-only pages over the operations, served on the loopback address."""
