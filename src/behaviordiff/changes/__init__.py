"""The pull request's changed lines, where they lie in a build, and which of them ran. Nothing here does any I/O."""
