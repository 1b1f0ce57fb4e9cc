"""The warm helper: a process that has done the imports, and forks once for each command."""
