"""A live call: its turns, its replies and their playout."""
