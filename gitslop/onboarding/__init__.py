"""`setup`: writing a coding agent's project files, and taking that back."""
