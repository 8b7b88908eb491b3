"""What the name of a reference clip says about it, as in 【开心】今天天气真好！.wav or sad/I miss you.wav."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from tts.clause import spoken_seconds

_EMOTION_WORDS = {
    "calm": "calm neutral normal default 中立 中性 平静 平靜 默认 默認 正常 普通 说话 平淡 日常 通常 平常",
    "happy": "happy joy joyful cheerful 开心 開心 高兴 高興 快乐 快樂 喜悦 愉快 喜 喜び 嬉しい",
    "excited": "excited 激动 激動 兴奋 興奮",
    "sad": "sad sadness 难过 難過 伤心 傷心 悲伤 悲傷 失落 哀 悲しみ 悲しい",
    "angry": "angry anger 生气 生氣 愤怒 憤怒 怒 怒り",
    "surprised": "surprised surprise 吃惊 吃驚 惊讶 驚訝 震惊 驚き",
    "tired": "tired sleepy 疲惫 疲憊 疲倦 困倦 疲れ",
    "hungry": "hungry 饥饿 飢餓 空腹",
    # Packs have these too, and personas do not.
    "other": "other fear fearful afraid scared disgust disgusted whisper "
    "其他 其它 恐惧 害怕 厌恶 厭惡 害羞 疑问 疑惑 恐怖 嫌悪",
}
_EMOTIONS = {word: emotion for emotion, words in _EMOTION_WORDS.items() for word in words.split()}
_BRACKETED = re.compile(r"\s*[【\[(（]([^】\])）]{1,30})[】\])）][\s_-]*")
_PREFIXED = re.compile(r"\s*([^\W_]{1,12})\s*[-_#：—]+\s*")
_NUMBERED = re.compile(r"^\d+(?:[-_]+|\.\s|\s+-\s+)|\s*\(\d+\)$")
_PUNCTUATED = re.compile(r"[，。！？、…!?]|, |\w\.$")
# What recorders and people call a file, and what programs number one with.
_ABOUT_THE_FILE = re.compile(
    r"\b(?:recording|sample|reference|ref|audio|voice|memo|clip|take|vocals?|final|copy)\b|[录錄][音制]|参考|音[频頻]|[语語]音|"
    r"样本|素材|切片|副本|[干人]声|声音|録音|音声|サンプル",
    re.IGNORECASE,
)
_CODE = re.compile(r"\d{5}|\d[-_.]\d+[-_.]\d|[a-z]\d|\d[a-z]{3}", re.IGNORECASE)
# In seconds of speech. A name is a sentence from the first, and from the second whatever its words.
_SHORT_SENTENCE, _LONG_SENTENCE = 1.2, 2.4


@dataclass(frozen=True)
class ClipName:
    emotion: str | None  # one of a persona's, or "other"
    transcript: str | None


def emotion_in(label: str) -> str | None:
    return next((_EMOTIONS[word] for word in re.findall(r"[^\W\d_]+", label.casefold()) if word in _EMOTIONS), None)


def read_name(path: PurePath) -> ClipName:
    """A transcript is taken only from a name that reads as a sentence, since a wrong one leaks into the speech."""
    text, emotion = _NUMBERED.sub("", path.stem), None
    while tag := _tag(text):
        text, emotion = text[tag.end() :], emotion or emotion_in(tag[1])
    text = " ".join(_NUMBERED.sub("", text).replace("_", " ").split())
    seconds = spoken_seconds(re.sub(r"\d", "", text))
    plain = not _ABOUT_THE_FILE.search(text) and not _CODE.search(text)
    is_sentence = seconds > 0 and (
        bool(_PUNCTUATED.search(text))
        or (plain and seconds >= _SHORT_SENTENCE)
        or (seconds >= _LONG_SENTENCE and not _CODE.search(text))
    )
    emotion = emotion or emotion_in(path.parent.name) or (None if is_sentence else emotion_in(text))
    return ClipName(emotion, text if is_sentence else None)


def _tag(text: str) -> re.Match[str] | None:
    """Anything in brackets is a tag. A word before a dash is one only if it names an emotion."""
    prefix = _PREFIXED.match(text)
    return _BRACKETED.match(text) or (prefix if prefix and emotion_in(prefix[1]) else None)
