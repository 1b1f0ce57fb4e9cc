"""Everything that runs the git executable."""
