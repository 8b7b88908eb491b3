"""Turn-taking as a pure state machine: events in, actions out, time counted in audio samples.

At the first short pause the speech is transcribed and a reply is drafted. The draft is committed once the silence
is long enough for how the words ended, and is discarded if the speaker goes on. Sound over a live reply holds it at
once; the transcript then decides whether it stops or resumes. There is never more than one reply.
"""

from dataclasses import dataclass, field
from enum import Enum, auto

from voice_agent.conversation import timing
from voice_agent.hearing.end_of_turn import ending_of, is_murmur
from voice_agent.hearing.vad import FRAME
from voice_agent.language import join_text


@dataclass(frozen=True)
class Span:
    start: int
    end: int


@dataclass(frozen=True)
class Transcribe:
    span: Span
    silence: int  # how much of the span's end came after the last speech
    voice: float  # the detector's highest probability in the turn


@dataclass(frozen=True)
class Abandon:
    span: Span


@dataclass(frozen=True)
class Show:
    """The words so far. Empty text withdraws them."""

    text: str


@dataclass(frozen=True)
class Draft:
    text: str


class Order(Enum):
    """What to do with the reply."""

    COMMIT = auto()
    DISCARD = auto()
    HOLD = auto()
    RESUME = auto()
    STOP = auto()


Action = Transcribe | Abandon | Show | Draft | Order


class Phase(Enum):
    """Where the reply stands."""

    NONE = auto()
    DRAFT = auto()
    READY = auto()  # a draft that could sound now
    LIVE = auto()
    HELD = auto()


@dataclass
class _Turn:
    began: int
    start: int  # of the speech that is not yet settled
    last_voice: int
    speaking: bool = True
    deliberate: bool = False  # ended by a button, so there is nothing to wait for
    ends_at: int | None = None  # once the talk button has come up
    asked: Span | None = None  # the unsettled speech, once it has paused
    texts: dict[Span, str | None] = field(default_factory=dict)  # in order; None until transcribed
    earlier: dict[int, str] = field(default_factory=dict)  # by start: what speech read as, before it went on

    @property
    def text(self) -> str:
        return join_text(text or "" for text in self.texts.values())


