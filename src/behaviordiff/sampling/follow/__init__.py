"""Goes after the changed lines that the configured pages and flows did not run."""
