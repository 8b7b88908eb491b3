"""The user's side of the economy, aloud."""
