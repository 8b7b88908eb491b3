"""The words that the recognizer is told came before an utterance. It follows their spellings and their drift."""

from collections import deque

from tts.clause import guess_language
from voice_agent.asr.prompt import last_question
from voice_agent.asr.whisper import BRIEF, Transcript
from voice_agent.call.actions import Transcribe
from voice_agent.dialogue.conversation import Conversation
from voice_agent.language import join_text

# Whisper reads about 150 tokens of a prompt, and names must fit too.
_MOST_BYTES = 360


class LeadIn:
    """Words that were heard well once are heard better the next time, above all in noise.

    Only turns with no doubtful word are kept, since a mishearing would be copied just as readily.
    """

    def __init__(self) -> None:
        self._turns: deque[str] = deque(maxlen=6)
        self._latest = ""  # the last transcript, if it was sure
        self._erasures = 0

    def heard(self, transcript: Transcript) -> None:
        self._latest = transcript.text if transcript.sure else ""

    def taken(self, text: str) -> None:
        """These words have become a turn. Talk that was only overheard never does."""
        if self._latest and text.endswith(self._latest) and self._latest not in self._turns:
            self._turns.append(self._latest)

    def before(self, order: Transcribe, conversation: Conversation, local: bool) -> str:
        """Earlier turns go only to a `local` recognizer, and none outlasts a request to forget."""
        if self._erasures != conversation.memory.erasures:
            self._erasures = conversation.memory.erasures
            self._turns.clear()
        text = order.before or _cue(conversation, order.over_reply)
        if local and order.span.end - order.span.start >= BRIEF:
            for turn in reversed(self._turns):
                if (
                    guess_language(turn, language := guess_language(text or turn)) == language
                    and len((turn + text).encode()) < _MOST_BYTES
                ):
                    text = join_text([turn, text])
        return text


def _cue(conversation: Conversation, over_reply: bool) -> str:
    """The persona's question, or the user's own words if its reply has only just cut them off."""
    latest = conversation.latest
    if latest is None or (latest.role == "user" and not over_reply):
        return ""
    return latest.text[-_MOST_BYTES // 3 :] if latest.role == "user" else last_question(latest.text)
