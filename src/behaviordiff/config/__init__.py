"""The config file: its keys, how it is read, its schema, and how two of them are joined."""
