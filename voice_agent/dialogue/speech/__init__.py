"""From written text to clauses that a voice can say."""
