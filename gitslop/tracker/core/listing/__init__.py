"""Choosing, sorting and paging tickets from the index."""
