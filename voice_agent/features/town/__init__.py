"""A small town where the personas live. `Town` runs it, and `TownReporter` answers for it in a conversation."""
