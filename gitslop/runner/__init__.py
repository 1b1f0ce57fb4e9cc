"""Running coding agents on tickets: `run`, `groom` and `eval`."""
