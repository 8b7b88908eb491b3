"""The one failure that this package raises."""


class VoiceError(Exception):
    """Its message is one or two plain sentences. `code` is a stable name for the kind of failure."""

    def __init__(self, message: str, code: str = "voice_failed") -> None:
        super().__init__(message)
        self.code = code


def brief(text: object, limit: int = 200) -> str:
    """Someone else's words as one short printable line, fit to be quoted in a message."""
    words = "".join(char if char.isprintable() else " " for char in str(text)[: limit * 4]).split()
    line = " ".join(words)
    return line if len(line) <= limit else line[: limit - 1] + "…"
