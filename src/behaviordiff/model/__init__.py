"""Frozen records that pass between the stages, and the run folder that stores them."""
