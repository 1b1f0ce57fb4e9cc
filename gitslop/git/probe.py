"""The two questions that every command asks git. The entry point imports this, so it's bare."""

PATHS = (
    "rev-parse",
    "--path-format=absolute",
    "--git-dir",
    "--git-common-dir",
    "--is-inside-work-tree",
    "--show-cdup",
)
# Asking git is the only way to honour every include, variable and `git -c`.
CONFIG = ("config", "--list", "-z")
