"""Every number that decides who speaks when. Lengths are in samples of the microphone's 16 kHz clock."""

from collections import deque

import numpy as np

from voice_agent.asr import RATE


def _ms(milliseconds: int) -> int:
    return milliseconds * RATE // 1000


# Silero's probability at which speech starts, and under which it stops.
SPEECH_ON = 0.5
SPEECH_OFF = 0.35
# Speech must last this long to count. It also pauses a reply, so it adds to the time that an interruption takes.
ONSET = _ms(64)
# Kept from before the onset, since the detector is late for soft consonants.
PRE_ROLL = _ms(320)
# The silence at which transcription, and after it the reply, begins in private.
PAUSE = _ms(64)
# A quick recognizer starts while the last sound fades. It is wasted more often, and its second opinion gets the tail.
EAGER_PAUSE, TAIL = _ms(32), _ms(96)
# Speech that has lasted the first of these is previewed whenever its sound fades. If the pause comes within the second,
# a reply is drafted on that preview, and its words are checked while the language model is waited for.
FADING_SPEECH, HEAD_START = _ms(800), _ms(128)
# A check waits this long, so that the request to the language model has the processor first.
CHECK_DELAY_S = 0.04
# The silence before a reply may sound, by the log odds that the words are complete. Between these it is graded.
PATIENCE = ((-1.1, _ms(1500)), (-0.5, _ms(650)), (0.3, _ms(400)))
# The log odds for the persona's name alone, which is often followed by what is wanted.
NAME_ALONE = -0.65
# A pause this long inside a turn is a halt. Each of the last few turns that had one lowers those odds, and the
# longest wait grows to outlast them.
HALT, HALT_MARGIN, LONGEST_HALT = _ms(900), _ms(200), _ms(2500)
# To speak into the reply to words with these odds is to interrupt, and no halt.
SURELY_DONE = 1.0
HABIT_TURNS, DOUBT_PER_HALT = 5, 1.5
# The silence after a cough, an "mm-hm" or a "wait" before it is taken to be all that there was.
AFTERTHOUGHT = _ms(400)
# Sound is still taken for this long after the talk button comes up: people let go on their last syllable.
RELEASE_TAIL = _ms(160)
# A turn stays open until its reply is ready to sound, but for no more silence than this.
LONGEST_WAIT = _ms(2000)

# While the user speaks, their caption is renewed this often.
PREVIEW_EVERY = _ms(1400)
# Speech of each length, followed by its pause, is not transcribed again when the speaker goes on. So the end of a
# monologue takes little longer than a sentence. Words beside a cut are misheard more often, so short speech is cut
# only at a clear pause. The shortest pauses may fall inside a word, and are a last resort.
SETTLING = ((_ms(3500), _ms(448)), (_ms(6000), _ms(256)), (_ms(8000), _ms(128)), (_ms(10_000), PAUSE))
# In a turn that has gone on this long, shorter speech is settled as well.
MONOLOGUE, MONOLOGUE_SETTLING = _ms(10_000), (_ms(1500), _ms(256))
# Past this it is cut with no pause, to fit Whisper's window.
LONGEST_SPEECH = _ms(25_000)
# An echo stops soon after the reply is held, so a longer sound is somebody speaking.
LONGEST_LEAK = _ms(1300)
# A turn that has gone on this long is taken as it stands, and what follows is a new one.
LONGEST_TURN = _ms(180_000)

# A reply that is spoken over within this many seconds cut in on a pause, and the speech joins the same message.
FALSE_START_S = 1.0
# A word that is said before this much of the reply has played is no response to it, but the speaker's last word.
OPENING_S = 0.4
# After asking this many times in a row for words to be repeated, it takes the voice for a television or a neighbour.
MOST_ASKING_AGAIN = 2
# A "yeah" this near the end of a question is its answer.
CLOSING_S = 1.2
# The silence that is left before saying something unasked.
BREATH_S = 0.6
# A greeting that is not ready to sound by then is dropped.
GREETING_DEADLINE_S = 2.0


class Patience:
    """One speaker's. It grows for somebody who halts in mid-turn, and shrinks again when they stop doing so."""

    def __init__(self) -> None:
        self.factor = 1.0  # the user's own setting
        self._longest: deque[int] = deque([0], HABIT_TURNS)  # pause inside each recent turn, and this one

    def end_turn(self) -> None:
        self._longest.append(0)

    def paused(self, length: int) -> None:
        """The speaker went on after a silence of this many samples."""
        self._longest[-1] = max(self._longest[-1], length)

    def wait(self, completeness: float) -> int:
        """In samples, given the log odds that the words are complete."""
        halts = [length for length in self._longest if length >= HALT]
        completeness -= DOUBT_PER_HALT * min(len(halts), 3)
        odds, waits = zip(*PATIENCE, strict=True)
        longest = max([waits[0], *(min(halt + HALT_MARGIN, LONGEST_HALT) for halt in halts)])
        return round(self.factor * float(np.interp(completeness, odds, [longest, *waits[1:]])))