class TurnMachine:
    def __init__(self) -> None:
        self.now = 0
        self.phase = Phase.NONE
        self._turn: _Turn | None = None
        self._voiced = 0  # length of the speech that has not yet reached the onset
        self._peak = 0.0
        self._push_to_talk = False
        self._floor = 0  # sound before this belongs to an earlier turn

    @property
    def listening(self) -> bool:
        """Whether the user holds the floor."""
        return self._turn is not None and not self._drafting

    @property
    def idle(self) -> bool:
        return self._turn is None and self.phase is Phase.NONE

    @property
    def _drafting(self) -> bool:
        return self.phase in (Phase.DRAFT, Phase.READY)

    def frame(self, probability: float) -> list[Action]:
        """One more frame from the microphone, with the detector's belief that it is speech."""
        self.now += FRAME
        turn = self._turn
        self._peak = max(self._peak, probability) if turn or self._voiced else probability
        if turn and turn.speaking:
            if self._push_to_talk or probability >= timing.SPEECH_OFF:
                turn.last_voice = self.now
            if self.now >= (turn.ends_at or turn.began + timing.LONGEST_TURN):
                return self.end_turn()
            if self.now - turn.last_voice >= timing.PAUSE:
                return self._pause(turn)
            return self._cut(turn) if self.now - turn.start >= timing.LONGEST_SPEECH else []
        deaf = self._push_to_talk or (turn is not None and turn.deliberate)
        self._voiced = self._voiced + FRAME if probability >= timing.SPEECH_ON and not deaf else 0
        return self._onset() if self._voiced >= timing.ONSET else self._commit_if_due()

    def transcribed(self, span: Span, text: str) -> list[Action]:
        turn = self._turn
        if turn is None or turn.texts.get(span, "") is not None:
            return []
        # A cough after the words must not erase them.
        text = turn.texts[span] = text or turn.earlier.get(span.start, "")
        if turn.speaking or None in turn.texts.values():
            return [Show(turn.text)] if text else []
        held = self.phase is Phase.HELD
        if not turn.text or (held and is_murmur(turn.text)):
            self._close_turn()
            if held:
                self.phase = Phase.LIVE
            return [Show(""), Order.RESUME] if held else [Show("")]
        actions = self._stop()
        self.phase = Phase.DRAFT
        return [*actions, Show(turn.text), Draft(turn.text), *self._commit_if_due()]

    def reply_ready(self) -> list[Action]:
        """The reply has its first sound, or has got as far as it can without being committed."""
        if self.phase is Phase.DRAFT:
            self.phase = Phase.READY
        return self._commit_if_due()

    def reply_over(self) -> list[Action]:
        """The committed reply has been heard to its end, or has failed."""
        if not self._drafting:
            self.phase = Phase.NONE
        return []

    def interrupt(self) -> list[Action]:
        """End the reply, but keep the words that it answered."""
        return [*self._commit(), *self._stop()] if self._drafting else self._stop()

    def reply_begun(self) -> list[Action]:
        """A reply to something other than speech has been made and committed. Call `interrupt` before making it."""
        self.phase = Phase.HELD if self._turn else Phase.LIVE
        return [Order.HOLD] if self._turn else []

    def set_push_to_talk(self, enabled: bool) -> list[Action]:
        if enabled == self._push_to_talk:
            return []
        self._push_to_talk = enabled
        return self.end_turn()

    def press(self) -> list[Action]:
        """The talk button went down."""
        if self._turn:
            self._turn.ends_at = None
        if not self._push_to_talk or (self._turn and self._turn.speaking):
            return []
        return [*self._stop(), *self._onset()]

    def release(self) -> list[Action]:
        if self._push_to_talk and self._turn and self._turn.speaking:
            self._turn.ends_at = self.now + timing.RELEASE_TAIL
        return []

    def end_turn(self) -> list[Action]:
        """No more is coming, as when the microphone is muted."""
        turn = self._turn
        self._voiced = 0
        if turn is None:
            return []
        turn.deliberate, turn.ends_at = True, None
        return self._pause(turn) if turn.speaking else self._commit_if_due()

    def _onset(self) -> list[Action]:
        began, self._voiced = self.now - self._voiced, 0
        actions: list[Action] = []
        if self._drafting:
            self.phase = Phase.NONE
            actions.append(Order.DISCARD)
        elif self.phase is Phase.LIVE:
            self.phase = Phase.HELD
            actions.append(Order.HOLD)
        turn = self._turn
        if turn is None:
            self._turn = _Turn(began, max(self._floor, began - timing.PRE_ROLL), self.now)
            return actions
        span = turn.asked
        assert span
        length, pause = span.end - span.start, began - turn.last_voice
        if length >= timing.LONG_SPEECH or (length >= timing.SETTLED_SPEECH and pause >= timing.SETTLED_PAUSE):
            turn.start = max(span.end, began - timing.PRE_ROLL)
        elif (text := turn.texts.pop(span)) is None:
            actions.append(Abandon(span))
        else:
            turn.earlier[span.start] = text
        turn.speaking, turn.deliberate, turn.asked, turn.last_voice = True, False, None, self.now
        return actions

    def _pause(self, turn: _Turn) -> list[Action]:
        turn.speaking, turn.asked = False, Span(turn.start, self.now)
        turn.texts[turn.asked] = None
        return [Transcribe(turn.asked, self.now - turn.last_voice, self._peak)]

    def _cut(self, turn: _Turn) -> list[Action]:
        span = Span(turn.start, self.now)
        turn.texts[span], turn.start = None, self.now
        return [Transcribe(span, 0, self._peak)]

    def _commit_if_due(self) -> list[Action]:
        turn = self._turn
        if turn is None or not self._drafting or self._voiced:
            return []
        patience = timing.PATIENCE[ending_of(turn.text)] if self.phase is Phase.READY else timing.LONGEST_WAIT
        return self._commit() if turn.deliberate or self.now - turn.last_voice >= patience else []

    def _commit(self) -> list[Action]:
        self._close_turn()
        self.phase = Phase.LIVE
        return [Order.COMMIT]

    def _close_turn(self) -> None:
        assert self._turn and self._turn.asked
        self._floor, self._turn = self._turn.asked.end, None

    def _stop(self) -> list[Action]:
        if self.phase not in (Phase.LIVE, Phase.HELD):
            return []
        self.phase = Phase.NONE
        return [Order.STOP]
