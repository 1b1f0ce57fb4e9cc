"""What turns the tracker's data into text, counts and drawings for the pages."""
