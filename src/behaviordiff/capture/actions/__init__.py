"""Uses a page's controls, and records what each action leads to."""
