"""The code's commits, branches and diffs, and the remote that has them."""
