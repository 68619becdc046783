"""Works out which changed lines ran."""
