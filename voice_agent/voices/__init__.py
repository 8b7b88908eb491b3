"""The voices that users keep: their folders, the voice.toml format, and the library that binds each to its engine."""
