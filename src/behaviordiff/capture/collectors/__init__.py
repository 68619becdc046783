"""One module for each thing that is observed on a page."""
