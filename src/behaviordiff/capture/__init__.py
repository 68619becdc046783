"""Everything that needs the browser. It observes; the differs judge."""
