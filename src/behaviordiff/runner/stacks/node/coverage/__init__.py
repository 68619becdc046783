"""Makes a side measurable: source maps for its build, and V8 coverage for its Node servers."""
