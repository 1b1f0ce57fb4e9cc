"""The operations: typed arguments in, a typed result out."""
