"""A live call: its ear, its replies and their playout."""
