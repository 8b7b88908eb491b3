"""Taking a model's emotion tags, such as [happy], out of its reply as it streams."""

import re
import unicodedata

from voice_agent.persona.emotions import EMOTIONS

_SYNONYMS = {
    "calm": "neutral relaxed content 平静 冷静 放松",
    "happy": "joy joyful cheerful glad pleased amused 开心 高兴 快乐",
    "excited": "excitement thrilled playful 兴奋 激动",
    "sad": "sadness unhappy upset 难过 伤心 悲伤 委屈",
    "angry": "anger annoyed cross 生气 愤怒",
    "surprised": "surprise shocked amazed 惊讶 吃惊 惊喜",
    "tired": "sleepy exhausted 累 困 疲惫 疲倦 困倦",
    "hungry": "饿 饥饿 饿了",
}
_WORDS = {word: emotion for emotion in EMOTIONS for word in (emotion, *_SYNONYMS.get(emotion, "").split())}
_LABELS = ("emotion", "mood", "feeling", "情绪", "心情", "情感", "表情")
_STARTS = frozenset(word[:length] for word in (*_WORDS, *_LABELS) for length in range(len(word) + 1))
# After a label any word makes a tag, even one that names no emotion of ours.
_LABELLED = re.compile(rf"(?:{'|'.join(_LABELS)}) *[:=] *([\w -]*)")
_OPENERS, _CLOSERS = "[【［", "]】］"
MAX_TAG_CHARACTERS = 40


class EmotionTags:
    def __init__(self) -> None:
        self.emotion: str | None = None  # from the latest tag
        self._held = ""
        self._after_space = True
        self._dropping_space = False

    def feed(self, chunk: str) -> str:
        return "".join(map(self._take, chunk))

    def finish(self) -> str:
        """A labelled tag that the reply was cut off in is dropped. Anything else was text after all."""
        held, self._held = self._held, ""
        return "" if _LABELLED.fullmatch(_inside(held)) else held

    def _take(self, character: str) -> str:
        held, self._held = self._held, ""
        if character in _OPENERS:
            self._held = character
            return self._release(held)
        if not held:
            return "" if self._dropping_space and character.isspace() else self._release(character)
        if character in _CLOSERS:
            inside = _inside(held).rstrip()
            labelled = _LABELLED.fullmatch(inside)
            if labelled or inside in _WORDS:
                self.emotion = _WORDS.get(labelled[1] if labelled else inside, self.emotion)
                self._dropping_space = self._after_space
                return ""
        elif len(held) < MAX_TAG_CHARACTERS and _could_be_tag(_inside(held + character)):
            self._held = held + character
            return ""
        return self._release(held + character)

    def _release(self, text: str) -> str:
        if text:
            self._after_space, self._dropping_space = text[-1].isspace(), False
        return text


def _inside(held: str) -> str:
    return unicodedata.normalize("NFKC", held[1:]).casefold().lstrip(" ")


def _could_be_tag(inside: str) -> bool:
    whole = inside.rstrip(" ")
    return inside in _STARTS or whole in _WORDS or whole in _LABELS or bool(_LABELLED.fullmatch(inside))
