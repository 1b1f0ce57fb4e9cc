"""Merge requests: opening them, and acting on their reviews, CI and end."""
