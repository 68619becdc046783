"""Finds secrets in text and hides them. Whatever BehaviorDiff writes passes through `redactor.py`."""
