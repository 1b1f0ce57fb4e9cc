"""The console: pages and forms over the operations, served on the loopback address."""
