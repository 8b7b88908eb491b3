"""Turn-taking as a pure state machine: events in, actions out, time counted in audio samples.

At the first short pause the speech is transcribed and a reply is drafted. The draft is committed once the silence
is long enough for how the words ended, and is discarded if the speaker goes on. Sound over a live reply holds it at
once; the transcript then decides whether it stops or resumes. There is never more than one reply.
"""

from dataclasses import dataclass, field, replace
from enum import Enum, auto

from voice_agent.asr.end_of_turn import is_backchannel, is_hush
from voice_agent.asr.guards import bare
from voice_agent.asr.vad import FRAME
from voice_agent.call import timing
from voice_agent.call.actions import Abandon, Action, AskAgain, Draft, Keep, Order, Show, Span, Transcribe
from voice_agent.call.timing import Patience
from voice_agent.language import join_text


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
    shown: int  # when the caption was last renewed
    after: int | None  # the silence since the turn before, if this one broke into its reply
    over_reply: bool  # it began while a reply was sounding
    speaking: bool = True
    deliberate: bool = False  # ended by a button, so there is nothing to wait for
    ends_at: int | None = None  # once the talk button has come up
    asked: Span | None = None  # the unsettled speech, once it has paused
    texts: dict[Span, str | None] = field(default_factory=dict)  # in order; None until transcribed
    earlier: dict[int, str] = field(default_factory=dict)  # by start: what speech read as, before it went on
    checking: set[Span] = field(default_factory=set)  # their texts are provisional
    preview: Span | None = None
    completeness: float = 0.0
    unanswered: Action | None = None  # how it closes, if its words so far want no reply
    hushed: bool = False  # it stopped a reply with "wait"
    unclear: bool = False

    @property
    def text(self) -> str:
        return join_text(text or "" for text in self.texts.values())


