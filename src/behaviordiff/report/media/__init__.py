"""A report's pictures and videos."""
