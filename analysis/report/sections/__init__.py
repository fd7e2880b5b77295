"""One file for each section of the report. `contents.py` lists them."""
