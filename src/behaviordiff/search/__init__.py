"""What every search shares: the queue and its budget, confirmation and shrinking."""
