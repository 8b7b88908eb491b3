"""Every number that decides who speaks when. Lengths are in samples of the microphone's 16 kHz clock."""

from voice_agent.hearing import RATE
from voice_agent.hearing.end_of_turn import Ending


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
PAUSE = _ms(96)
# The silence before a reply may sound, by how the transcript ends.
PATIENCE = {Ending.FINISHED: _ms(500), Ending.UNCLEAR: _ms(900), Ending.UNFINISHED: _ms(1600)}
# Sound is still taken for this long after the talk button comes up: people let go on their last syllable.
RELEASE_TAIL = _ms(160)
# A turn stays open until its reply is ready to sound, but for no more silence than this.
LONGEST_WAIT = _ms(2000)

# Speech this long, followed by a pause this long, is not transcribed again when the speaker goes on.
SETTLED_SPEECH = _ms(6000)
SETTLED_PAUSE = _ms(224)
# Past this, any pause settles it; past the next, it is cut without one, to fit Whisper's window.
LONG_SPEECH = _ms(15_000)
LONGEST_SPEECH = _ms(25_000)
# A turn that has gone on this long is taken as it stands, and what follows is a new one.
LONGEST_TURN = _ms(180_000)

# A reply that is spoken over within this many seconds cut in on a pause, and the speech joins the same message.
FALSE_START_S = 0.7
# The silence that is left before saying something unasked.
BREATH_S = 0.6
# A greeting that is not ready to sound by then is dropped.
GREETING_DEADLINE_S = 2.0
