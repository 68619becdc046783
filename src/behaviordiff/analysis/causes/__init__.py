"""Causes, who is affected, risk and the recommendation."""
