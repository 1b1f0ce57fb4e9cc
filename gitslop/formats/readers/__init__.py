"""One module for each format. The table in detect.py lists them."""
