"""What an utterance says about whether its speaker is done, and whether it wants an answer."""

import re

import numpy as np

from voice_agent.asr import Samples
from voice_agent.asr.guards import bare

# Log odds that the speaker is done, where the words leave no doubt, even from somebody who often halts.
DONE, GOING_ON = 5.0, -4.0

_DANGLING = re.compile(
    r"(?:\b(?:and|but|or|because|if|the|a|an|my|your|our|their|um+|uh+|erm?|than|whose|whether|i|i'm)"
    r"|然后|那个|就是|因为|所以|但是|而且|还有|如果|或者|比如|呃)[\s.。]*$|(?:[,，、:：—-]|\.\.\.|…)\s*$",
    re.IGNORECASE,
)
# These can end a sentence, but seldom do.
_LEANING = re.compile(r"(?:\b(?:of|to|with|for|from|at|is|was|were|which|when|very)|[是在和把被给跟])[\s.。]*$", re.I)
_CLOSED = re.compile(r"[.!?。！？][\"'”’]?\s*$")
_QUESTION = re.compile(r"[?？][\"'”’]?\s*$")
_FINAL_PARTICLE = re.compile(r"[吗呢吧][。？]?\s*$")
_SHORT_ANSWER = 16  # bytes: about three words, or five characters
_WHOLE_ANSWER = re.compile(
    r"yes|yeah|yep|no|nope|sure|ok|okay|hi|hello|hey|thanks|thankyou|bye|goodbye|good(?:morning|evening|night)"
    r"|[对好是行]的?|不是?|不[要用]|没有|你好|谢谢|再见|晚安|早上好"
)
_BACKCHANNEL = re.compile(
    r"(?:\W*(?:\b(?:m+h*m+|hm+|uh|huh|um|ah|oh|aha|(?:ha)+|wow|yeah|yep|yes|right|ok|okay|sure|i see|go on)\b"
    r"|[嗯恩哦啊呃噢哈对]|是的|是啊|好的?))+\W*",
    re.IGNORECASE,
)
_HUSH = re.compile(
    r"(?:ok|okay|oh|no|hey|please|just)*"
    r"(?:(?:wait|hold(?:on|up|it)|hangon)(?:a|one)?(?:sec|second|minute|moment)?|one(?:sec|second|moment)|pause"
    r"|stop(?:it|talking|there)?|shutup|(?:be)?quiet|hush|shh+|(?:thats)?enough)+(?:please)?"
    r"|(?:太吵了?|好了|行了|够了|[你先请快]|马上|赶紧)*(?:暂?停(?:一?下来?|止)?|稍等(?:一下)?|等一?[下等]|别说|不要说|闭嘴|安静|打住)+[了吧啦]*"
)


def finality(closure: float, samples: Samples) -> float:
    """Log odds that an utterance is whole, from Whisper's `closure` and from how far its end dies away.

    The weights are a logistic fit to requests and read sentences, and to their beginnings. Pitch added nothing to it.
    """
    frames = samples[: len(samples) // 160 * 160].reshape(-1, 160)
    if not len(frames):
        return 0.0
    power = np.square(frames).mean(axis=1) + 1e-12
    loud = np.flatnonzero(power > np.percentile(power, 90) / 160)  # within 22 dB
    speech = power[loud[0] : loud[-1] + 1]
    # Over the last 0.2 s and 0.7 s, in decibels under the whole.
    short, long = (10 * np.log10(power[loud].mean() / speech[-count:].mean()) for count in (20, 70))
    return float(-2.62 + 1.03 * np.clip(closure, -3, 3) + 0.28 * np.clip(short, -2, 10) + 0.16 * np.clip(long, -2, 6))


def completeness(text: str, finality: float, asked: bool = False) -> float:
    """Log odds that the speaker is done, once their words are weighed too, and whether they were `asked` something."""
    if _DANGLING.search(text):
        return GOING_ON
    if _FINAL_PARTICLE.search(text) or _WHOLE_ANSWER.fullmatch(bare(text)):
        return DONE
    # A question need not die away at its end. But Whisper puts the mark after half of one too, so it proves nothing.
    finality += 1.0 * bool(_QUESTION.search(text))
    finality += 1.5 * (asked and len(bare(text).encode()) <= _SHORT_ANSWER)
    return finality - 1.0 * bool(_LEANING.search(text)) - 0.3 * (not _CLOSED.search(text))


def is_backchannel(text: str) -> bool:
    """A listener's "mm-hm" or 嗯对, which asks the speaker to go on."""
    return bool(_BACKCHANNEL.fullmatch(text))


def is_hush(text: str) -> bool:
    """A "wait" or 停, which asks for silence and not for an answer."""
    return len(text) < 60 and bool(_HUSH.fullmatch(bare(text)))
