"""What people type and pipe in, before the parser gives it a meaning."""
