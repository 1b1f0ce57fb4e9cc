"""What the console does for a form. Each action runs an operation of the command line."""
