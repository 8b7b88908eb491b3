"""Who answers in a call."""

from collections.abc import Callable

from tts.speaker import Speaker
from voice_agent.call.wake_gate import WakeGate
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.profile import Profile


class Party:
    """One persona, who answers everything. A group takes its place for as long as there are guests."""

    def __init__(self, host: Callable[[], Conversation], speaker: Speaker) -> None:
        self._host = host
        self._speaker = speaker

    def profile(self) -> Profile:
        """What the recognizer and the wake gate listen for."""
        return self._host().profile()

    def admit(self, text: str, gate: WakeGate) -> str:
        """The words of a transcript that were meant for somebody here."""
        return gate.admit(text)

    def addressee(self, text: str = "") -> Conversation:
        """Who is to answer these words, or with none, who was spoken to last."""
        return self._host()

    def speaker(self, conversation: Conversation) -> Speaker:
        return self._speaker

    def opened(self, exchange: Exchange) -> None:
        """A reply is about to be made, perhaps as a draft."""

    def saved(self, exchange: Exchange) -> None:
        """Its question, or more of its answer, has gone into the history."""

    def answered(self, exchange: Exchange, aloud: bool) -> None:
        """A reply has been heard to its end."""

    def interrupted(self) -> None:
        """The user has taken the floor."""

    def host_changed(self) -> None:
        """The call goes on with another persona."""
