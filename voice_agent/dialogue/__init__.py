"""Taking turns, making replies, and keeping what was heard."""
