"""Compares what a page holds or does that its snapshot lacks."""
