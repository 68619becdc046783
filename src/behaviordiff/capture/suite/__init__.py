"""Runs the team's own Playwright tests, with Playwright's runner."""
