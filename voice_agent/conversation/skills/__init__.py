"""The skills' part in a conversation."""
