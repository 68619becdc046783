"""Starts the browser, opens pages and speaks the DevTools protocol."""
