"""Compares what the two sides' calls gave. It needs no worker."""
