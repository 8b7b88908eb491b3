"""A small town where the personas live. `Town` runs it, and answers for it."""
