"""From a run folder to its report, with no browser."""
