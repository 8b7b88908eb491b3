"""Shopping lists, to-do lists, notes, and lists of the user's own naming."""