class TurnMachine:
    def __init__(self) -> None:
        self._patience = Patience()
        self._words_count = False
        self._captions = True
        self._quick = False
        self._asked_again = 0  # times since words were last made out
        self._last_word = 0  # when the last committed turn ended, if it may only have paused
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

    def words_with(self, span: Span, text: str) -> str:
        """All the words of the turn under way, were this the span's transcript."""
        turn = self._turn
        if turn is None:
            return ""
        # A cough after the words must not erase them.
        texts = turn.texts | {span: text or turn.earlier.get(span.start, "")}
        return join_text(each or "" for each in texts.values())

    def configure(self, patience: float, captions: bool, quick: bool = False) -> None:
        """The user's setting, and whether a transcription that speech has overtaken is worth finishing, and cheap."""
        self._patience.factor, self._captions, self._quick = patience, captions, quick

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
            if self.now - turn.last_voice >= (timing.EAGER_PAUSE if self._quick else timing.PAUSE):
                return self._pause(turn)
            return self._cut(turn) if self.now - turn.start >= timing.LONGEST_SPEECH else self._preview_if_due(turn)
        deaf = self._push_to_talk or (turn is not None and turn.deliberate)
        self._voiced = self._voiced + FRAME if probability >= timing.SPEECH_ON and not deaf else 0
        return self._onset() if self._voiced >= timing.ONSET else self._commit_if_due()

    def fading(self) -> list[Action]:
        """The voice has begun to die away, as it does at the end of a sentence, and of many a word."""
        turn = self._turn
        if not (turn and turn.speaking and self._quick) or turn.over_reply or None in turn.texts.values():
            return []
        if self.now - turn.began < timing.FADING_SPEECH:
            return []
        return [*([Abandon(turn.preview)] if turn.preview else []), self._preview(turn)]

    def transcribed(
        self,
        span: Span,
        text: str,
        completeness: float = 0.0,
        provisional: bool = False,
        admitted: str | None = None,
        unclear: bool = False,
    ) -> list[Action]:
        """`completeness` is the log odds that the speaker is done.

        A reply is drafted on `provisional` words, but is not committed until they have been given again.
        `admitted` is the part of `words_with` that was meant for us, if not all. Nothing else is shown or answered.
        `unclear` says that the span has no text though somebody spoke in it.
        """
        turn, words = self._turn, self.words_with(span, text) if admitted is None else admitted
        if turn and span == turn.preview:
            turn.preview = None
            # Whisper closes whatever it is given, though the speaker has not.
            words = words.rstrip(".。…-— ")
            return [Abandon(span)] * provisional + [Show(words)] * bool(text and words)
        if turn is None or (turn.texts.get(span, "") is not None and span not in turn.checking):
            return []
        earlier, turn.unclear = turn.texts[span], unclear
        (turn.checking.add if provisional else turn.checking.discard)(span)
        if text:
            turn.completeness = completeness
        if earlier is not None and bare(text) in ("", bare(earlier)):
            return self._commit_if_due()
        turn.texts[span] = text or turn.earlier.get(span.start, "")
        held = self.phase is Phase.HELD
        if turn.speaking or None in turn.texts.values():
            return [Show(words)] if text and words else []
        turn.shown, turn.unanswered, actions = self.now, None, self._discard()
        if not words or (held and not self._words_count and is_backchannel(words)):
            turn.unanswered = Show("")
            return [*actions, *self._commit_if_due()]
        actions += [*self._stop(), Show(words)]
        if (held or turn.hushed) and is_hush(words):
            turn.unanswered, turn.hushed = Keep(words), True
            return [*actions, *self._commit_if_due()]
        if turn.after is not None and turn.after < timing.LONGEST_WAIT:
            self._patience.paused(turn.after)
        self.phase = Phase.DRAFT
        return [*actions, Draft(words), *self._commit_if_due()]

    def reply_ready(self) -> list[Action]:
        """The reply has its first sound, or has got as far as it can without being committed."""
        if self.phase is Phase.DRAFT:
            self.phase = Phase.READY
        return self._commit_if_due()

    def reply_held(self, words_count: bool) -> None:
        """`Order.HOLD` has been carried out. With `words_count`, even a "yeah" or a "right" is more than a murmur."""
        self._words_count = words_count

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
        actions = self._discard()
        if self.phase is Phase.LIVE:
            self.phase = Phase.HELD
            actions.append(Order.HOLD)
        turn = self._turn
        if turn is None:
            held = self.phase is Phase.HELD
            after = began - self._last_word if held and self._last_word else None
            self._turn = _Turn(began, max(self._floor, began - timing.PRE_ROLL), self.now, began, after, held)
            return actions
        span = turn.asked
        assert span
        length, pause = span.end - span.start, began - turn.last_voice
        self._patience.paused(pause)
        rules = [*timing.SETTLING, *[timing.MONOLOGUE_SETTLING] * (began - turn.began >= timing.MONOLOGUE)]
        if any(length >= speech and pause >= silence for speech, silence in rules):
            turn.start, turn.shown = max(span.end, began - timing.PRE_ROLL), self.now
        elif (text := turn.texts.pop(span)) is not None:
            turn.earlier[span.start] = text
            actions += [Abandon(span)] if span in turn.checking else []
            turn.checking.discard(span)
        elif self._captions and self.now - turn.shown >= timing.PREVIEW_EVERY // 2:
            turn.preview, turn.shown = span, self.now  # it is under way, and will do for the caption
        else:
            actions.append(Abandon(span))
        turn.speaking, turn.deliberate, turn.last_voice = True, False, self.now
        turn.asked = turn.unanswered = None
        return actions

    def _pause(self, turn: _Turn) -> list[Action]:
        turn.speaking, turn.asked = False, Span(turn.start, self.now)
        return self._transcribe(turn, turn.asked)

    def _cut(self, turn: _Turn) -> list[Action]:
        span, turn.start, turn.shown = Span(turn.start, self.now), self.now, self.now
        return self._transcribe(turn, span)

    def _transcribe(self, turn: _Turn, span: Span) -> list[Action]:
        stale, turn.preview = turn.preview, None
        asking = Transcribe(span, self.now - turn.last_voice, self._peak, turn.text, turn.over_reply)
        turn.texts[span] = None
        if stale and self._quick and not turn.speaking and span.end - stale.end <= timing.HEAD_START:
            return [replace(asking, head_start=stale)]
        return [Abandon(stale), asking] if stale else [asking]

    def _preview_if_due(self, turn: _Turn) -> list[Action]:
        busy = turn.preview or None in turn.texts.values() or turn.last_voice < self.now
        if busy or self.now - turn.shown < timing.PREVIEW_EVERY:
            return []
        return [self._preview(turn)]

    def _preview(self, turn: _Turn) -> Transcribe:
        turn.preview, turn.shown = Span(turn.start, self.now), self.now
        return Transcribe(turn.preview, 0, self._peak, turn.text, turn.over_reply, preview=True)

    def _commit_if_due(self) -> list[Action]:
        turn = self._turn
        if turn is None or self._voiced or turn.checking:
            return []
        silence = self.now - turn.last_voice
        if turn.unanswered and (turn.deliberate or silence >= timing.AFTERTHOUGHT):
            self._close_turn()
            if self.phase is not Phase.HELD:
                return [turn.unanswered, *self._ask_again(turn)]
            self.phase = Phase.LIVE
            return [turn.unanswered, Order.RESUME]
        if not self._drafting:
            return []
        wait = self._patience.wait(turn.completeness)
        wait = wait if self.phase is Phase.READY else max(wait, timing.LONGEST_WAIT)
        return self._commit() if turn.deliberate or silence >= wait else []

    def _ask_again(self, turn: _Turn) -> list[Action]:
        if not turn.unclear or turn.text or turn.over_reply or self._asked_again >= timing.MOST_ASKING_AGAIN:
            return []
        self._asked_again += 1
        return [AskAgain()]

    def _commit(self) -> list[Action]:
        assert self._turn
        self._asked_again = 0
        self._last_word = self._turn.last_voice if self._turn.completeness < timing.SURELY_DONE else 0
        self._patience.end_turn()
        self._close_turn()
        self.phase = Phase.LIVE
        return [Order.COMMIT]

    def _close_turn(self) -> None:
        assert self._turn and self._turn.asked
        self._floor, self._turn = self._turn.asked.end, None

    def _discard(self) -> list[Action]:
        if not self._drafting:
            return []
        self.phase = Phase.NONE
        return [Order.DISCARD]

    def _stop(self) -> list[Action]:
        if self.phase not in (Phase.LIVE, Phase.HELD):
            return []
        self.phase = Phase.NONE
        return [Order.STOP]
