"""What agents are told: the instructions, and the context pack."""
