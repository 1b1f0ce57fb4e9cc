"""What follows from a ticket's events, beyond its fields."""
