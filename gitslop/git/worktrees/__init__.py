"""What a worktree needs beyond its checkout, in a lane and for `check` and `land` alike."""
