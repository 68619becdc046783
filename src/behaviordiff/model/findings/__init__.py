"""The parts of a report: findings, their evidence, and their review."""
