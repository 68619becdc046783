"""Has a server in Python, Ruby, PHP or Go log which of the changed files' lines it runs."""
