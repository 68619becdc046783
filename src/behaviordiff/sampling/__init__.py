"""The loops that decide what to capture next."""
