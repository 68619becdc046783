"""Cuts each sort of source file into the pieces that can run."""
