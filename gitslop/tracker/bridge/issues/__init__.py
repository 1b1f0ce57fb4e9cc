"""Issues, both ways. model/mirror.py says what is stored, and half.py runs an exchange."""
