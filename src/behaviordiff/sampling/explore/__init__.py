"""Plays generated scenarios on both sides, and turns what differs into witnesses."""
