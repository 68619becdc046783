"""The sources of candidates that go after the changed lines which the configured pages and flows did not run."""
