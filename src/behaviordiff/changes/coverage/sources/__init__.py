"""The kinds of evidence that changed code ran. `interface.py` says how to add one."""
