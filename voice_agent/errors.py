"""The failures that users are told about."""


class VoiceAgentError(Exception):
    """Its message is one or two plain sentences that name the cause and, where there is one, the remedy.

    `code` is a stable name for the kind of failure, by which the page translates it.
    """

    def __init__(self, message: str, code: str = "error") -> None:
        super().__init__(message)
        self.code = code
