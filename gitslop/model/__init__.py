"""Events, the fold, and the lifecycle and graph rules. No I/O."""
