"""Who the companion is, and what the model is told of it."""
