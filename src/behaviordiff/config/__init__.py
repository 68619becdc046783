"""The config file: its keys, how it is read, its schema, and the starter that `init` writes."""
