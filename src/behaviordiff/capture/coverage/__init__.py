"""Watches which changed lines run on the pull request's side."""
