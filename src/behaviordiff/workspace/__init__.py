"""Both sides checked out, built and served, with the browser."""
