"""Gets a result: by building both commits, by joining shards, or from the last attempt."""
