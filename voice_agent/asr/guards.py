"""Telling what was said from what Whisper made up."""

import re
import zlib
from dataclasses import dataclass

# Subtitle credits that Whisper learned with its training videos. Nobody says these to a companion, so they go
# wherever they stand. Chinese is matched after its conversion to simplified script.
_CREDITS = re.compile(
    r"(?:sub)?titles? (?:by|provided by) the amara\.org community\W*"
    r"|请不吝点赞.*?栏目\W*|(?:小编)?字幕由.{0,20}?提供\W*|中文字幕志愿者\W*\w{0,3}\W*|明镜需要您的支持\W*(?:欢迎订阅明镜\W*)?"
    r"|优优独播剧场\W*(?:yoyo television series exclusive\W*)?|ご[視视][聴聽听]ありがとうございました\W*",
    re.IGNORECASE,
)
# These go only as a whole sentence: "thanks for watching my cat" is speech.
_SIGN_OFF = re.compile(
    r"(?:thanks|thankyou)(?:all|guys|somuch|verymuch)?forwatching(?:thisvideo|and(?:please|dont|see|ill).*)?"
    r"|(?:please|dontforgetto)(?:likeand)?subscribe(?:to(?:my|our|the)channel)?|likeandsubscribe"
    r"|(?:ill)?seeyouinthenextvideo|(?:subtitles|captions|captioning|transcription)by.*"
    r"|(?:subt[ií]tul|untertitel|soustitr|sottotitoli|legendas).*(?:amaraorg|zdf|radiocanada).*|graciasporver(?:elv[ií]deo)?"
    r"|(?:谢谢|感谢)(?:大家|您|你)?的?(?:观看|收看)|(?:我们)?下期再见|(?:中文)?字幕(?:制作|组|by|提供|志愿者).{0,12}"
)
# Also what people really say, so these need better evidence than other text.
_SUSPECT = {"you", "thankyou", "thanks", "bye", "byebye", "so", "the", "谢谢", "谢谢大家"}
# One syllable gives Whisper too little to be sure of.
_CURT = {"no", "nope", "yes", "yeah", "stop", "wait", "不", "对", "好", "停"}
CLEARLY_A_VOICE = 0.93
# A single word is often over before the detector is surer than this. Then Whisper decides, by how much it wants to
# describe the sound: seldom above the second figure for speech, and seldom under it for a sneeze or a cry.
_PERHAPS_A_VOICE, _NOISE = 0.65, 0.33
_EXCLAMATION_BYTES = 16  # what it makes of a noise is seldom longer
_SOUND_LABEL = re.compile(r"\[[^\]]*\]|\([^)]*\)|（[^）]*）|\*[^*]*\*|[♪♫\ufffd]")
_SENTENCE = re.compile(r".+?(?:[.!?]+(?=\s|$)|[。！？]+|$)", re.DOTALL)
# A few words many times over, or a whole sentence twice.
_REPEAT = re.compile(r"(\D{1,40}?)\1{5,}|^(\D{24,})\2")


@dataclass(frozen=True)
class Evidence:
    voice: float  # the detector's highest probability in the sound
    log_probability: float  # the mean for a token
    no_speech: float  # Whisper's own belief that nobody spoke
    looping: bool = False
    noise: float | None = None  # see `Impression`. A server does not tell it

    @property
    def spoken(self) -> bool:
        """Whether somebody spoke, whatever the words were."""
        if self.noise is None:
            return self.voice >= CLEARLY_A_VOICE and self.no_speech < 0.6
        return self.voice >= _PERHAPS_A_VOICE and self.noise < _NOISE


def bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def loops(text: str) -> bool:
    """Whether the decoder may have got stuck. The compression limit is the one in OpenAI's own decoder."""
    data = text.encode()
    return len(data) > 2.4 * len(zlib.compress(data)) or bool(_REPEAT.search(bare(text)))


def without_inventions(text: str) -> str:
    text = _CREDITS.sub("", _SOUND_LABEL.sub("", text))
    kept = "".join(sentence for sentence in _SENTENCE.findall(text) if not _SIGN_OFF.fullmatch(bare(sentence)))
    return " ".join(kept.split()) if bare(kept) else ""


def credible(text: str, evidence: Evidence) -> bool:
    """Whether these words were said. Whisper gives words for a sneeze too."""
    log_probability, no_speech, looping = evidence.log_probability, evidence.no_speech, evidence.looping
    if evidence.noise is not None:
        # A syllable of Mandarin has many spellings, so Whisper is less sure of one that it has heard well.
        enough = (-1.2 if text.isascii() else -1.5) if evidence.spoken else -0.8
        if evidence.noise < _NOISE and log_probability > enough and not looping:
            return True
        if evidence.noise >= _NOISE and len(bare(text).encode()) <= _EXCLAMATION_BYTES:
            return False
    if evidence.voice < CLEARLY_A_VOICE or bare(text) in _SUSPECT:
        return no_speech < 0.3 and log_probability > -0.8 and not looping
    if bare(text) in _CURT:
        return no_speech < 0.6
    if no_speech > 0.6:
        return log_probability > -0.8 and not looping
    return no_speech < 0.15 or log_probability > -1.5


def unlooped(text: str) -> str:
    """Keep one round of a repetition that even the full window gave: someone may really say "no" seven times."""
    return re.sub(r"(\D{1,80}?)\1{2,}.*", r"\1", text, count=1, flags=re.DOTALL).strip()
