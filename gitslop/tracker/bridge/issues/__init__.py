"""Issues, both ways. model/derived/mirror.py says what is stored, and half.py runs an exchange."""
