"""What runs on this machine for a clone: supervised programs, their logs, and runners' progress."""
